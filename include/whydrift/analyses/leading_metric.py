"""The metric that a team names: its figure over the last few days, and how far that is from the usual one."""

from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import ClassVar

import numpy as np

from whydrift.analyses.alerts import MOSTLY_LABELLED, arrived
from whydrift.analyses.analysis import Day
from whydrift.reference.baseline import Baseline, Periods
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Component, Reference
from whydrift.scan import Scan
from whydrift.scan.segments import WHOLE_RESOLUTION
from whydrift.tasks import Figure, Metric, Totals

WINDOWS = (1, 3, 7)  # runs of pooled days: money comes in lumps, so one day seldom shows even a doubling
OWN_VARIANCE = 0.25  # its part in the test's: one huge amount can then give a z-score of 2 at most
LEAST_CHANGE = 0.1  # of the way from the usual figure to a perfect one, or to zero


@dataclass(frozen=True)
class MetricBaselines:
    """The level is the exact tally's. Only the variation between days comes from the sample."""

    name: ClassVar[str] = "metric_baselines/1"
    by_metric: dict[str, Baseline]

    @classmethod
    def fit(cls, reference: Reference) -> "MetricBaselines":
        task, rows = reference.task, reference.scan.sample.labelled_rows
        periods, baselines = Periods.of(days_of(rows), reference.pooled_days), {}
        by_period = [task.measure(task.tally(rows.take(own), task.fitted, WHOLE_RESOLUTION)) for own in periods]
        totals = reference.scan.segments[0].totals
        sampled = task.measure(task.tally(rows, task.fitted, WHOLE_RESOLUTION))
        for name, whole in task.measure(totals).items():
            if whole.value is None or not np.isfinite(whole.variance):
                continue
            values = np.array([each[name].value for each in by_period], float)
            # From the whole, since a period that missed the large values also shows too little variance.
            sampling = np.fmax(whole.variance, sampled[name].variance) * len(rows) / periods.sizes
            seen = np.isfinite(values)
            # A few sampled frauds would give a weekday a level that its exact figures never had.
            weekday_error = np.sqrt(7 * sampled[name].variance)
            is_rough = sampled[name].variance > 2 * whole.variance and weekday_error > LEAST_CHANGE * abs(whole.value)
            weekdays = None if periods.weekdays is None or is_rough else periods.weekdays[seen]
            baselines[name] = Baseline.fit(values[seen], sampling[seen], weekdays, whole.value, whole.variance)
        return cls(baselines)


def days_for_metric(reference: Reference, day: date) -> int:
    return max(WINDOWS[-1], reference.pooled_days) if reference.monitor.leading_metric else 1


def metric_needs(reference: Reference, day: Day) -> list[type[Component]]:
    return [MetricBaselines] if reference.monitor.leading_metric else []


@dataclass(frozen=True)
class Window:
    """The metric on the last few days. Figures are per row, also for a total."""

    metric: Metric
    days: int
    totals: Totals
    figure: Figure
    usual: float | None
    z_score: float = 0.0
    harm: float = 0.0

    @classmethod
    def of(cls, reference: Reference, day: Day, metric: Metric, days: int) -> "Window":
        scans: dict[date, Scan] = {each: scan for each, scan in day.earlier.items() if (day.date - each).days < days}
        scans[day.date] = day.scan
        # The first labels are often of one kind. A total can only grow, so its missing rows count as nothing.
        shares = {each: arrived(reference, scan) for each, scan in scans.items()}
        kept = [
            each
            for each in sorted(scans)
            if metric.is_total or not metric.needs_labels or shares[each] >= MOSTLY_LABELLED
        ]
        totals = reduce(Totals.merge, (scans[each].segments[0].totals for each in kept), Totals())
        figure, baseline = (
            reference.task.measure(totals)[metric.name],
            reference[MetricBaselines].by_metric.get(metric.name),
        )
        if figure.value is None or not baseline or not totals.count:
            return cls(metric, len(kept), totals, figure, None)
        sizes = [scans[each].segments[0].totals.count for each in kept]
        usual = float(np.average(baseline.centres[[each.weekday() for each in kept]], weights=sizes))
        share = float(np.average([shares[each] for each in kept], weights=[scans[each].row_count for each in kept]))
        value = figure.value * share if metric.is_total else figure.value
        harms = {"higher": usual - value, "lower": value - usual, "zero": abs(value) - abs(usual)}
        harm = harms[metric.better] if metric.better else abs(value - usual)
        whole = reference.scan.segments[0].totals
        expected = metric.measure(whole).variance * whole.weight / totals.weight
        # One huge amount raises the window's own variance with its mean, and so is no evidence alone. The more thinly
        # the window was sampled than the reference, the less the reference's variance says of it.
        thinning = (totals.squares.weight / totals.weight) / (whole.squares.weight / whole.weight)
        own = max(OWN_VARIANCE, 1 - 1 / thinning)
        sampling = float(np.nanmax([expected, (1 - own) * expected + own * figure.variance]))
        z_score = baseline.z_score(baseline.centres[0] + max(harm, 0), sampling, 0)
        return cls(metric, len(kept), totals, figure, usual, z_score, harm)
