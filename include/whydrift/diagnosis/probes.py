"""The one statistic by which a problem is followed from day to day, against the level from before it began."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from whydrift.analyses.changepoints import DailyBaseline
from whydrift.analyses.errors.conditions import Condition, matching
from whydrift.analyses.groups import MEAN, ROWS, VARIANCE, Groups
from whydrift.analyses.profile import Kind, capped_residuals, excess_loss
from whydrift.diagnosis.timeline import Days, Timeline, baseline_of
from whydrift.reference.estimator import declared_segments
from whydrift.tasks import Supervised


@dataclass(frozen=True)
class Statistic:
    """One of a profile's. With a `version`, of that model version's rows."""

    kind: Kind
    column: str = ""
    position: int = 0
    version: str | None = None

    def figures(self, timeline: Timeline, days: Days) -> np.ndarray:
        """Days × figures. A version that no longer serves leaves the day's own."""
        statistics, key = timeline.profiler.statistics, (self.kind, self.column, self.position)
        if key not in statistics:
            return np.zeros((len(days), 3))
        figures = timeline.figures(days)[:, :, statistics.index(key)].copy()
        for row, day in zip(figures[len(days.own) :], days.monitored, strict=True):
            if self.version is not None and (version := timeline.profiles[day].versions.get(self.version)):
                row[:] = version.figures.get(self.kind, (0, 0, 0))
        return figures

    def has_no_rows(self, timeline: Timeline, day: date) -> bool:
        """With labels or without."""
        declared = declared_segments(timeline.reference, timeline.load(day).rows)
        return self.kind == "segment_excess" and self.column not in dict(declared)


@dataclass(frozen=True)
class SegmentMean:
    """The mean residual along a direction, or with none the mean excess loss, of the rows that meet the conditions."""

    conditions: tuple[Condition, ...]
    direction: tuple[float, ...] | None
    contrast: bool  # less that of the other rows, which takes out the day's level

    def has_no_rows(self, timeline: Timeline, day: date) -> bool:
        """With labels or without."""
        rows = timeline.load(day).rows
        return all(each.column in rows.column_names for each in self.conditions) and not any(
            matching(self.conditions, rows)
        )

    def figures(self, timeline: Timeline, days: Days) -> np.ndarray:
        task, cap, figures = timeline.reference.task_as(Supervised), timeline.profiler.cap, np.zeros((len(days), 3))
        for row, cases in zip(figures, timeline.cases(days), strict=True):
            if not all(each.column in cases.table.column_names for each in self.conditions):
                continue
            values = (
                capped_residuals(task, cases, cap) @ self.direction if self.direction else excess_loss(task, cases, cap)
            )
            outside, inside = Groups.of(cases.table).split(matching(self.conditions, cases.table), 2).means(values)[0].T
            row[:] = inside
            if self.contrast and inside[ROWS]:
                rows = 1 / (1 / inside[ROWS] + 1 / outside[ROWS]) if outside[ROWS] else 0
                variance = rows * (inside[VARIANCE] / inside[ROWS] + outside[VARIANCE] / max(outside[ROWS], 1))
                row[:] = inside[MEAN] - outside[MEAN], variance, rows
        return figures


@dataclass(frozen=True)
class Probe:
    measure: Statistic | SegmentMean
    baseline: tuple[tuple[float, ...], ...]  # the fields of a `DailyBaseline`
    gap: float  # of a day that has the problem
    z_score: float  # of the days on which it was found
    profiler: str
    harm: "Probe | None" = None  # the loss, where a season could hold the measure where the problem took it
    successor: "Probe | None" = None  # the loss in its segment, for after a release: a new model has other residuals

    @classmethod
    def fit(cls, timeline: Timeline, measure: Statistic | SegmentMean, before: Days, days: tuple[date, ...]) -> "Probe":
        during = Days(monitored=days)
        baseline = baseline_of(measure.figures(timeline, before)[..., None], timeline.weekdays(before), before.changed)
        gap, variance = baseline.gaps(measure.figures(timeline, during)[..., None], timeline.weekdays(during))
        fields = tuple(tuple(each.ravel().tolist()) for each in vars(baseline).values())
        return cls(measure, fields, float(gap[0]), float(baseline.z_scores(gap, variance)[0]), timeline.profiler.digest)

    def read(self, timeline: Timeline, day: date) -> tuple[float, float] | None:
        """The day's gap as a part of the problem's, and its standard error. None where the day does not show it."""
        own, harm = self._read(timeline, day), self.harm and self.harm.read(timeline, day)
        return harm if own and harm and sum(harm) < min(own[0], 1 / 3) else own

    def _read(self, timeline: Timeline, day: date) -> tuple[float, float] | None:
        centres, *others = map(np.array, self.baseline)
        today = Days(monitored=(day,))
        figures = self.measure.figures(timeline, today)[..., None]
        if not figures[0, ROWS, 0]:
            return None
        if not self.gap:
            return 0.0, 0.0
        baseline = DailyBaseline(centres[:, None], *others)
        # A place that is new has no level of its own, and is held to that of a sound model.
        baseline = replace(baseline, centre_variance=np.nan_to_num(baseline.centre_variance, posinf=0))
        (gap,), (variance,) = baseline.gaps(figures, timeline.weekdays(today))
        return float(gap / self.gap), float(variance**0.5 / abs(self.gap))
