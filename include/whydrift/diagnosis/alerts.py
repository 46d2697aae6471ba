"""A team's own rules, on a metric or a PSI."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whydrift.analyses.alerts import MOSTLY_LABELLED, arrived, psi_by_segment
from whydrift.analyses.analysis import Day
from whydrift.analyses.drift import drift_of
from whydrift.analyses.performance import Performance, ReferencePerformance, measure_segments
from whydrift.base.findings import Finding, Results, Suspect
from whydrift.base.phrases import figure, listed
from whydrift.monitor.judging import Alert
from whydrift.reference.fitted import FEWEST_ROWS, Component, Reference
from whydrift.scan import Scan
from whydrift.scan.segments import SegmentTally
from whydrift.tasks import Metric

BY_CHANCE = 0.01  # a PSI that sampling alone gives more often than this breaks no rule


@dataclass(frozen=True)
class _Reading:
    """What a rule looks at, in one segment."""

    segment: SegmentTally
    value: float | None
    is_firm: bool = True  # False where so few rows or labels could put it past the limit by chance
    reason: str | None = None
    usual: float | None = None


def alerts_need(reference: Reference, day: Day) -> list[type[Component]]:
    return [ReferencePerformance] if reference.monitor.alerts else []


def check_alerts(reference: Reference, day: Day) -> Results:
    """Thin days are pooled. A clustering's metrics come from `examine_clusters`, which calls `metric_alerts`."""
    if not reference.monitor.alerts:
        return Results()
    scans = day.last(reference.pooled_days)
    scan, results = day.pooled(reference.pooled_days), []
    for alert in reference.monitor.alerts:
        for column in alert.psi_columns(reference.monitor.stored_features, reference.monitor.prediction_columns):
            readings = list(_psi_readings(reference, scan, alert, column))
            results.append(_judged(alert, f"the PSI of {column}", readings, column=column))
    if "metrics" in reference.task.abilities:
        results.append(metric_alerts(reference, scan, measure_segments(reference, scan), len(scans)))
    return Results.join(results)


def metric_alerts(reference: Reference, scan: Scan, records: Sequence[Performance], days: int = 1) -> Results:
    is_complete, results = arrived(reference, scan) >= MOSTLY_LABELLED, []
    for alert in reference.monitor.alerts:
        if metric := reference.task.metrics.get(alert.metric or ""):
            readings = [
                _metric_reading(alert, record.in_full(days), is_complete)
                for record in records
                if record.metric is metric
                and record.row_count >= FEWEST_ROWS
                and alert.covers(record.segment.conditions, record.segment.name)
            ]
            results.append(_judged(alert, metric.words, readings, metric))
    return Results.join(results)


def _metric_reading(alert: Alert, record: Performance, is_complete: bool) -> _Reading:
    """While labels are still to come, the whole interval must be past the limit. A total can only grow."""
    found, metric = record.figure, record.metric
    is_firm = is_complete or not metric.needs_labels
    is_firm |= all(map(alert.is_broken_by, (found.lower, found.upper)))
    is_firm |= metric.is_total and alert.below is None
    return _Reading(record.segment, found.value, is_firm, found.reason, record.reference_value)


def _psi_readings(reference: Reference, scan: Scan, alert: Alert, column: str) -> Iterator[_Reading]:
    if not alert.segment:
        drift = drift_of(reference, scan, column)
        yield _Reading(scan.segments[0], drift.psi, (drift.p_value or 0) < BY_CHANCE, drift.reason)
        return
    for segment, psi in psi_by_segment(reference, scan, column, alert.segment_columns):
        if alert.covers(segment.conditions, segment.name):
            yield _Reading(segment, psi.value, psi.p_value < BY_CHANCE)


def _judged(
    alert: Alert, words: str, readings: list[_Reading], metric: Metric | None = None, column: str | None = None
) -> Results:
    written, from_labels = metric.format if metric else figure, bool(metric and metric.needs_labels)
    limits = [
        f"{side} {written(limit)}"
        for side, limit in (("below", alert.below), ("above", alert.above))
        if limit is not None
    ]
    rule = f"{words} {' or '.join(limits)}" + (f" by {alert.segment}" if alert.segment else "")
    if not any(each.value is not None for each in readings):
        text = f"Your alert on {rule} was not checked: {readings[0].reason if readings else 'too few rows count'}."
        return (
            Results(findings=[Finding("unchecked_rule", "none", "never", text)]) if readings else Results(notes=[text])
        )
    broken = [each for each in readings if each.is_firm and alert.is_broken_by(each.value)]
    if not broken:
        return Results()
    broken.sort(key=lambda each: -alert.excess(each.value or 0))
    figures = [
        written(each.value or 0)
        + (f" where {each.segment.name}" if each.segment.conditions else "")
        + (f" (in the reference {written(each.usual)})" if each.usual is not None else "")
        for each in broken
    ]
    clause = f"{words} is {listed(figures, most=4)}"
    named = [*filter(None, [column]), *(name for name, _ in broken[0].segment.conditions)]
    suspects = tuple(Suspect(name, clause) for name in dict.fromkeys(named))
    summary = f"Your alert on {rule} has fired: {clause}."
    return Results(
        findings=[Finding("rule", "unexplained", "lasting", summary, suspects, from_labels, alert.days, rule)]
    )
