"""The task's metrics, for the whole day and each declared segment, beside the reference's."""

import json
from dataclasses import dataclass
from typing import ClassVar

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Results, Row
from whydrift.reference.fitted import Reference
from whydrift.scan.segments import SegmentTally
from whydrift.tasks import Metric, Supervised, Task, Totals


def metrics_of(task: Task, totals: Totals) -> list[Metric]:
    if totals.count:
        return task.metrics(totals)
    return [Metric(name, reason="no scored row has a label yet") for name in task.metric_names]


def loss_of(task: Supervised, totals: Totals) -> float | None:
    return next(metric.value for metric in metrics_of(task, totals) if metric.name == task.loss_name)


@dataclass(frozen=True)
class ReferencePerformance:
    name: ClassVar[str] = "performance/1"
    by_segment: dict[str, dict[str, float | None]]

    @classmethod
    def fit(cls, reference: Reference) -> "ReferencePerformance":
        return cls({
            segment.name: {metric.name: metric.value for metric in metrics_of(reference.task, segment.totals)}
            for segment in reference.scan.segments
        })  # fmt: skip


def measure_performance(reference: Reference, day: Day) -> Results:
    usual = reference[ReferencePerformance].by_segment
    rows = [
        _describe(segment, reference.monitor.model_version)
        | {"metric": metric.name, "value": metric.value, "lower": metric.lower, "upper": metric.upper}
        | {"reason": metric.reason, "reference_value": usual.get(segment.name, {}).get(metric.name)}
        for segment in day.scan.segments
        for metric in metrics_of(reference.task, segment.totals)
    ]
    return Results({"performance": rows, "calibration": _calibration(day.scan.segments[0].totals)})


def _describe(segment: SegmentTally, version_column: str | None) -> Row:
    values = dict(segment.conditions)
    return {
        "segment": segment.name,
        "segment_values": json.dumps(values, ensure_ascii=False),
        "model_version": values.get(version_column) if version_column else None,
        "row_count": segment.totals.count,
        "scored_count": segment.row_count,
    }


def _calibration(totals: Totals) -> list[Row]:
    bands = totals.sums["calibration"].T.tolist() if "calibration" in totals.sums else []
    return [
        {
            "position": position,
            "row_count": int(count),
            "mean_score": scores / count,
            "positive_rate": positives / count,
        }
        for position, (count, scores, positives) in enumerate(bands)
        if count
    ]
