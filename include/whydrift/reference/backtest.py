"""The reference's track record: how each metric varied from day to day, and how far its estimate missed."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from whydrift.base.stored import Array
from whydrift.reference.baseline import FEWEST_PERIODS, Periods
from whydrift.reference.design import Cases, days_of
from whydrift.reference.estimator import WHOLE, Estimator, declared_segments
from whydrift.reference.expectation import Expectation, reference_cases
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.reference.intervals import PredictionInterval, Sampling, beyond_chance
from whydrift.tasks.estimable import Estimable

DRAWS, FEWEST_DRAWN, MOST_DRAWN = 300, 100, 1_500
FOLLOWED_ROWS = 50  # a segment with this many rows a day has a day-to-day variation of its own
VALUE, MISS, ESTIMATE, ERROR_RATIO = range(4)


@dataclass(frozen=True)
class Backtest:
    """A miss is the true figure less the estimate. It is counted in the estimate's `Figures.units`, so that it
    carries over to days and segments whose errors are larger or smaller.

    A metric or a segment that the reference has too few labels for is left out.
    """

    name: ClassVar[str] = "track_record/3"
    needs: ClassVar = (Expectation,)
    fitted: dict[str, Array] = field(default_factory=dict)
    values: dict[str, PredictionInterval] = field(default_factory=dict)  # by metric
    misses: dict[str, dict[str, PredictionInterval]] = field(default_factory=dict)  # by segment and metric
    estimate_variances: dict[str, float] = field(default_factory=dict)  # of an estimate from one sampled row

    @classmethod
    def fit(cls, reference: Reference) -> "Backtest":
        task, expectation = reference.task_as(Estimable), reference[Expectation]
        if (expected := expectation.held_out) is None:
            return cls()
        cases = reference_cases(reference)
        noise = task.fit_noise(cases.scores, expected.outcomes, expected.losses, cases.labels)
        fitted = reference.plan.fitted | noise
        held_out = Estimator(task, fitted, cases.scores, expected)
        nightly = replace(held_out, expected=expectation.of(reference, cases.table))
        replay = _Replay(held_out, nightly, cases, days_of(cases.table))
        everything = np.arange(len(cases))
        whole, (periods, by_period) = replay.figures(everything), replay.by_period(everything)
        size, draws = replay.draws(periods)

        def intervals(kind: int) -> dict[str, PredictionInterval]:
            return {
                name: PredictionInterval.fit(sampling, whole[kind, at], len(cases), by_period[:, kind, at], periods)
                for at, name in enumerate(task.metrics)
                if (sampling := Sampling.fit(draws[:, kind, at], size, whole[kind, at]))
            }

        misses = {name: miss for name, miss in intervals(MISS).items() if task.metrics[name].estimable}
        for name, miss in misses.items():
            if miss.sampling.variance < 1e-6:  # nothing varied, as with constant scores: assume the textbook error
                misses[name] = replace(miss, sampling=Sampling(0.0, 1.0))
        by_segment = {WHOLE: replay.for_nights(everything, misses)} | {
            name: replay.for_nights(rows, replay.segment_misses(rows, misses, whole[ERROR_RATIO]))
            for name, rows in declared_segments(reference, cases.table)
            if len(rows) >= FEWEST_ROWS
        }
        units = held_out.estimated(everything).units
        variances = {
            name: float(np.nanvar(draws[:, ESTIMATE, at] / units[at]) * size)
            for at, name in enumerate(task.metrics)
            if name in misses
        }
        return cls(fitted, intervals(VALUE), by_segment, variances)


@dataclass(frozen=True)
class _Replay:
    """Estimates for parts of the reference, beside the truth."""

    held_out: Estimator
    nightly: Estimator  # from the trees that new days get, which have seen every case
    cases: Cases
    days: np.ndarray

    def figures(self, rows: np.ndarray) -> np.ndarray:
        """VALUE, MISS, ESTIMATE and ERROR_RATIO × metrics. The last is the real standard error over the expected."""
        true, estimated = self.held_out.measured(rows, self.cases), self.held_out.estimated(rows)
        misses = (true.values - estimated.values) / estimated.units
        return np.array([true.values, misses, estimated.values, true.units / estimated.units])

    def by_period(self, rows: np.ndarray) -> tuple[Periods, np.ndarray]:
        periods = Periods.of(self.days[rows], 1)
        figures = np.array([self.figures(rows[own]) for own in periods])
        return periods, figures.reshape(len(periods), ERROR_RATIO + 1, len(self.held_out.task.metrics))

    def draws(self, periods: Periods) -> tuple[int, np.ndarray]:
        """Made-up days of about the real size, whose rows share nothing but the reference."""
        size = int(np.clip(np.median(periods.sizes) if len(periods) else MOST_DRAWN, FEWEST_DRAWN, MOST_DRAWN))
        drawn = np.random.default_rng(0).integers(len(self.cases), size=(DRAWS, size))
        return size, np.array([self.figures(rows) for rows in drawn])

    def segment_misses(
        self, rows: np.ndarray, misses: dict[str, PredictionInterval], noise: np.ndarray
    ) -> dict[str, PredictionInterval]:
        """The whole's misses, moved to the segment's own level: it may differ in ways that no feature shows."""
        own, count, found = self.figures(rows), len(rows), {}
        days = len(np.unique(self.days[rows]))
        followed = self.by_period(rows) if FEWEST_PERIODS <= days <= count / FOLLOWED_ROWS else None
        for at, name in enumerate(self.held_out.task.metrics):
            if name not in misses or not np.isfinite(own[MISS, at]):
                continue
            sampling, usual = misses[name].sampling, misses[name].usual
            level, ratio = own[MISS, at] - sampling.lean / np.sqrt(count), own[ERROR_RATIO, at] / noise[at]
            if beyond_chance(level, sampling.variance / count) and ratio > 0:
                sampling = replace(sampling, variance=float(sampling.variance * ratio**2))
            unsure = sampling.variance / count + usual.variance / days
            miss = PredictionInterval(sampling, replace(usual, centre_variance=unsure)).at_level(level)
            if followed:
                periods, by_period = followed
                alone = PredictionInterval.fit(sampling, own[MISS, at], count, by_period[:, MISS, at], periods)
                # Fewer rows can hide a variation that the whole shows.
                miss = alone if alone.usual.variance > usual.variance else miss
            found[name] = miss
        return found

    def for_nights(self, rows: np.ndarray, misses: dict[str, PredictionInterval]) -> dict[str, PredictionInterval]:
        """The nightly trees leave less to miss than the held-out ones. Only a miss beyond doubt moves an estimate."""
        held_out, nightly = self.held_out.estimated(rows), self.nightly.estimated(rows)
        gaps = dict(zip(self.nightly.task.metrics, (held_out.values - nightly.values) / nightly.units, strict=True))
        return {
            name: miss.at_level(beyond_chance(miss.level + gaps[name], miss.usual.centre_variance))
            for name, miss in misses.items()
        }
