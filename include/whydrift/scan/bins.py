"""The bins of one column, frozen with the reference. Every value has exactly one, and null has the last."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.monitor import ColumnSettings
from whydrift.rows import categories, is_categorical, numbers
from whydrift.stored import Array, Table

NAMED_CATEGORIES = 50
RARE_SHARE, RARE_COUNT = 0.001, 5
OPEN_ENDED_SHARE = 0.005


def number_text(value: float) -> str:
    return f"{value:.10g}"


@dataclass(frozen=True)
class NumericBins:
    """Intervals (a, b] between the cuts, both outer ones open; then each special code; then null."""

    cuts: Array
    special: tuple[float, ...]
    minimum: float
    maximum: float
    kind: Literal["numeric"] = "numeric"

    @classmethod
    def fit(cls, values: np.ndarray, settings: ColumnSettings, bins: int) -> "NumericBins":
        special = tuple(dict.fromkeys(map(float, settings.special)))
        ordinary = np.sort(values[np.isfinite(values) & ~np.isin(values, special)])
        cuts = np.array(settings.edges or (), float)
        if not len(ordinary):
            return cls(cuts, special, -np.inf, np.inf)
        if settings.edges is None:
            count = settings.bins or bins
            cuts = np.unique(np.quantile(ordinary, np.arange(1, count) / count))
            # A value that would fill a bin by itself gets one, by a second cut just below it.
            held = np.searchsorted(ordinary, cuts, "right") - np.searchsorted(ordinary, cuts, "left")
            ties = cuts[held >= max(len(ordinary) / count, 2)]
            cuts = np.unique(np.concatenate([cuts, np.nextafter(ties, -np.inf)]))
        return cls(cuts, special, float(ordinary[0]), float(ordinary[-1]))

    @property
    def size(self) -> int:
        return len(self.cuts) + len(self.special) + 2

    def positions(self, table: pa.Table, name: str) -> np.ndarray:
        values = numbers(table, name)
        positions = np.zeros(len(values), np.int16)
        for cut in self.cuts:
            positions += values > cut
        for position, code in enumerate(self.special, len(self.cuts) + 1):
            positions[values == code] = position
        positions[np.isnan(values)] = self.size - 1
        return positions

    @cached_property
    def bounds(self) -> list[tuple[float, float]]:
        return list(pairwise([-np.inf, *self.cuts.tolist(), np.inf]))

    @cached_property
    def labels(self) -> list[str]:
        is_tie = [np.nextafter(upper, -np.inf) == lower for lower, upper in self.bounds]
        labels = []
        for position, (lower, upper) in enumerate(self.bounds):
            before_tie = any(is_tie[position + 1 : position + 2])
            top = number_text(self.bounds[position + 1][1] if before_tie else upper)
            closing = ")" if before_tie or upper == np.inf else "]"
            labels.append(f"= {top}" if is_tie[position] else f"({number_text(lower)}, {top}{closing}")
        return [*labels, *(f"code {number_text(code)}" for code in self.special), "null"]


@dataclass(frozen=True)
class CategoryBins:
    """A bin for each of the first `named` levels; then the rare ones; then unseen values; then null.

    In an open-ended column, such as an id, new values are ordinary: they go with the rare ones.
    """

    levels: Table  # one column, `name`: the reference's categories, commonest first
    named: int
    open_ended: bool
    kind: Literal["categorical"] = "categorical"

    @classmethod
    def fit(cls, codes: np.ndarray, names: pa.Array, settings: ColumnSettings) -> "CategoryBins":
        counted = pa.table(
            {"name": names.cast(pa.string()), "count": np.bincount(codes, minlength=len(names) + 1)[:-1]}
        )
        counted = counted.filter(pc.field("count") > 0).sort_by([("count", "descending"), ("name", "ascending")])
        counts = numbers(counted, "count")
        # The share of values seen once estimates the chance that the next is new (Good, 1953).
        open_ended = (counts == 1).sum() >= max(OPEN_ENDED_SHARE * len(codes), RARE_COUNT)
        common = int((counts >= max(RARE_SHARE * len(codes), RARE_COUNT)).sum())
        named = min(settings.bins, len(counts)) if settings.bins else min(common, NAMED_CATEGORIES)
        special = [code if isinstance(code, str) else number_text(code) for code in settings.special]
        own = list(dict.fromkeys(counted["name"][:named].to_pylist() + special))
        rest = counted["name"].filter(pc.invert(pc.is_in(counted["name"], pa.array(own, pa.string()))))
        levels = pa.concat_arrays([pa.array(own, pa.string()), *rest.chunks])
        return cls(pa.table({"name": levels}), len(own), bool(open_ended))

    @property
    def size(self) -> int:
        return self.named + 3

    def level_of(self, names: pa.Array) -> np.ndarray:
        """For the codes of `categories`: the level's number, -1 if unseen, and -2 for null."""
        levels = pc.index_in(names.cast(pa.string()), self.levels["name"])
        return np.append(levels.fill_null(-1).to_numpy(), -2)

    def position_of(self, levels: np.ndarray) -> np.ndarray:
        unseen = self.named if self.open_ended else self.named + 1
        return np.where(levels >= 0, np.minimum(levels, self.named), np.where(levels == -1, unseen, self.named + 2))

    def positions(self, table: pa.Table, name: str) -> np.ndarray:
        codes, names = categories(table, name)
        return self.position_of(self.level_of(names))[codes]

    @cached_property
    def labels(self) -> list[str]:
        rare = "(rare or unseen)" if self.open_ended else "(rare)"
        return [*self.levels["name"][: self.named].to_pylist(), rare, "(unseen)", "null"]


Bins = NumericBins | CategoryBins


def fit_bins(reference: pa.Table, name: str, settings: ColumnSettings, bins: int) -> Bins:
    if is_categorical(reference, name):
        return CategoryBins.fit(*categories(reference, name), settings)
    return NumericBins.fit(numbers(reference, name), settings, bins)
