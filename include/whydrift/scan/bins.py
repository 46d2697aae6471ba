"""The bins of one column, frozen with the reference. Every value has exactly one, and null has the last."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.caching import cached_property
from whydrift.base.rows import categories, is_categorical, numbers
from whydrift.base.stored import Array, Table
from whydrift.errors import WhydriftError
from whydrift.monitor import ColumnSettings
from whydrift.scan.precision import is_any_of, number_text, spellings
from whydrift.scan.sketch import EVERYWHERE, CategorySketch, NumberSketch, Sketch, count_categories

NAMED_CATEGORIES = 50
RARE_SHARE, RARE_COUNT = 0.001, 5
OPEN_ENDED_SHARE = 0.005
_FINE_BIN = 1_000  # in float32 steps: beside a narrower bin, a column needs all its digits


def special_numbers(settings: ColumnSettings) -> tuple[float, ...]:
    try:
        return tuple(dict.fromkeys(map(float, settings.special)))
    except ValueError:
        raise WhydriftError(
            f"The special codes {list(settings.special)} are set for a numeric column, and not all are numbers. "
            "Remove the text, or list the column under `features.categorical`."
        ) from None


def ordinary(values: np.ndarray, special: tuple[float, ...]) -> np.ndarray:
    """The finite values that are not special codes."""
    return values[np.isfinite(values) & ~is_any_of(values, special)]


def cuts_passed(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """How many of the cuts each value is above: on a sample, several times faster than a binary search."""
    return (values > cuts[:, None]).view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(cuts) + 1))


def cut_shares(settings: ColumnSettings, bins: int) -> np.ndarray:
    """The quantiles that numeric bins need: the minimum, the cuts unless they are given, and the maximum."""
    count = 1 if settings.edges else settings.bins or bins
    return np.arange(count + 1) / count


@dataclass(frozen=True)
class NumericBins:
    """Intervals (a, b] between the cuts, both outer ones open; then each special code; then null."""

    cuts: Array
    special: tuple[float, ...]
    minimum: float
    maximum: float
    kind: Literal["numeric"] = "numeric"

    @classmethod
    def fit(cls, sketch: NumberSketch, sample: np.ndarray, settings: ColumnSettings, bins: int) -> "NumericBins":
        special, cuts = special_numbers(settings), np.array(settings.edges or (), float)
        if not sketch.count:
            return cls(cuts, special, -np.inf, np.inf)
        quantiles = sketch.quantiles(cut_shares(settings, bins))
        if not settings.edges:
            cuts, count = np.unique(quantiles[1:-1]), len(quantiles) - 1
            # A value that would fill a bin by itself gets one, by a second cut just below it.
            ties = cuts[sketch.rows_holding(cuts) >= max(sketch.count / count, 2)]
            if len(cuts) < count - 1:
                rest = _cuts_of_the_rest(ordinary(sample, special), ties, count - len(ties))
                cuts = max(cuts, np.union1d(ties, rest), key=len)
            cuts = np.unique(np.concatenate([cuts, np.nextafter(ties, -np.inf)]))
        return cls(cuts, special, float(quantiles[0]), float(quantiles[-1]))

    @property
    def size(self) -> int:
        return len(self.cuts) + len(self.special) + 2

    @cached_property
    def limits(self) -> np.ndarray:
        """The cuts that values are compared with: a value on a cut stays on its side at either precision."""
        limits = [
            np.nextafter(self._spellings(upper)[0], -np.inf) if _is_tie(cut, upper) else self._spellings(cut)[1]
            for cut, upper in self.bounds[1:]
        ]
        return np.maximum.accumulate(limits)

    @cached_property
    def range(self) -> tuple[float, float]:
        """The minimum and the maximum, at either precision."""
        return spellings(self.minimum)[0], spellings(self.maximum)[1]

    def _spellings(self, cut: float) -> tuple[float, float]:
        lowest, highest = spellings(cut)
        gaps = np.abs(self.cuts - cut)
        is_fine = ((gaps > abs(np.spacing(cut))) & (gaps < _FINE_BIN * (highest - lowest))).any()
        if not is_fine:
            return lowest, highest
        # A float32's own text and its widened value are still one.
        single = np.float32(cut)
        return (min(both), max(both)) if cut in (both := (float(str(single)), float(single))) else (cut, cut)

    def positions(self, table: pa.Table, name: str) -> np.ndarray:
        values = numbers(table, name)
        positions = cuts_passed(values, self.limits).astype(np.int16)
        for position, code in reversed(list(enumerate(self.special, len(self.cuts) + 1))):
            positions[is_any_of(values, [code])] = position
        positions[np.isnan(values)] = self.size - 1
        return positions

    @cached_property
    def bounds(self) -> list[tuple[float, float]]:
        return list(pairwise([-np.inf, *self.cuts.tolist(), np.inf]))

    @cached_property
    def labels(self) -> list[str]:
        is_tie = [_is_tie(lower, upper) for lower, upper in self.bounds]
        labels = []
        for position, (lower, upper) in enumerate(self.bounds):
            before_tie = any(is_tie[position + 1 : position + 2])
            top = number_text(self.bounds[position + 1][1] if before_tie else upper)
            closing = ")" if before_tie or upper == np.inf else "]"
            labels.append(f"= {top}" if is_tie[position] else f"({number_text(lower)}, {top}{closing}")
        return [*labels, *(f"code {number_text(code)}" for code in self.special), "null"]


def _cuts_of_the_rest(sample: np.ndarray, ties: np.ndarray, bins: int) -> np.ndarray:
    """Heavy ties take one bin each, and the other values share the bins that are left, as far as they can fill them."""
    rest = sample[~np.isin(sample, ties)]
    bins = min(bins, int(len(rest) / max(RARE_SHARE * len(sample), RARE_COUNT)))
    return np.quantile(rest, np.arange(1, bins) / bins, method="lower") if bins > 1 else np.zeros(0)


def _is_tie(lower: float, upper: float) -> bool:
    return bool(np.nextafter(upper, -np.inf) == lower)


@dataclass(frozen=True)
class CategoryBins:
    """A bin for each of the first `named` levels; then the rare ones; then unseen values; then null.

    In an open-ended column, such as an id, new values are ordinary: they go with the rare ones.
    """

    levels: Table  # one column, `name`: the reference's categories, commonest first
    named: int
    open_ended: bool
    complete: bool = True  # False when there were too many levels to keep, and these are a sample's
    kind: Literal["categorical"] = "categorical"

    @classmethod
    def fit(cls, counted: pa.Table, settings: ColumnSettings, complete: bool = True) -> "CategoryBins":
        counted = counted.sort_by([("count", "descending"), ("name", "ascending")])
        counts, names = numbers(counted, "count"), counted["name"]
        # The share of values seen once estimates the chance that the next is new (Good, 1953).
        open_ended = (counts == 1).sum() >= max(OPEN_ENDED_SHARE * counts.sum(), RARE_COUNT)
        common = int((counts >= max(RARE_SHARE * counts.sum(), RARE_COUNT)).sum())
        named = min(settings.bins, len(counts)) if settings.bins else min(common, NAMED_CATEGORIES)
        special = [_as_level(code, names) for code in settings.special]
        own = pa.array(list(dict.fromkeys(names[:named].to_pylist() + special)), pa.string())
        levels = pa.concat_arrays([own, *names.filter(pc.invert(pc.is_in(names, own))).chunks])
        return cls(pa.table({"name": levels}), len(own), bool(open_ended) or not complete, complete)

    @property
    def size(self) -> int:
        return self.named + 3

    def level_of(self, names: pa.Array) -> np.ndarray:
        """For the codes of `categories`: the level's number, -1 if unseen, and -2 for null."""
        levels = pc.index_in(names.cast(pa.string()), self.levels["name"])
        return np.append((levels.fill_null(-1) if levels.null_count else levels).to_numpy(), np.int64(-2))

    def position_of(self, levels: np.ndarray) -> np.ndarray:
        unseen = self.named if self.open_ended else self.named + 1
        return np.where(levels >= 0, np.minimum(levels, self.named), np.where(levels == -1, unseen, self.named + 2))

    def positions(self, table: pa.Table, name: str) -> np.ndarray:
        codes, names = categories(table, name)
        return self.position_of(self.level_of(names)).take(codes)

    @cached_property
    def labels(self) -> list[str]:
        rare = "(rare or unseen)" if self.open_ended else "(rare)"
        return [*self.levels["name"][: self.named].to_pylist(), rare, "(unseen)", "null"]


def _as_level(code: float | str, names: pa.ChunkedArray) -> str:
    """A special code as the column spells it: -1 is "-1.0" among "2.0" and "3.0"."""
    if isinstance(code, str):
        return code
    with_point = pc.any(pc.match_substring_regex(names, r"^-?\d+\.0$")).as_py() and code.is_integer()
    return f"{code:.1f}" if with_point else number_text(code)


Bins = NumericBins | CategoryBins


def take_sketch(table: pa.Table, name: str, settings: ColumnSettings, resolution: int, focus: np.ndarray) -> Sketch:
    if is_categorical(table, name):
        return CategorySketch.of(*categories(table, name))
    return NumberSketch.of(ordinary(numbers(table, name), special_numbers(settings)), resolution, focus)


def bins_from(sketch: Sketch, sample: pa.Table, name: str, settings: ColumnSettings, bins: int) -> Bins:
    """The sample stands in for a sketch of too many categories, and places the cuts beside heavy ties."""
    if isinstance(sketch, NumberSketch):
        return NumericBins.fit(sketch, numbers(sample, name), settings, bins)
    if sketch.counted is not None:
        return CategoryBins.fit(sketch.counted, settings)
    return CategoryBins.fit(count_categories(*categories(sample, name)), settings, complete=False)


def fit_bins(reference: pa.Table, name: str, settings: ColumnSettings, bins: int) -> Bins:
    """For a reference that is all in memory."""
    return bins_from(
        take_sketch(reference, name, settings, len(reference) + 1, EVERYWHERE), reference, name, settings, bins
    )
