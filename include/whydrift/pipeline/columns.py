"""Columns that the monitor file names wrongly. Read as null, they would leave a model unjudged, or blame its log."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from whydrift.base.days import DayRange
from whydrift.base.rows import CATEGORICAL
from whydrift.errors import SettingsError
from whydrift.monitor import Monitor
from whydrift.monitor.section import suggestion
from whydrift.reference.fitted import Reference
from whydrift.scan import ReferenceScan, Scan
from whydrift.sources import open_log, read_table

HINTS = {
    "probability": "It must be a probability, from 0 to 1.",
    "binary": "Labels must be 1 or 0, true or false, or yes or no; for others, set `positive`.",
    "class": "Each label must be one of the classes under `prediction`.",
    "numeric": "If it holds categories, list it under `features.categorical`; vectors and texts have lists too.",
}
_NEARBY = timedelta(days=60)  # a column that the log has on any day this near is late or broken, and not misnamed


def check_reference(monitor: Monitor, reference: ReferenceScan | Reference) -> None:
    """Nothing can be judged against a reference without scores, nor against one whose labels cannot be read."""
    scan = reference.scan
    for name in monitor.prediction_columns:
        if scan.lacks(name):
            raise SettingsError(f"`prediction`: the reference has no column `{name}`. Correct its name.")
    unread = {problem.column: problem for problem in scan.problems if problem.kind == "unreadable"}
    empty = [name for name in monitor.prediction_columns if scan.columns[name].nulls == scan.row_count]
    empty += [name for name in unread if name == monitor.target and not scan.labelled_count]
    empty += [name for name in unread if name in monitor.feature_names and scan.columns[name].nulls == scan.row_count]
    for name in empty:
        kind = reference.plan.columns[name].kind
        is_output = name not in monitor.feature_names
        hint = "" if (kind == "numeric" and is_output) or name not in unread else f" {HINTS.get(kind, '')}"
        raise SettingsError(
            f"`{_key_of(monitor, name)}`: no value of `{name}` in the reference can be read.{hint} "
            "Check that it is the right column, and that `task` is right."
        )


def check_log(reference: Reference, scans: dict[date, Scan]) -> None:
    """A reference may lack a column that came later, and a day may have lost one. No right name is absent from both."""
    monitor, logged = reference.monitor, {day: scan for day, scan in scans.items() if scan.row_count}
    if not logged:
        return
    every = [reference.scan, *logged.values()]
    absent = {name for name in reference.plan.columns if all(scan.lacks(name) for scan in every)}
    if monitor.id and not any(scan.ids.distinct for scan in every):
        absent.add(monitor.id)
    if not absent:
        return
    nearby = DayRange(min(logged) - _NEARBY, max(logged) + _NEARBY)
    for piece in open_log(monitor, dict.fromkeys(absent, CATEGORICAL), nearby, monitor.source).pieces():
        if not (absent := absent - set(piece.table.column_names)):
            return
    name = min(absent)
    fix = suggestion(name, read_table(monitor.source, 1).column_names)
    raise SettingsError(f"`{_key_of(monitor, name)}`: {monitor.source} has no column `{name}`; {fix}")


def _key_of(monitor: Monitor, column: str) -> str:
    def names(value: Any) -> Iterator[Any]:
        if isinstance(value, dict | list | tuple):
            for each in value.values() if isinstance(value, dict) else value:
                yield from names(each)
        else:
            yield value

    keys = monitor.model_dump(exclude={"name", "task", "source", "reference", "owner", "tags", "mute", "columns"})
    return next((key for key, value in keys.items() if column in names(value)), "features")
