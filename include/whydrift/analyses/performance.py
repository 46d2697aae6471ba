"""The task's metrics, for the whole day and each declared segment, beside the reference's."""

import json
from dataclasses import dataclass
from typing import ClassVar

from whydrift.analyses.study import Day, Study
from whydrift.findings import Results, Row
from whydrift.scan.segments import Segment
from whydrift.tasks import Metric, Outcome, Supervised, Task


def metrics_of(task: Task, outcome: Outcome) -> list[Metric]:
    if outcome.count:
        return task.metrics(outcome)
    return [Metric(name, reason="no scored row has a label yet") for name in task.metric_names]


def loss_of(task: Supervised, outcome: Outcome) -> float | None:
    return next(metric.value for metric in metrics_of(task, outcome) if metric.name == task.loss_name)


@dataclass(frozen=True)
class ReferencePerformance:
    name: ClassVar[str] = "performance/1"
    by_segment: dict[str, dict[str, float | None]]

    @classmethod
    def learn(cls, study: Study) -> "ReferencePerformance":
        return cls({
            segment.name: {metric.name: metric.value for metric in metrics_of(study.task, segment.outcome)}
            for segment in study.reference.scan.segments
        })  # fmt: skip


def measure_performance(study: Study, day: Day) -> Results:
    usual = study.lesson(ReferencePerformance).by_segment
    rows = [
        _describe(segment, study.monitor.model_version)
        | {"metric": metric.name, "value": metric.value, "lower": metric.lower, "upper": metric.upper}
        | {"reason": metric.reason, "reference_value": usual.get(segment.name, {}).get(metric.name)}
        for segment in day.scan.segments
        for metric in metrics_of(study.task, segment.outcome)
    ]
    return Results({"performance": rows, "calibration": _calibration(day.scan.segments[0].outcome)})


def _describe(segment: Segment, version_column: str | None) -> Row:
    values = dict(segment.conditions)
    return {
        "segment": segment.name,
        "segment_values": json.dumps(values, ensure_ascii=False),
        "model_version": values.get(version_column) if version_column else None,
        "row_count": segment.outcome.count,
        "scored_count": segment.row_count,
    }


def _calibration(outcome: Outcome) -> list[Row]:
    bands = outcome.sums["calibration"].T.tolist() if "calibration" in outcome.sums else []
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
