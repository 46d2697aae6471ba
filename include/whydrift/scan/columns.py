"""The exact, mergeable counts and moments of one column."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.rows import categories, numbers
from whydrift.base.stored import Array
from whydrift.scan.bins import Bins, CategoryBins, NumericBins
from whydrift.scan.precision import is_any_of


@dataclass(frozen=True)
class Moments:
    """Of the finite values that are not special codes."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0  # about the mean
    minimum: float = np.inf
    maximum: float = -np.inf

    def merge(self, other: "Moments") -> "Moments":
        """The pairwise update of Chan, Golub and LeVeque (1979)."""
        if not (self.count and other.count):
            return self if self.count else other
        count, gap = self.count + other.count, other.mean - self.mean
        return Moments(
            count,
            self.mean + gap * other.count / count,
            self.squares + other.squares + gap * gap * self.count * other.count / count,
            min(self.minimum, other.minimum),
            max(self.maximum, other.maximum),
        )

    @property
    def variance(self) -> float | None:
        return self.squares / (self.count - 1) if self.count > 1 else None


@dataclass(frozen=True)
class ColumnTally:
    counts: Array  # by bin
    novel: int = 0  # unseen categories, or numbers outside the reference's range
    infinite: int = 0
    moments: Moments = Moments()

    def merge(self, other: "ColumnTally") -> "ColumnTally":
        moments = self.moments.merge(other.moments)
        return ColumnTally(
            self.counts + other.counts, self.novel + other.novel, self.infinite + other.infinite, moments
        )

    @property
    def nulls(self) -> int:
        return int(self.counts[-1])


def tally_column(table: pa.Table, name: str, bins: Bins) -> ColumnTally:
    if isinstance(bins, CategoryBins):
        return _tally_categories(*categories(table, name), bins)
    return _tally_numbers(numbers(table, name), bins)


def _tally_categories(codes: np.ndarray, names: pa.Array, bins: CategoryBins) -> ColumnTally:
    counts, levels = np.bincount(codes, minlength=len(names) + 1), bins.level_of(names)
    by_bin = np.bincount(bins.position_of(levels), counts, bins.size).astype(np.int64)
    return ColumnTally(by_bin, int(counts[levels == -1].sum()))


def _tally_numbers(values: np.ndarray, bins: NumericBins) -> ColumnTally:
    rows, special = len(values), []
    for code in bins.special:
        is_code = is_any_of(values, [code])
        special.append(np.count_nonzero(is_code))
        values = values[~is_code]
    if np.isnan(lowest := values.min(initial=np.inf)):
        values = values[values == values]
        lowest = values.min(initial=np.inf)
    highest = values.max(initial=-np.inf)
    # On a batch that fits the cache, one comparison for each cut is several times faster than a binary search.
    at_most = [np.count_nonzero(values <= limit) for limit in bins.limits]
    counts = np.array([*np.diff([0, *at_most, len(values)]), *special, rows - len(values) - sum(special)], np.int64)
    minimum, maximum = bins.range
    novel = np.count_nonzero(values < minimum) if lowest < minimum else 0
    novel += np.count_nonzero(values > maximum) if highest > maximum else 0
    finite = values
    if np.isinf([lowest, highest]).any():
        finite = values[np.isfinite(values)]
        lowest, highest = finite.min(initial=np.inf), finite.max(initial=-np.inf)
    moments = Moments()
    if len(finite):
        with np.errstate(over="ignore", invalid="ignore"):
            mean = finite.mean() if lowest < highest else lowest
            centred = finite - mean
            squares = np.einsum("i,i", centred, centred)
        moments = Moments(len(finite), float(mean), float(squares), float(lowest), float(highest))
    return ColumnTally(counts, int(novel), len(values) - len(finite), moments)
