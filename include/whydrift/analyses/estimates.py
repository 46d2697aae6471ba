"""What can be said of a day's metrics without its labels."""

from collections.abc import Iterator

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.drift import psi_parts
from whydrift.reference.backtest import Backtest
from whydrift.reference.estimator import WHOLE, Estimator, declared_segments
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import scored
from whydrift.tasks import Figure
from whydrift.tasks.estimable import Estimable

FEWEST_SAMPLED = 10
# The expectation is a little wrong in every region, which evens out only over the reference's own mix of cases.
# This is the variance left by a shift whose PSI is 1, as a share of one row's. It was measured on public data sets.
SHIFT_VARIANCE = 1e-4

Range = tuple[float, float]


def estimates(reference: Reference, day: Day) -> Iterator[tuple[tuple[str, str], Figure]]:
    """By segment, each metric as it will turn out, if the same inputs lead to the same outcomes as in the reference."""
    task, backtest, sample = reference.task_as(Estimable), reference[Backtest], day.scan.sample.rows
    if not backtest.misses or len(table := scored(task, sample)) < FEWEST_SAMPLED:
        return
    expectation = reference[Expectation]
    if any(map(day.scan.lacks, expectation.feature_names)):
        return
    estimator = Estimator(task, backtest.fitted, task.scores(table), expectation.of(reference, table))
    shifted = SHIFT_VARIANCE * _largest_shift(reference, day)
    share = day.scan.effective_share
    counts = {segment.name: segment.row_count * share * len(table) / len(sample) for segment in day.scan.segments}
    worth = min(day.scan.row_count * share / len(sample), 1)  # of a sampled row, which may be one of many copies
    for segment, rows in [(WHOLE, np.arange(len(table))), *declared_segments(reference, table)]:
        if segment not in backtest.misses or len(rows) < FEWEST_SAMPLED:
            continue
        figures, misses = estimator.estimated(rows), backtest.misses[segment]
        count = max(counts[segment], sampled := len(rows) * worth)
        for metric, value, unit in zip(task.metrics, figures.values, figures.units, strict=True):
            if metric in misses and np.isfinite(unit):
                miss = misses[metric]
                unsampled = backtest.estimate_variances[metric] * (1 / sampled - 1 / count)
                bounds = value + unit * miss.interval(
                    day.date.weekday(), count, unsampled + shifted * miss.sampling.variance
                )
                yield (segment, metric), Figure(*bounds.clip(*task.metrics[metric].limits).tolist())


def _largest_shift(reference: Reference, day: Day) -> float:
    """The highest PSI among the columns that the expectation reads."""
    before, after = reference.scan.columns, day.scan.columns
    names = reference[Expectation].feature_names + reference.monitor.prediction_columns
    return max(float(psi_parts(before[name].counts, after[name].counts).sum()) for name in names)


def usual_ranges(reference: Reference, day: Day) -> Iterator[tuple[tuple[str, str], Range]]:
    """Where each metric falls on 95% of the reference's days that are of this size and weekday."""
    whole = day.scan.segments[0]
    for metric, interval in reference[Backtest].values.items():
        bounds = interval.interval(
            day.date.weekday(), whole.totals.effective_count or whole.row_count * day.scan.effective_share
        )
        _, lower, upper = bounds.clip(*reference.task.metrics[metric].limits).tolist()
        yield (WHOLE, metric), (lower, upper)
