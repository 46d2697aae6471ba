"""Pull, analyse, publish."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date

from whydrift.analyses.analysis import Day
from whydrift.base.days import DayRange
from whydrift.base.findings import Results
from whydrift.base.rows import fingerprint
from whydrift.base.stored import to_bytes
from whydrift.monitor import Monitor
from whydrift.pipeline.catalog import days_needed
from whydrift.pipeline.importance import supplied_importance
from whydrift.pipeline.references import References
from whydrift.pipeline.scanning import label_fingerprints, scan_days
from whydrift.reference.fitted import Reference
from whydrift.scan import day_sample_size
from whydrift.verdict import Evidence
from whydrift.warehouse import Warehouse
from whydrift.warehouse.history import publish_days, read_fingerprints


def _window(reference: Reference, day: date) -> DayRange:
    return DayRange.ending(day, days_needed(reference, day))


def pull(reference: Reference, days: Collection[date]) -> list[Day]:
    """Scan the days, and the earlier ones that their analyses need, in one pass."""
    windows, plan = {day: _window(reference, day) for day in days}, reference.plan
    span = DayRange(min(window.start for window in windows.values()), max(days))
    scans = scan_days(reference.task, plan, day_sample_size(plan.columns), span)
    return [
        Day(day, scans[day], {other: scans[other] for other in window if other < day and scans[other].row_count})
        for day, window in windows.items()
    ]


def evidence_of(reference: Reference, day: Day, results: Results) -> Evidence:
    rows = day.scan.row_count
    return Evidence(
        reference.version,
        rows,
        reference.pooled_days,
        results.judged and rows > 0,
        results.labelled,
        tuple(results.findings),
        tuple(results.movements),
        tuple(results.notes) if rows else ("The source has no rows for this day. Check the job that writes the log.",),
    )


def publish(warehouse: Warehouse, reference: Reference, analysed: Iterable[tuple[Day, Results]]) -> None:
    """Replace the days and their verdicts, all or none."""
    write_days(
        warehouse, reference.monitor, {day.date: completed(reference, day, results) for day, results in analysed}
    )


def completed(reference: Reference, day: Day, results: Results) -> Results:
    return about_day(reference, day, Results.join([results, supplied_importance(reference, day.date)]))


def write_days(warehouse: Warehouse, monitor: Monitor, days: Mapping[date, Results]) -> None:
    with warehouse.writing(monitor.name) as connection:
        publish_days(connection, monitor, days)


def about_day(reference: Reference, day: Day, results: Results) -> Results:
    """The results, with the rows that describe the day itself."""
    scan = day.scan
    about = {
        "task": reference.monitor.task,
        "reference_version": reference.version,
        "row_count": scan.row_count,
        "labelled_count": scan.labelled_count,
        "labelled_share": scan.labelled_count / scan.row_count if scan.row_count else None,
        "pooled_days": reference.pooled_days,
        "label_fingerprint": fingerprint(sum(each.label_digest for each in (scan, *day.earlier.values()))),
        "evidence": to_bytes(evidence_of(reference, day, results)).decode(),
    }
    problems = [
        {
            "column_name": p.column,
            "kind": p.kind,
            "row_count": p.count,
            "out_of": p.out_of or scan.row_count,
            "example": p.example,
        }
        for p in scan.problems
        if p.count
    ]
    return Results.join([Results({"days": [about], "data_problems": problems}), results])


def relabelled_days(references: References, before: date) -> list[date]:
    """The published days, within `wait_days` before this one, whose labels are no longer what they were."""
    monitor = references.monitor
    if not monitor.target:
        return []
    with references.warehouse.reading() as connection:
        stored = read_fingerprints(connection, monitor.name, DayRange.ending(before, monitor.labels.wait_days + 1))
    windows = {day: _window(references.reference_on(day), day) for day in stored if day < before}
    if not windows:
        return []
    span = DayRange(min(window.start for window in windows.values()), max(windows))
    now = label_fingerprints(monitor, references.reference_on(before).plan.columns[monitor.target], span)
    return [
        day
        for day, window in sorted(windows.items())
        if day in now and stored[day] != fingerprint(sum(int(now.get(other, "0"), 16) for other in window))
    ]
