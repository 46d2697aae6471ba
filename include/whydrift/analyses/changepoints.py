"""Statistics of a run of days, as z-scores against those of other days."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri, ndtri, stdtr

from whydrift.analyses.groups import MEAN, ROWS, VARIANCE
from whydrift.reference.baseline import FEWEST_PERIODS, FEWEST_WEEKS

WILD = 8  # robust standard deviations: a day of the baseline that lies further out counts as lying there
_TINY = 1e-300


@dataclass(frozen=True)
class DailyBaseline:
    """For each statistic: where an ordinary day falls, by a random-effects model of days and rows."""

    centres: np.ndarray  # weekdays × statistics
    between: np.ndarray  # the variance from day to day, beyond sampling error
    within: np.ndarray  # the variance from row to row
    centre_variance: np.ndarray
    persistence: np.ndarray  # the correlation of one day with the next: a spell of weather does not average out
    freedom: np.ndarray

    @classmethod
    def fit(cls, figures: np.ndarray, weekdays: np.ndarray) -> "DailyBaseline":
        """From days × figures × statistics, in order of time. A weekday of -1 is unknown."""
        rows = figures[:, ROWS]
        seen, values = rows > 0, figures[:, MEAN]
        days = seen.sum(axis=0)

        def mean(of: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return (of * weights).sum(axis=0) / (weights.sum(axis=0) + _TINY)

        pooled = mean((values - mean(values, rows)) ** 2, rows)  # all that days of one row each can show
        within = mean(figures[:, VARIANCE], rows)
        within = np.where(within > 0, within, pooled)
        sampling = within / (rows + 1e-9)
        centres = np.tile(_median(values, seen), (7, 1))
        weights = seen / (sampling + pooled + 1e-100)
        groups = np.ones(len(days))
        if weekdays.min() >= 0 and np.bincount(weekdays).max() >= FEWEST_WEEKS:
            member = np.eye(7)[weekdays].T
            present = member @ seen > 0
            by_weekday = np.where(present, member @ (values * weights) / (member @ weights + _TINY), centres)
            whole, left = (
                mean((values - each) ** 2, weights) for each in (mean(values, weights), by_weekday[weekdays])
            )
            count = present.sum(axis=0)
            first, second = (count - 1).clip(1), (days - count).clip(1)
            weekly = ((whole - left) * second > _f_limit(first, second) * left * first) & (days >= 2 * count)
            centres, groups = np.where(weekly, by_weekday, centres), np.where(weekly, count, 1)

        gaps = (values - centres[weekdays]) * seen
        reach = WILD * np.maximum(1.48 * _median(np.abs(gaps), seen), np.sqrt(sampling))
        gaps = gaps.clip(-reach, reach)
        offset = mean(gaps, weights)
        gaps, freedom = (gaps - offset) * seen, (days - groups).clip(1)
        squares, noise = mean(gaps**2, weights) * days / freedom, mean(sampling, weights)
        between = np.where(days >= FEWEST_PERIODS, (squares - noise).clip(0), 0)
        lagged = mean(gaps[1:] * gaps[:-1], np.sqrt(weights[1:] * weights[:-1]))
        centre_variance = np.where(days > 0, (between + noise) * groups / days.clip(1), np.inf)
        return cls(
            centres + offset, between, within, centre_variance, lagged.clip(0, between) / (between + _TINY), freedom
        )

    def gaps(self, figures: np.ndarray, weekdays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean distance of some days from their centres, and its variance on ordinary days."""
        rows = figures[:, ROWS]
        # Losses are skewed, so a day with a high mean also has a high variance. Ignoring that overstates its z-score.
        within = np.sqrt(self.within * np.maximum(figures[:, VARIANCE], self.within))
        within = np.maximum(within, figures[:, VARIANCE] / 4) + 1e-100
        weights = rows / (self.between * rows + self.within + 1e-100)
        weights = weights / (weights.sum(axis=0) + _TINY)
        spell = self.persistence + (1 - self.persistence) * (weights**2).sum(axis=0)
        variance = self.between * spell + (weights**2 * within / (rows + 1e-9)).sum(axis=0) + self.centre_variance
        gap = (weights * (figures[:, MEAN] - self.centres[weekdays])).sum(axis=0)
        return gap, np.where(rows.any(axis=0), variance + 1e-24, np.inf)

    def z_scores(self, gap: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """As normal deviates. A variance that was learnt from few days is trusted less (Satterthwaite)."""
        ratios = gap / np.sqrt(variance)
        far = np.flatnonzero(np.abs(ratios) > 2)
        freedom = self.freedom[far] / np.maximum(self.between[far] / variance[far], 0.01).clip(max=1) ** 2
        ratios[far] = np.sign(ratios[far]) * np.minimum(-ndtri(stdtr(freedom, -np.abs(ratios[far]))), 40)
        return ratios


def _median(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Along the first axis, of the values that were seen; 0 where none was."""
    ordered, count = np.sort(np.where(seen, values, np.inf), axis=0), seen.sum(axis=0)
    middle = np.take_along_axis(ordered, np.stack([(count - 1).clip(0) // 2, count // 2 % len(ordered)]), axis=0)
    return np.where(count > 0, middle.mean(axis=0), 0)


def _f_limit(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    pairs, which = np.unique(first * 1000 + second, return_inverse=True)
    return fdtri(pairs // 1000, pairs % 1000, 0.99)[which]
