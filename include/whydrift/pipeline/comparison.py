"""One-off comparisons of two sets of rows, with no monitor file and no warehouse."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import Any

import pyarrow.compute as pc

from whydrift.analyses.analysis import Day
from whydrift.analyses.profile import Profile
from whydrift.analyses.structure.importance import ends_week, examine_importance, rankings_needed
from whydrift.base.cores import serial_algebra
from whydrift.base.days import ALL_DAYS, DayRange
from whydrift.base.findings import Results, Row
from whydrift.base.rows import DAY
from whydrift.base.stored import from_bytes
from whydrift.diagnosis.timeline import Timeline
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.pipeline.catalog import analyse, components_needed, days_needed
from whydrift.pipeline.columns import check_reference
from whydrift.pipeline.scanning import columns_to_read, scan_feed
from whydrift.pipeline.stages import about_day, evidence_of
from whydrift.reference.fitted import Reference
from whydrift.reference.recent import Draw
from whydrift.scan import Plan, Scan, day_sample_size, fit_reference
from whydrift.sources import infer_frame_columns, open_frame, spell_frame_columns
from whydrift.tasks import task_of
from whydrift.verdict import Evidence
from whydrift.verdict.judging import Judgement, judge
from whydrift.verdict.state import State
from whydrift.warehouse.tables import metadata
from whydrift.warehouse.writing import complete_rows

UNDATED = date(2000, 1, 2)  # stands in for the day of rows that have none
_MOST_UNDATED = 0.05  # of the current rows: with more, their days would leave too many unjudged
_GRAVITY = {"no_data": 0, "ok": 1, "watch": 2}  # any page is graver


def reference_of_frame(monitor: Monitor, reference: Any) -> Reference:
    task = task_of(monitor)
    columns = spell_frame_columns(reference, columns_to_read(task, partial(infer_frame_columns, reference)))

    def scan(plan: Plan, size: int) -> Scan | None:
        return scan_feed(open_frame(monitor, plan.columns, reference), task, plan, size).get(None)

    fitted = fit_reference(task, columns, scan)
    check_reference(monitor, fitted)
    return Reference(task, fitted.plan, fitted.scan)


def day_of_frame(reference: Reference, current: Any) -> Day:
    plan = reference.plan
    feed = open_frame(reference.monitor, plan.columns, current)
    scan = scan_feed(feed, reference.task, plan, day_sample_size(plan.columns)).get(None)
    if scan is None or not scan.row_count:
        raise WhydriftError("There are no current rows to compare. Pass at least one.")
    return Day(UNDATED, scan)


@serial_algebra
def compare_frames(monitor: Monitor, before: Any, current: Any) -> dict[str, list[Row]]:
    """The rows that a night would publish, by table, without `model` and `day`.

    The figures are of all the current rows together. The verdict is the gravest that their nights would have given.
    """
    reference = reference_of_frame(monitor, before)
    whole = day_of_frame(reference, current)
    days = whole.scan.sample.rows[DAY]
    is_dated = days.null_count <= _MOST_UNDATED * len(days)
    whole = replace(whole, date=pc.max(days).as_py()) if is_dated else whole
    results = _analysed(reference, whole)
    has_days = is_dated and pc.min(days).as_py() < whole.date
    nights = judge_nights(reference, _by_day(reference, current)) if has_days else []
    if sum(night.verdict.action != "no_data" for night in nights) <= len(nights) / 2:  # too thin to judge one by one
        nights = judge_nights(reference, [(whole, results)])
    gravest = max(reversed(nights), key=lambda night: _GRAVITY.get(night.verdict.action, len(_GRAVITY)))
    tables = about_day(reference, whole, results).tables | _importance(reference, whole) | gravest.tables
    if len(nights) > 1 and gravest.verdict.action != "ok":
        opening = f"Of {len(nights)} days, judged night by night, the gravest is {gravest.verdict.day}."
        tables["verdicts"] = [row | {"summary": f"{opening} {row['summary']}"} for row in tables["verdicts"]]
    return {name: complete_rows(metadata.tables[name], rows) for name, rows in tables.items()}


def _analysed(reference: Reference, day: Day) -> Results:
    return analyse(reference.provide(components_needed(reference, day)), day)


def _by_day(reference: Reference, current: Any) -> Iterator[tuple[Day, Results]]:
    plan = reference.plan
    feed = open_frame(reference.monitor, plan.columns, current, ALL_DAYS)
    found = scan_feed(feed, reference.task, plan, day_sample_size(plan.columns), by_day=True)
    scans = {day: scan for day, scan in found.items() if day}
    for day in sorted(scans):
        window = DayRange.ending(day, days_needed(reference, day))
        each = Day(day, scans[day], {other: scans[other] for other in window if other < day and other in scans})
        yield each, _analysed(reference, each)


def judge_nights(reference: Reference, analysed: Iterable[tuple[Day, Results]]) -> list[Judgement]:
    history: dict[date, Evidence] = {}
    profiles: dict[date, Profile] = {}
    samples: dict[date, bytes] = {}
    timeline, nights = Timeline(reference, profiles, lambda day: from_bytes(Draw, samples[day])), list[Judgement]()
    for day, results in analysed:
        history[day.date] = evidence_of(reference, day, results)
        profiles[day.date], samples[day.date] = from_bytes(Profile, results.kept["profile"]), results.kept["rows"]
        nights.append(judge(reference.monitor, day.date, history, nights[-1].state if nights else State(), timeline))
    return nights


def _importance(reference: Reference, whole: Day) -> dict[str, list[Row]]:
    """A night leaves it to the end of the week, which a comparison cannot wait for."""
    if "loss" not in reference.task.abilities or ends_week(reference, whole.date):
        return {}
    day = replace(whole, date=whole.date + timedelta(reference.last_weekday - whole.date.weekday()))
    return examine_importance(reference.provide(rankings_needed(reference, day)), day).tables
