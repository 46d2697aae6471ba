"""The day's rows of `performance` that need none of its labels."""

from collections.abc import Iterator

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.drift import psi_parts
from whydrift.base.findings import Results, Row
from whydrift.reference.backtest import Backtest
from whydrift.reference.estimator import WHOLE, Estimator, declared_segments
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import scored
from whydrift.tasks.estimable import Estimable

FEWEST_SAMPLED = 10
# The expectation is a little wrong in every region, which evens out only over the reference's own mix of cases.
# This is the variance left by a shift whose PSI is 1, as a share of one row's. It was measured on public data sets.
SHIFT_VARIANCE = 1e-4


def estimate_performance(reference: Reference, day: Day) -> Results:
    """Each metric as it will turn out, if the same inputs lead to the same outcomes as in the reference."""
    return Results({"performance": list(_estimates(reference, day))})


def _estimates(reference: Reference, day: Day) -> Iterator[Row]:
    task, backtest, sample = reference.task, reference[Backtest], day.scan.sample.rows
    assert isinstance(task, Estimable)
    if not backtest.misses or len(table := scored(task, sample)) < FEWEST_SAMPLED:
        return
    expectation = reference[Expectation]
    if any(map(day.scan.lacks, expectation.feature_names)):
        return
    estimator = Estimator(task, backtest.fitted, task.scores(table), expectation.of(reference, table))
    shifted = SHIFT_VARIANCE * _largest_shift(reference, day)
    counts = {segment.name: segment.row_count * len(table) / len(sample) for segment in day.scan.segments}
    for segment, rows in [(WHOLE, np.arange(len(table))), *declared_segments(reference, table)]:
        if segment not in backtest.misses or len(rows) < FEWEST_SAMPLED:
            continue
        figures, misses = estimator.estimated(rows), backtest.misses[segment]
        count = max(counts[segment], len(rows))
        for metric, value, unit in zip(task.metric_names, figures.values, figures.units, strict=True):
            if metric in misses and np.isfinite(unit):
                miss = misses[metric]
                unsampled = backtest.estimate_variances[metric] * (1 / len(rows) - 1 / count)
                bounds = value + unit * miss.interval(
                    day.date.weekday(), count, unsampled + shifted * miss.sampling.variance
                )
                estimate, lower, upper = bounds.clip(*task.limits(metric)).tolist()
                where = {"segment": segment, "metric": metric}
                yield where | {"estimate": estimate, "estimate_lower": lower, "estimate_upper": upper}


def _largest_shift(reference: Reference, day: Day) -> float:
    """The highest PSI among the columns that the expectation reads."""
    before, after = reference.scan.columns, day.scan.columns
    names = reference[Expectation].feature_names + reference.monitor.prediction_columns
    return max(float(psi_parts(before[name].counts, after[name].counts).sum()) for name in names)


def usual_performance(reference: Reference, day: Day) -> Results:
    """Where each metric falls on 95% of the reference's days that are of this size and weekday."""
    task, whole, rows = reference.task, day.scan.segments[0], []
    assert isinstance(task, Estimable)
    for metric, interval in reference[Backtest].values.items():
        bounds = interval.interval(day.date.weekday(), whole.totals.count or whole.row_count)
        _, lower, upper = bounds.clip(*task.limits(metric)).tolist()
        rows.append({"segment": WHOLE, "metric": metric, "usual_lower": lower, "usual_upper": upper})
    return Results({"performance": rows})
