"""Conditions on one column, in the user's own values."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.phrases import listed, quoted
from whydrift.base.privacy import FEWEST_HOLDERS
from whydrift.base.rows import categories, in_order, is_categorical, numbers
from whydrift.scan.bins import cuts_passed, number_text
from whydrift.scan.precision import spellings

MOST_CUTS, MOST_LEVELS = 63, 254


@dataclass(frozen=True)
class Condition:
    """A comparison is false for a null, and so is `in`; `not in` is true."""

    column: str
    op: Literal["<=", ">", "in", "not in", "is null", "is not null"]
    value: float | tuple[str, ...] | None = None

    def holds(self, rows: pa.Table) -> np.ndarray:
        if isinstance(self.value, tuple):
            codes, names = categories(rows, self.column)
            named = pc.is_in(names, pa.array(self.value, pa.string())).to_numpy(zero_copy_only=False)
            return np.append(named, False).take(codes) == (self.op == "in")
        if self.value is None:
            return rows[self.column].is_null(nan_is_null=True).to_numpy() == (self.op == "is null")
        values = numbers(rows, self.column)
        limit = max(spellings(self.value))  # the same number may be stored at another precision
        return values <= limit if self.op == "<=" else values > limit

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> "Condition":
        value = given.get("value")
        return cls(given["column"], given["op"], tuple(value) if isinstance(value, list) else value)

    def as_json(self) -> dict[str, Any]:
        return {"column": self.column, "op": self.op} | ({} if self.value is None else {"value": self.value})

    def __str__(self) -> str:
        if isinstance(self.value, tuple):
            verb, word = ("is", "or") if self.op == "in" else ("is not", "or")
            return f"{self.column} {verb} {listed([quoted(value) for value in self.value], word, most=6)}"
        return f"{self.column} {self.op}" + ("" if self.value is None else f" {number_text(self.value)}")


def matching(conditions: Iterable[Condition], rows: pa.Table) -> np.ndarray:
    return np.logical_and.reduce([condition.holds(rows) for condition in conditions])


@dataclass(frozen=True, eq=False)
class Coded:
    """A column as small whole numbers, by the day's own values. Null is `size - 1`.

    For categories, `size - 2` holds those that are too rare to name.
    """

    name: str
    codes: np.ndarray
    cuts: np.ndarray | None = None
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, rows: pa.Table, name: str) -> "Coded":
        if is_categorical(rows, name):
            codes, names = categories(rows, name)
            counts = np.bincount(codes, minlength=len(names) + 1)[:-1]
            named = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, int((counts >= FEWEST_HOLDERS).sum()))]
            recoded = np.full(len(names) + 1, len(named), np.uint8)
            recoded[named], recoded[-1] = np.arange(len(named)), len(named) + 1
            return cls(name, recoded.take(codes), levels=tuple(names.take(named).to_pylist()))
        values = numbers(rows, name)
        cuts = _round_cuts(in_order(values))
        codes = cuts_passed(values, cuts)
        codes[np.isnan(values)] = len(cuts) + 1
        return cls(name, codes, cuts)

    @property
    def size(self) -> int:
        return (len(self.levels) if self.cuts is None else len(self.cuts)) + 2


def _round_cuts(ordered: np.ndarray) -> np.ndarray:
    """Quantiles, with as few digits as keep them apart."""
    if not len(ordered):
        return ordered
    cuts = np.unique(ordered[np.arange(1, MOST_CUTS + 1) * len(ordered) // (MOST_CUTS + 1)])
    if len(cuts) < MOST_CUTS // 2:  # heavy ties, which may leave a tail worth cutting
        distinct = np.unique(ordered)
        cuts = np.union1d(cuts, distinct[:: len(distinct) // (MOST_CUTS // 2) + 1])
    wanted = np.searchsorted(ordered, cuts, "right")
    left = np.arange(len(cuts))
    for digits in (".2g", ".3g", ".4g", ".6g"):
        trial = np.array([float(format(cut, digits)) for cut in cuts[left].tolist()])
        close = np.abs(ordered.searchsorted(trial, "right") - wanted[left]) <= len(ordered) // 1000
        cuts[left[close]], left = trial[close], left[~close]
        if not len(left):
            break
    return np.unique(cuts)
