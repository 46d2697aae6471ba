"""Pull, analyse, publish."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date

from whydrift.analyses.catalog import days_needed
from whydrift.analyses.study import Day, Study
from whydrift.days import DayRange
from whydrift.findings import Results
from whydrift.monitor import Monitor
from whydrift.pipeline.importance import supplied_importance
from whydrift.pipeline.reading import label_fingerprints, scan_days
from whydrift.pipeline.references import References
from whydrift.rows import fingerprint
from whydrift.scan import day_sample_size
from whydrift.stored import to_bytes
from whydrift.verdict import Evidence
from whydrift.warehouse import Warehouse
from whydrift.warehouse.history import publish_days, read_fingerprints


def _window(study: Study, day: date) -> DayRange:
    return DayRange.ending(day, days_needed(study, day))


def pull(study: Study, days: Collection[date]) -> list[Day]:
    """Scan the days, and the earlier ones that their analyses need, in one pass."""
    windows, plan = {day: _window(study, day) for day in days}, study.reference.plan
    span = DayRange(min(window.start for window in windows.values()), max(days))
    scans = scan_days(study.task, plan, day_sample_size(plan.columns), span)
    return [
        Day(day, scans[day], {other: scans[other] for other in window if other < day and scans[other].row_count})
        for day, window in windows.items()
    ]


def evidence_of(study: Study, day: Day, results: Results) -> Evidence:
    rows = day.scan.row_count
    return Evidence(
        study.version,
        rows,
        study.pooled_days,
        results.judged and rows > 0,
        results.labelled,
        tuple(results.findings),
        tuple(results.movements),
        tuple(results.notes) if rows else ("The source has no rows for this day. Check the job that writes the log.",),
    )


def publish(warehouse: Warehouse, study: Study, analysed: Iterable[tuple[Day, Results]]) -> None:
    """Replace the days and their verdicts, all or none."""
    write_days(warehouse, study.monitor, {day.date: completed(study, day, results) for day, results in analysed})


def completed(study: Study, day: Day, results: Results) -> Results:
    return about_day(study, day, Results.join([results, supplied_importance(study, day.date)]))


def write_days(warehouse: Warehouse, monitor: Monitor, days: Mapping[date, Results]) -> None:
    with warehouse.writing(monitor.name) as connection:
        publish_days(connection, monitor, days)


def about_day(study: Study, day: Day, results: Results) -> Results:
    """The results, with the rows that describe the day itself."""
    scan = day.scan
    about = {
        "task": study.monitor.task,
        "reference_version": study.version,
        "row_count": scan.row_count,
        "labelled_count": scan.labelled_count,
        "labelled_share": scan.labelled_count / scan.row_count if scan.row_count else None,
        "pooled_days": study.pooled_days,
        "label_fingerprint": fingerprint(sum(each.label_digest for each in (scan, *day.earlier.values()))),
        "evidence": to_bytes(evidence_of(study, day, results)).decode(),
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
    windows = {day: _window(references.study_on(day), day) for day in stored if day < before}
    if not windows:
        return []
    span = DayRange(min(window.start for window in windows.values()), max(windows))
    now = label_fingerprints(monitor, references.study_on(before).reference.plan.columns[monitor.target], span)
    return [
        day
        for day, window in sorted(windows.items())
        if day in now and stored[day] != fingerprint(sum(int(now.get(other, "0"), 16) for other in window))
    ]
