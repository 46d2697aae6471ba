"""Where one figure falls on an ordinary day of any size."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from whydrift.reference.baseline import FEWEST_PERIODS, Baseline, Periods
from whydrift.tasks.intervals import Z

COVERAGE = 0.95


def beyond_chance(value: float, variance: float) -> float:
    """Zero within two standard errors, and nearly the whole value far outside (Breiman's garrote)."""
    return value - 4 * variance / value if value * value > 4 * variance else 0.0


@dataclass(frozen=True)
class Sampling:
    """On n rows, a figure is off by `lean` / √n on average, and has the variance `variance` / n."""

    lean: float  # far from 0 for a maximum or a sum of absolute values, such as KS
    variance: float

    @classmethod
    def fit(cls, draws: np.ndarray, size: int, whole: float) -> "Sampling | None":
        """From the figure on random draws of `size` rows, and on all the rows. None if it is mostly undefined."""
        errors = (draws[np.isfinite(draws)] - whole) * np.sqrt(size)
        if len(errors) < len(draws) / 4 or not np.isfinite(whole):
            return None
        lean = beyond_chance(float(errors.mean()), errors.var() / len(errors) * 2)
        # By the quantile that the interval is to reach, which is right for heavy tails too.
        return cls(lean, float((np.quantile(np.abs(errors - lean), COVERAGE) / Z) ** 2))


@dataclass(frozen=True)
class PredictionInterval:
    sampling: Sampling
    usual: Baseline  # of the figure without its lean

    @classmethod
    def fit(
        cls, sampling: Sampling, whole: float, count: int, by_period: np.ndarray, periods: Periods
    ) -> "PredictionInterval":
        """From the figure on all `count` rows, and on each period."""
        seen = np.isfinite(by_period)
        sizes, weekdays = periods.sizes[seen], None if periods.weekdays is None else periods.weekdays[seen]
        values = by_period[seen] - sampling.lean / np.sqrt(sizes)
        centre = whole - sampling.lean / np.sqrt(count)
        if len(values) >= FEWEST_PERIODS:  # the AUC of all days together is not the mean of each day's
            centre = np.average(values, weights=sizes)
        variance = sampling.variance
        return cls(sampling, Baseline.fit(values, variance / sizes, weekdays, float(centre), variance / count))

    @property
    def level(self) -> float:
        return float(self.usual.centres.mean())

    def at_level(self, level: float) -> "PredictionInterval":
        return replace(self, usual=replace(self.usual, centres=self.usual.centres - self.level + level))

    def interval(self, weekday: int, count: float, more_variance: float = 0.0) -> np.ndarray:
        """The centre for a day of `count` rows, and the bounds about it."""
        usual = self.usual
        spread, deviate = usual.spread(self.sampling.variance / count + more_variance), Z
        if usual.variance:  # it was learnt from a few days, so the bounds are Student's
            deviate = stdtrit(usual.freedom, (1 + COVERAGE) / 2)
        centre = usual.centres[weekday] + self.sampling.lean / np.sqrt(count)
        return centre + deviate * spread * np.array([0, -1, 1])
