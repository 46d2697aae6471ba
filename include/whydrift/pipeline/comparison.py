"""One-off comparisons of two sets of rows, with no monitor file and no warehouse."""

from datetime import date
from functools import partial
from typing import Any

from whydrift.analyses.analysis import Day
from whydrift.analyses.profile import Profile
from whydrift.base.findings import Row
from whydrift.base.stored import from_bytes
from whydrift.diagnosis.timeline import Timeline
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.pipeline.catalog import analyse, components_needed
from whydrift.pipeline.columns import check_reference
from whydrift.pipeline.scanning import columns_to_read, scan_feed
from whydrift.pipeline.stages import about_day, evidence_of
from whydrift.reference.fitted import Reference
from whydrift.reference.recent import Draw
from whydrift.scan import Plan, Scan, day_sample_size, fit_reference
from whydrift.sources import infer_frame_columns, open_frame, spell_frame_columns
from whydrift.tasks import task_of
from whydrift.verdict.judging import judge
from whydrift.verdict.state import State
from whydrift.warehouse.tables import metadata
from whydrift.warehouse.writing import complete_rows

UNDATED = date(2000, 1, 2)  # stands in for the day of rows that have none: a Sunday, when weekly analyses run


def reference_of_frame(monitor: Monitor, reference: Any) -> Reference:
    task = task_of(monitor)
    columns = spell_frame_columns(reference, columns_to_read(task, partial(infer_frame_columns, reference)))

    def scan(plan: Plan, size: int) -> Scan | None:
        return scan_feed(open_frame(monitor, columns, reference), task, plan, size).get(None)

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


def compare_frames(monitor: Monitor, before: Any, current: Any) -> dict[str, list[Row]]:
    """The rows that a night would publish, by table, without `model` and `day`."""
    reference = reference_of_frame(monitor, before)
    day = day_of_frame(reference, current)
    results = analyse(reference.provide(components_needed(reference, day)), day)
    profile, draw = from_bytes(Profile, results.kept["profile"]), from_bytes(Draw, results.kept["rows"])
    timeline = Timeline(reference, {day.date: profile}, lambda _: draw)
    judged = judge(monitor, day.date, {day.date: evidence_of(reference, day, results)}, State(), timeline).tables
    tables = about_day(reference, day, results).tables | judged
    return {name: complete_rows(metadata.tables[name], rows) for name, rows in tables.items()}
