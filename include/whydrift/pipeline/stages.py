"""Pull, analyse, publish."""

from collections.abc import Collection, Iterable
from datetime import date

from whydrift.analyses.analysis import Day
from whydrift.base.days import DayRange
from whydrift.base.findings import Results
from whydrift.base.rows import fingerprint
from whydrift.base.stored import to_bytes
from whydrift.feed import FeedBaseline, Intake
from whydrift.pipeline.catalog import days_needed
from whydrift.pipeline.columns import check_log
from whydrift.pipeline.importance import supplied_importance
from whydrift.pipeline.provenance import Provenance
from whydrift.pipeline.publishing import write_days
from whydrift.pipeline.references import References
from whydrift.pipeline.scanning import scan_days
from whydrift.reference.fitted import Reference
from whydrift.scan import day_sample_size
from whydrift.verdict import Evidence


def _window(reference: Reference, day: date) -> DayRange:
    return DayRange.ending(day, days_needed(reference, day))


def pull(reference: Reference, days: Collection[date]) -> list[Day]:
    """Scan the days, and the earlier ones that their analyses need, in one pass."""
    windows, plan = {day: _window(reference, day) for day in days}, reference.plan
    span = DayRange(min(window.start for window in windows.values()), max(days))
    scans = scan_days(reference.task, plan, day_sample_size(plan.columns), span)
    check_log(reference, scans)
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
        tuple(results.tables.get("suspect_segments", ())),
        results.headline,
    )


def publish(
    references: References, reference: Reference, analysed: Iterable[tuple[Day, Results]], replacing: bool = False
) -> None:
    whole = {day.date: completed(reference, day, results) for day, results in analysed}
    write_days(references, whole, replacing)


def completed(reference: Reference, day: Day, results: Results) -> Results:
    return about_day(reference, day, Results.join([results, supplied_importance(reference, day.date)]))


def about_day(reference: Reference, day: Day, results: Results) -> Results:
    """The results, with the rows that describe the day itself."""
    scan, is_of_log = day.scan, not reference.monitor.reference.source
    about = {
        "task": reference.monitor.task,
        "metric": reference.monitor.leading_metric,
        "reference_version": reference.version,
        "row_count": scan.row_count,
        "labelled_count": scan.labelled_count,
        "labelled_share": scan.labelled_count / scan.row_count if scan.row_count else None,
        "pooled_days": reference.pooled_days,
        "label_fingerprint": fingerprint(sum(each.label_digest for each in (scan, *day.earlier.values()))),
        "evidence": to_bytes(evidence_of(reference, day, results)).decode(),
        "intake": to_bytes(Intake.of(scan, FeedBaseline.of(reference.scan, is_of_log))).decode(),
        "provenance": to_bytes(Provenance.of(reference, day, days_needed(reference, day.date))).decode(),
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
    if results.scores_in_doubt:  # an estimate believes the scores
        for row in results.tables.get("performance", ()):
            row |= dict.fromkeys(("estimate", "estimate_lower", "estimate_upper"))
    return Results.join([Results({"days": [about], "data_problems": problems}), results])
