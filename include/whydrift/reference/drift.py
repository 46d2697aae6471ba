"""How far each feature's distribution moves on an ordinary day, and whether today's has moved further."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import chdtri, stdtrit

from whydrift.base.rows import is_categorical, numbers
from whydrift.base.stored import Array
from whydrift.reference.baseline import FEWEST_PERIODS, FEWEST_WEEKS, Baseline, Periods
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan

CHANCE = 0.005  # that an ordinary day shows any feature as moved
BY_SAMPLING = 0.05  # a distance that sampling exceeds more often than this has no impact to measure
# Smaller distances are never news, however many rows make them certain. The second is for a reference without days.
LEAST_DISTANCE, LEAST_DISTANCE_UNDATED = 0.02, 0.05
LEAST_SHIFT, SHIFT_Z_LIMIT = 0.2, 4.5


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between counts, along the last axis: eight times the squared Hellinger distance.

    It is close to the PSI while that is small, and unlike the PSI it is bounded and needs no rule for empty bins.
    """
    drivers = [np.sqrt(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)) for counts in (first, second)]
    return 4 * ((drivers[0] - drivers[1]) ** 2).sum(axis=-1)


def _chance_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What sampling alone adds to `distance`."""
    freedom = np.count_nonzero(first + second, axis=-1) - 1
    return freedom * (1 / first.sum(axis=-1) + 1 / second.sum(axis=-1))


@dataclass(frozen=True)
class Level:
    """A numeric feature's mean, in standard deviations, with far values pulled in."""

    lowest: float
    highest: float
    deviation: float
    usual: Baseline

    @classmethod
    def fit(cls, values: np.ndarray, periods: Periods) -> "Level | None":
        if (known := np.isfinite(values)).sum() < 2:
            return None
        lowest, highest = np.quantile(values[known], [0.005, 0.995])
        if not 0 < (deviation := float(values[known].clip(lowest, highest).std())) < np.inf:
            return None
        lowest, highest = float(lowest - 4 * deviation), float(highest + 4 * deviation)
        return cls(lowest, highest, deviation, periods.usual_mean(values.clip(lowest, highest) / deviation, known))


@dataclass(frozen=True)
class Move:
    distance: float  # beyond sampling error
    real: float  # the part of the whole distance that this is; none where sampling alone could give it all
    unusual: bool
    shift: float
    spread: float


@dataclass(frozen=True)
class DriftBaseline:
    counts: Array  # weekdays × bins; the rows are all equal where the week has no pattern
    between_days: float  # the mean distance of an ordinary day, beyond sampling error
    periods: int
    level: Level | None

    @classmethod
    def fit(cls, whole: np.ndarray, by_period: np.ndarray, periods: Periods, level: Level | None) -> "DriftBaseline":
        counts = np.tile(whole.astype(float), (7, 1))
        if len(periods) < FEWEST_PERIODS:
            return cls(counts, 0.0, 0, level)

        def between_days(peers: np.ndarray) -> float:
            return max(float((distance(by_period, peers) - _chance_distance(by_period, peers)).mean()), 0.0)

        least = between_days(by_period.sum(axis=0) - by_period)
        if (weekdays := periods.weekdays) is not None and np.bincount(weekdays)[weekdays].min() >= FEWEST_WEEKS:
            by_weekday = np.eye(7)[weekdays].T @ by_period
            if (weekly := between_days(by_weekday[weekdays] - by_period)) < least / 2 and least > LEAST_DISTANCE / 10:
                counts[weekdays], least = by_weekday[weekdays], weekly
        return cls(counts, least, len(periods), level)

    def move(self, scan: Scan, name: str, weekday: int, chance: float) -> Move:
        usual, today = self.counts[weekday], scan.columns[name].effective_counts
        scale, freedom = 1 / usual.sum() + 1 / today.sum(), max(int(np.count_nonzero(usual + today)) - 1, 1)
        apart = float(distance(usual, today))
        excess = max(apart - freedom * scale, 0.0)
        # A distance is a squared deviation, so that an ordinary day's is its variance.
        reach = stdtrit(self.periods - 1, chance / 2) ** 2 * self.between_days if self.periods else 0.0
        least = LEAST_DISTANCE if self.periods else LEAST_DISTANCE_UNDATED
        unusual = excess > least and apart > reach + scale * chdtri(freedom, chance)
        shift, spread = excess**0.5, float(self.between_days + scale * freedom**0.5) ** 0.5
        if level := self.level:
            values = numbers(scan.sample.rows, name)
            if len(known := values[~np.isnan(values)] if scan.columns[name].nulls else values):
                mean = float(known.clip(level.lowest, level.highest).mean() / level.deviation)
                shift, spread = mean - float(level.usual.centres[weekday]), level.usual.spread(1 / len(known))
                z_score = level.usual.z_score(mean, 1 / len(known), weekday)
                unusual |= abs(shift) > LEAST_SHIFT and abs(z_score) > SHIFT_Z_LIMIT and excess > least
        is_real = unusual or apart > scale * chdtri(freedom, BY_SAMPLING)
        return Move(excess, excess / apart if is_real else 0.0, bool(unusual), shift, spread)


@dataclass(frozen=True)
class DriftBaselines:
    name: ClassVar[str] = "drift/1"
    by_feature: dict[str, DriftBaseline]

    @classmethod
    def fit(cls, reference: Reference) -> "DriftBaselines":
        scan, rows = reference.scan, reference.scan.sample.rows
        periods, drift_baselines = Periods.of(days_of(rows), reference.pooled_days), {}
        for name in reference.monitor.feature_names:
            bins = reference.plan.bins[name]
            level = None if is_categorical(rows, name) else Level.fit(numbers(rows, name), periods)
            by_period = periods.counts(bins.positions(rows, name), bins.size)
            drift_baselines[name] = DriftBaseline.fit(scan.columns[name].effective_counts, by_period, periods, level)
        return cls(drift_baselines)

    def moves(self, scan: Scan, weekday: int) -> dict[str, Move]:
        chance = CHANCE / len(self.by_feature)
        return {name: baseline.move(scan, name, weekday, chance) for name, baseline in self.by_feature.items()}
