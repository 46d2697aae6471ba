"""The stored profiles and samples of recent days, as the timeline that a verdict looks back over."""

from dataclasses import replace
from datetime import date
from functools import lru_cache

import pyarrow as pa
from sqlalchemy import Connection

from whydrift.analyses.profile import Profile, Profiler
from whydrift.base.days import DayRange
from whydrift.base.stored import from_bytes, to_bytes
from whydrift.diagnosis.timeline import RECENT_DAYS, Timeline
from whydrift.reference.fitted import Reference
from whydrift.reference.recent import Draw
from whydrift.warehouse.recent import keep_recent, read_recent


def read_timeline(connection: Connection, reference: Reference, span: DayRange) -> Timeline:
    """For the verdicts of these days. Days that another reference measured are measured again from their samples."""
    model, profiler = reference.monitor.name, reference[Profiler]

    @lru_cache(RECENT_DAYS)
    def load(day: date) -> Draw:
        draw = from_bytes(Draw, read_recent(connection, model, "rows", DayRange(day, day))[day])
        labelled = None if draw.labelled is None else _in_todays_columns(reference, draw.labelled)
        return replace(draw, rows=_in_todays_columns(reference, draw.rows), labelled=labelled)

    stored = read_recent(
        connection, model, "profile", DayRange(DayRange.ending(span.start, RECENT_DAYS).start, span.end)
    )
    profiles = {day: from_bytes(Profile, payload) for day, payload in stored.items()}
    for day in [day for day, profile in profiles.items() if profile.profiler != profiler.digest]:
        try:
            profiles[day] = profiler.measure(reference, load(day).scan(reference.plan))
            keep_recent(connection, model, {day: {"profile": to_bytes(profiles[day])}})
        except _OtherColumns:
            del profiles[day]
    return Timeline(reference, profiles, load)


class _OtherColumns(Exception):
    """A sample from before an edit of the features, the prediction or the target."""


def _in_todays_columns(reference: Reference, rows: pa.Table) -> pa.Table:
    """A context or segment column that was added later is null."""
    monitor, schema = reference.monitor, reference.scan.sample.rows.schema
    optional = {*monitor.context, *(name for grouping in monitor.groupings for name in grouping)}
    types = dict(zip(rows.column_names, rows.schema.types, strict=True))
    same = {field.name for field in schema if types.get(field.name) == field.type}
    if not set(schema.names) - same <= optional - set(monitor.feature_names):
        raise _OtherColumns

    def blank(kind: pa.DataType) -> pa.Array:
        return pa.repeat(float("nan"), len(rows)) if pa.types.is_floating(kind) else pa.nulls(len(rows), kind)

    return pa.table({field.name: rows[field.name] if field.name in same else blank(field.type) for field in schema})
