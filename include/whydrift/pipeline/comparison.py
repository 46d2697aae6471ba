"""One-off comparisons of two sets of rows, with no monitor file and no warehouse."""

from datetime import date
from functools import partial
from typing import Any

from whydrift.analyses.catalog import analyse
from whydrift.analyses.study import Day, Study
from whydrift.errors import WhydriftError
from whydrift.findings import Row
from whydrift.monitor import Monitor
from whydrift.pipeline.reading import columns_to_read, scan_feed
from whydrift.pipeline.stages import about_day, evidence_of
from whydrift.scan import Plan, Scan, day_sample_size, fit_reference
from whydrift.sources import infer_frame_columns, open_frame, spell_frame_columns
from whydrift.tasks import task_of
from whydrift.verdict import judge
from whydrift.warehouse.tables import metadata
from whydrift.warehouse.writing import complete_rows

UNDATED = date(2000, 1, 2)  # stands in for the day of rows that have none: a Sunday, when weekly analyses run


def study_of_frame(monitor: Monitor, reference: Any) -> Study:
    task = task_of(monitor)
    columns = spell_frame_columns(reference, columns_to_read(task, partial(infer_frame_columns, reference)))

    def scan(plan: Plan, size: int) -> Scan | None:
        return scan_feed(open_frame(monitor, columns, reference), task, plan, size).get(None)

    return Study(task, fit_reference(task, columns, scan))


def day_of_frame(study: Study, current: Any) -> Day:
    plan = study.reference.plan
    feed = open_frame(study.monitor, plan.columns, current)
    scan = scan_feed(feed, study.task, plan, day_sample_size(plan.columns)).get(None)
    if scan is None or not scan.row_count:
        raise WhydriftError("There are no current rows to compare. Pass at least one.")
    return Day(UNDATED, scan)


def compare_frames(monitor: Monitor, reference: Any, current: Any) -> dict[str, list[Row]]:
    """The rows that a night would publish, by table, without `model` and `day`."""
    study = study_of_frame(monitor, reference)
    day = day_of_frame(study, current)
    results = analyse(study, day)
    _, judged = judge(monitor, day.date, {day.date: evidence_of(study, day, results)}, {})
    tables = about_day(study, day, results).tables | judged
    return {name: complete_rows(metadata.tables[name], rows) for name, rows in tables.items()}
