"""The exact, mergeable counts and moments of one column."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from whydrift.base.rows import categories, numbers
from whydrift.base.stored import Array
from whydrift.scan.bins import Bins, CategoryBins, NumericBins
from whydrift.scan.precision import is_any_of


@dataclass(frozen=True)
class Moments:
    """Of the finite values that are not special codes."""

    count: int | float = 0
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
    """With weights, a row counts by its weight over the mean weight, so the counts still add up to the rows."""

    counts: Array  # by bin
    novel: int | float = 0  # unseen categories, or numbers outside the reference's range
    infinite: int | float = 0
    moments: Moments = Moments()
    unit: float = 1.0  # the mean weight
    unit_square: float = 1.0  # the mean squared weight

    def merge(self, other: "ColumnTally") -> "ColumnTally":
        rows = [float(each.counts.sum()) for each in (self, other)]
        if not all(rows):
            return self if rows[0] else other
        unit = (rows[0] * self.unit + rows[1] * other.unit) / sum(rows)
        square = (rows[0] * self.unit_square + rows[1] * other.unit_square) / sum(rows)
        mine, theirs = self._in(unit), other._in(unit)
        sums = mine.counts + theirs.counts, mine.novel + theirs.novel, mine.infinite + theirs.infinite
        return ColumnTally(*sums, mine.moments.merge(theirs.moments), unit, square)

    def _in(self, unit: float) -> "ColumnTally":
        if unit == self.unit:
            return self
        factor = self.unit / unit
        moments = replace(self.moments, count=self.moments.count * factor, squares=self.moments.squares * factor)
        return ColumnTally(self.counts * factor, self.novel * factor, self.infinite * factor, moments)

    @property
    def nulls(self) -> int:
        return round(self.counts[-1])

    @property
    def effective_share(self) -> float:
        """Of the rows: Kish's effective sample size over their number."""
        return self.unit**2 / self.unit_square if self.unit else 1.0

    @property
    def effective_counts(self) -> np.ndarray:
        """For tests: so many rows of equal weight would say as much."""
        return self.counts if self.effective_share == 1 else self.counts * self.effective_share


def tally_column(table: pa.Table, name: str, bins: Bins, weights: np.ndarray | None = None) -> ColumnTally:
    if weights is not None and weights.any():
        tally = _tally_weighted(table, name, bins, weights / weights.mean())
        return replace(tally, unit=float(weights.mean()), unit_square=float((weights**2).mean()))
    if weights is not None:
        return replace(tally_column(table, name, bins), unit=0.0, unit_square=0.0)
    if isinstance(bins, CategoryBins):
        return _tally_categories(*categories(table, name), bins)
    return _tally_numbers(numbers(table, name), bins)


def _tally_weighted(table: pa.Table, name: str, bins: Bins, weights: np.ndarray) -> ColumnTally:
    positions = bins.positions(table, name)
    counts = np.bincount(positions, weights, bins.size)
    if isinstance(bins, CategoryBins):
        codes, names = categories(table, name)
        return ColumnTally(counts, float(weights[bins.level_of(names)[codes] == -1].sum()))
    binned = (positions <= len(bins.cuts)) & (weights > 0)
    values, weights, (minimum, maximum) = numbers(table, name)[binned], weights[binned], bins.range
    novel, finite = weights[(values < minimum) | (values > maximum)].sum(), np.isfinite(values)
    infinite, values, weights, moments = weights[~finite].sum(), values[finite], weights[finite], Moments()
    if len(values):
        with np.errstate(over="ignore", invalid="ignore"):
            mean = values[0] + np.average(values - values[0], weights=weights)  # exact for a constant
            figures = weights.sum(), mean, (weights * (values - mean) ** 2).sum(), values.min(), values.max()
        moments = Moments(*map(float, figures))
    return ColumnTally(counts, float(novel), float(infinite), moments)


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
