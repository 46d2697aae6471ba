"""Pearson correlations, over the rows in which both features have a value."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.analyses.structure.common import reference_periods, usual_figure
from whydrift.base.findings import Row
from whydrift.reference.fitted import Reference
from whydrift.tasks.intervals import Figure
from whydrift.tasks.space import Space

WILDEST = 5  # standard deviations: a value beyond counts as this far
FEWEST_VARYING_ROWS = 30


def standardised(reference: Reference, space: Space, rows: pa.Table) -> np.ndarray:
    """With NaN for null."""
    values = space.points(reference.monitor, rows, null=np.nan)
    return values.clip(-WILDEST, WILDEST, out=values)


def _pearson(count: np.ndarray, *sums: np.ndarray) -> np.ndarray:
    """From the sums of x, y, x², y² and xy. NaN where either does not vary."""
    x, y, xx, yy, xy = (total / np.maximum(count, 1) for total in sums)
    first, second = (np.where(variance > 1e-9, variance, np.nan) for variance in (xx - x * x, yy - y * y))
    return np.where(count > 3, (xy - x * y) / np.sqrt(first * second), np.nan).clip(-1, 1)


def correlate(values: np.ndarray) -> np.ndarray:
    """Features × features."""
    if (known := ~np.isnan(values)).all():
        count = np.array(len(values))
        sums, squares = values.sum(axis=0)[:, None], np.einsum("ij,ij->j", values, values)[:, None]
    else:
        values, present = np.where(known, values, 0), known.astype(float)
        count, sums, squares = present.T @ present, values.T @ present, (values**2).T @ present
    return _pearson(count, sums, sums.T, squares, squares.T, values.T @ values)


def _correlation(both: np.ndarray) -> tuple[float, float]:
    """With its sampling variance times the rows. That comes from each row's influence, so it assumes no bell curve."""
    x, y = ((column - column.mean()) / column.std() for column in both.T)
    value = float(np.mean(x * y))
    return value, float(np.var(x * y - value * (x * x + y * y) / 2))


@dataclass(frozen=True)
class Pair:
    space: Space  # of the two features
    both: np.ndarray  # the period's rows that have both
    value: float
    variance: float
    reference_value: float

    @classmethod
    def of(cls, space: Space, values: np.ndarray, reference_value: float) -> "Pair":
        both = values[~np.isnan(values[:, 0] + values[:, 1])]
        return cls(space, both, *_correlation(both), float(reference_value))

    @property
    def change(self) -> float:
        return abs(self.value - self.reference_value)

    @property
    def clause(self) -> str:
        first, second = self.space.names
        return f"the correlation of {first} and {second} went from {self.reference_value:.2f} to {self.value:.2f}"

    @property
    def row(self) -> Row:
        interval = Figure.around(self.value, self.variance / len(self.both), least=-1, most=1)
        return {
            "feature": self.space.names[0],
            "other_feature": self.space.names[1],
            "correlation": self.value,
            "lower": interval.lower,
            "upper": interval.upper,
            "reference_correlation": self.reference_value,
            "row_count": len(self.both),
        }

    def is_unusual(
        self, reference: Reference, weekday: int, least: float, beyond_chance: float, beyond_usual: float
    ) -> bool:
        """Whether it changed by `least`, and by these numbers of sampling errors and of ordinary spreads.

        Few pairs get past the first test, so the reference's periods are measured only when they are needed.
        """
        if self.change < least or (self.both != np.median(self.both, axis=0)).sum(axis=0).min() < FEWEST_VARYING_ROWS:
            return False
        values = standardised(reference, self.space, reference.scan.sample.rows)
        known = ~np.isnan(values[:, 0] + values[:, 1])
        variance = _correlation(values[known])[1]
        sampling = max(variance, self.variance) * (1 / len(self.both) + 1 / known.sum())
        if self.change < beyond_chance * np.sqrt(sampling):
            return False
        periods, (x, y) = reference_periods(reference), np.where(known, values.T, 0)
        counts = periods.sums(known)
        by_period = _pearson(counts, *map(periods.sums, (x, y, x * x, y * y, x * y)))
        usual = usual_figure(periods, by_period, variance / counts.clip(1), self.reference_value)
        return (
            abs(self.value - usual.centres[weekday]) >= least
            and abs(usual.z_score(self.value, sampling, weekday)) > beyond_usual
        )
