"""Ordinary variation: how far a figure moves from day to day in the reference, beyond its sampling error."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, fdtri, ndtr, ndtri, stdtr

from whydrift.base.caching import cached_property
from whydrift.base.stored import Array

FEWEST_PERIODS, FEWEST_WEEKS, FEWEST_PERIOD_ROWS = 3, 3, 10


@dataclass(frozen=True)
class Periods:
    """The reference's rows by day, or by run of days where days are pooled."""

    of_row: np.ndarray  # a period's position, or the position after the last for a row that is in none
    sizes: np.ndarray
    weekdays: np.ndarray | None  # where each period is one day

    @classmethod
    def of(cls, days: np.ndarray, pooled_days: int) -> "Periods":
        """`days` as `days_of` gives them."""
        runs = np.where(days < 0, -1, (days - days.max(initial=0) - 1) // pooled_days + 10**6)
        found, position, sizes = np.unique(runs, return_inverse=True, return_counts=True)
        kept = (found >= 0) & (sizes >= max(FEWEST_PERIOD_ROWS, np.median(sizes) / 10 if len(sizes) else 0))
        renumbered = np.where(kept, kept.cumsum() - 1, kept.sum())
        weekdays = (found[kept] - 10**6 + days.max(initial=0) + 1) % 7 if pooled_days == 1 else None
        return cls(renumbered[position], sizes[kept], weekdays)

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[np.ndarray]:
        """Each period's rows."""
        return iter(self._rows)

    @cached_property
    def _rows(self) -> list[np.ndarray]:
        return np.split(np.argsort(self.of_row, kind="stable"), self.sizes.cumsum())[:-1]

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, len(self) + 1)[:-1]

    def counts(self, codes: np.ndarray, size: int) -> np.ndarray:
        """Periods × codes."""
        return np.bincount(self.of_row * size + codes, minlength=(len(self) + 1) * size).reshape(-1, size)[:-1]

    def usual_mean(self, values: np.ndarray, among: np.ndarray | None = None) -> "Baseline":
        """For the mean of a value that each row has, or each of the rows `among`."""
        among = np.ones(len(values), bool) if among is None else among
        sizes, kept = self.sums(among), values[among]
        seen = sizes > 0
        means = self.sums(np.where(among, values, 0))[seen] / sizes[seen]
        weekdays = None if self.weekdays is None else self.weekdays[seen]
        return Baseline.fit(
            means, kept.var() / sizes[seen], weekdays, float(kept.mean()), float(kept.var() / len(kept))
        )


@dataclass(frozen=True)
class Baseline:
    centres: Array  # by weekday, Monday first; all equal where there is no weekly pattern
    variance: float  # from day to day, beyond sampling error
    centre_variance: float
    freedom: int  # behind `variance`; 0 where the reference has too few days to tell

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        sampling: np.ndarray,
        weekdays: np.ndarray | None,
        centre: float,
        centre_variance: float,
    ) -> "Baseline":
        """From each period's figure and sampling variance, and those of the reference as a whole."""
        centres, periods = np.full(7, centre), len(values)
        if periods < FEWEST_PERIODS:
            return cls(centres, 0.0, centre_variance, 0)
        weights = 1 / (sampling + values.var() + 1e-300)
        weights = weights / weights.mean()
        freedom, behind_centre = periods - 1, float(periods)
        squares = float(weights @ (values - np.average(values, weights=weights)) ** 2)
        if weekdays is not None and (weeks := np.bincount(weekdays, minlength=7)).max() >= FEWEST_WEEKS:
            seen = int(np.count_nonzero(weeks))
            totals = np.bincount(weekdays, weights, 7)
            by_weekday = np.divide(
                np.bincount(weekdays, weights * values, 7), totals, out=centres.copy(), where=weeks > 0
            )
            within = float(weights @ (values - by_weekday[weekdays]) ** 2)
            if seen > 1 and (squares - within) / (seen - 1) > fdtri(seen - 1, periods - seen, 0.99) * within / (
                periods - seen
            ):
                centres, squares, freedom, behind_centre = by_weekday, within, periods - seen, periods / seen
        noise = float(np.average(sampling, weights=weights))
        # A few days scatter a little by chance alone; only scatter that chance does not explain is kept.
        variance = squares / freedom - noise if squares > noise * chdtri(freedom, 0.05) else 0.0
        return cls(centres, variance, (variance + noise) / behind_centre, freedom)

    def spread(self, sampling: float) -> float:
        """The standard deviation of a new day's distance from its centre."""
        return float(np.sqrt(self.variance + self.centre_variance + sampling))

    def z_score(self, value: float, sampling: float, weekday: int) -> float:
        """How unusual a day's figure is, as a signed normal deviate. A spread learnt from few days is trusted less."""
        gap, spread = value - self.centres[weekday], self.spread(sampling)
        if not spread:
            return float(np.sign(gap) * 40) if abs(gap) > 1e-12 else 0.0
        deviate = abs(gap) / spread
        tail = stdtr(self.freedom / (self.variance / spread**2) ** 2, -deviate) if self.variance else ndtr(-deviate)
        return float(np.sign(gap) * min(-ndtri(tail), 40))
