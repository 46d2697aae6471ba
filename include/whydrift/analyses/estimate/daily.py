"""The day's rows of `performance` that need none of its labels."""

from collections.abc import Iterator

import numpy as np

from whydrift.analyses.drift import psi_parts
from whydrift.analyses.estimate.figures import WHOLE, Foresight, declared_segments
from whydrift.analyses.estimate.record import TrackRecord
from whydrift.analyses.learning.expectation import Expectation
from whydrift.analyses.learning.surrogate import scored
from whydrift.analyses.study import Day, Study
from whydrift.findings import Results, Row
from whydrift.tasks.foreseeable import Foreseeable

FEWEST_SAMPLED = 10
# The expectation is a little wrong in every region, which evens out only over the reference's own mix of cases.
# This is the variance left by a shift whose PSI is 1, as a share of one row's. It was measured on public data sets.
SHIFT_VARIANCE = 1e-4


def estimate_performance(study: Study, day: Day) -> Results:
    """Each metric as it will turn out, if the same inputs lead to the same outcomes as in the reference."""
    return Results({"performance": list(_estimates(study, day))})


def _estimates(study: Study, day: Day) -> Iterator[Row]:
    task, record, sample = study.task, study.lesson(TrackRecord), day.scan.sample.rows
    assert isinstance(task, Foreseeable)
    if not record.misses or len(table := scored(task, sample)) < FEWEST_SAMPLED:
        return
    expectation = study.lesson(Expectation)
    if any(map(day.scan.lacks, expectation.feature_names)):
        return
    foresight = Foresight(task, record.fitted, task.scores(table), expectation.of(study, table))
    shifted = SHIFT_VARIANCE * _largest_shift(study, day)
    counts = {segment.name: segment.row_count * len(table) / len(sample) for segment in day.scan.segments}
    for segment, rows in [(WHOLE, np.arange(len(table))), *declared_segments(study, table)]:
        if segment not in record.misses or len(rows) < FEWEST_SAMPLED:
            continue
        figures, misses = foresight.estimated(rows), record.misses[segment]
        count = max(counts[segment], len(rows))
        for metric, value, unit in zip(task.metric_names, figures.values, figures.units, strict=True):
            if metric in misses and np.isfinite(unit):
                miss = misses[metric]
                unsampled = record.estimate_variances[metric] * (1 / len(rows) - 1 / count)
                bounds = value + unit * miss.interval(
                    day.date.weekday(), count, unsampled + shifted * miss.sampling.variance
                )
                estimate, lower, upper = bounds.clip(*task.limits(metric)).tolist()
                where = {"segment": segment, "metric": metric}
                yield where | {"estimate": estimate, "estimate_lower": lower, "estimate_upper": upper}


def _largest_shift(study: Study, day: Day) -> float:
    """The highest PSI among the columns that the expectation reads."""
    before, after = study.reference.scan.columns, day.scan.columns
    names = study.lesson(Expectation).feature_names + study.monitor.prediction_columns
    return max(float(psi_parts(before[name].counts, after[name].counts).sum()) for name in names)


def usual_performance(study: Study, day: Day) -> Results:
    """Where each metric falls on 95% of the reference's days that are of this size and weekday."""
    task, whole, rows = study.task, day.scan.segments[0], []
    assert isinstance(task, Foreseeable)
    for metric, scatter in study.lesson(TrackRecord).values.items():
        bounds = scatter.interval(day.date.weekday(), whole.outcome.count or whole.row_count)
        _, lower, upper = bounds.clip(*task.limits(metric)).tolist()
        rows.append({"segment": WHOLE, "metric": metric, "usual_lower": lower, "usual_upper": upper})
    return Results({"performance": rows})
