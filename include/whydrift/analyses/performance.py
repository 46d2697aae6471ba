"""The task's metrics, for the whole day and each declared segment, beside the reference's."""

import json
from dataclasses import dataclass, replace
from typing import ClassVar

from whydrift.analyses.analysis import Day
from whydrift.analyses.estimates import Range, estimates, usual_ranges
from whydrift.analyses.group_ratios import BySegment, with_ratios
from whydrift.base.findings import Results, Row
from whydrift.reference.backtest import Backtest
from whydrift.reference.fitted import Component, Reference
from whydrift.scan import Scan
from whydrift.scan.segments import SegmentTally, pool_rare
from whydrift.tasks import Figure, Metric, Supervised, Task, Totals


def loss_of(task: Supervised, totals: Totals) -> float | None:
    return task.metrics[task.loss_name].measure(totals).value if totals.count else None


def _figures(task: Task, scan: Scan) -> BySegment:
    return with_ratios(task, scan, {segment.name: task.measure(segment.totals) for segment in scan.segments})


@dataclass(frozen=True)
class ReferencePerformance:
    name: ClassVar[str] = "performance/2"
    by_segment: dict[str, dict[str, float | None]]

    @classmethod
    def fit(cls, reference: Reference) -> "ReferencePerformance":
        figures = _figures(reference.task, reference.scan)
        return cls({segment: {name: each.value for name, each in own.items()} for segment, own in figures.items()})


@dataclass(frozen=True)
class Performance:
    """One metric of one segment: a row of `performance`."""

    segment: SegmentTally
    metric: Metric
    figure: Figure
    row_count: int
    reference_value: float | None
    estimate: Figure = Figure()
    usual: Range | None = None

    def in_full(self, days: int = 1) -> "Performance":
        """A total for a day's rows, and not for one. The reference's is what as many rows would have come to."""
        if not self.metric.is_total:
            return self
        if not (rows := self.segment.totals.weight / days):
            return replace(self, reference_value=None, usual=None)
        usual = self.usual and (self.usual[0] * rows, self.usual[1] * rows)
        before = self.reference_value and self.reference_value * rows
        return replace(self, figure=self.figure.mapped(lambda each: each * rows), reference_value=before, usual=usual)

    def row(self, version_column: str | None) -> Row:
        values, estimate, (lower, upper) = dict(self.segment.conditions), self.estimate, self.usual or (None, None)
        return vars(self.figure) | {
            "segment": self.segment.name,
            "segment_values": json.dumps(values, ensure_ascii=False),
            "model_version": values.get(version_column) if version_column else None,
            "metric": self.metric.name,
            "row_count": self.row_count,
            "scored_count": self.segment.row_count,
            "reference_value": self.reference_value,
            "estimate": estimate.value,
            "estimate_lower": estimate.lower,
            "estimate_upper": estimate.upper,
            "usual_lower": lower,
            "usual_upper": upper,
        }


def measure_segments(reference: Reference, scan: Scan) -> list[Performance]:
    task, before = reference.task, reference[ReferencePerformance].by_segment
    scan = replace(scan, segments=pool_rare(scan.segments, reference.scan.segments, reference.monitor.model_version))
    figures = _figures(task, scan)
    return [
        Performance(segment, metric, figure, rows, before.get(segment.name, {}).get(name))
        for segment in scan.segments
        for name, figure in figures[segment.name].items()
        for metric in [task.metrics[name]]
        for rows in [segment.totals.count if metric.needs_labels else segment.row_count]
    ]


def performance_needs(reference: Reference, day: Day) -> list[type[Component]]:
    return [ReferencePerformance, Backtest] if "estimates" in reference.task.abilities else [ReferencePerformance]


def measure_performance(reference: Reference, day: Day) -> Results:
    records = measure_segments(reference, day.scan)
    if "estimates" in reference.task.abilities:
        expected, usual = dict(estimates(reference, day)), dict(usual_ranges(reference, day))
        keyed = (((record.segment.name, record.metric.name), record) for record in records)
        records = [replace(record, estimate=expected.get(key, Figure()), usual=usual.get(key)) for key, record in keyed]
    return performance_results(reference, day, records)


def performance_results(reference: Reference, day: Day, records: list[Performance]) -> Results:
    rows = [record.in_full().row(reference.monitor.model_version) for record in records]
    return Results({"performance": rows, "calibration": _calibration(day.scan.segments[0].totals)})


def _calibration(totals: Totals) -> list[Row]:
    bands = totals.sums["calibration"].T.tolist() if "calibration" in totals.sums else []
    return [
        {
            "position": position,
            "row_count": round(count * totals.count / totals.weight),
            "mean_score": scores / count,
            "positive_rate": positives / count,
        }
        for position, (count, scores, positives) in enumerate(bands)
        if count
    ]
