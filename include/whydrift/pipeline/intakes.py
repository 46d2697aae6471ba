"""The stored counts from which the feed is checked."""

from collections.abc import Mapping
from datetime import date

from sqlalchemy import ColumnElement, Connection, func, select, true

from whydrift.base.findings import Row
from whydrift.base.stored import from_bytes
from whydrift.feed import FeedCheck, Intake, check_feed
from whydrift.feed.labels import has_labels
from whydrift.monitor import Monitor
from whydrift.warehouse.tables.state import days, label_delays
from whydrift.warehouse.writing import replace_rows


def feed_checks(connection: Connection, monitor: Monitor, first: date) -> dict[date, FeedCheck]:
    """For each published day from `first` on."""
    delays = connection.execute(select(label_delays).where(label_delays.c.model == monitor.name))
    known = {row.day: row.delay_days for row in delays}
    return check_feed(monitor, _read_intakes(connection, monitor.name, true()), known, first)


def note_label_delays(connection: Connection, model: str, rows: Mapping[date, Row], night: date) -> None:
    """Before these rows of `days` replace the stored ones: which of the days got their labels only on this night."""
    night = max(night, connection.scalar(select(func.max(days.c.day)).where(days.c.model == model)) or night)
    came = [
        day
        for day, before in _read_intakes(connection, model, days.c.day.in_(rows)).items()
        if before.rows and not has_labels(before) and has_labels(from_bytes(Intake, rows[day]["intake"].encode()))
    ]
    if came:
        replace_rows(connection, label_delays, model, {day: [{"delay_days": (night - day).days}] for day in came})


def _read_intakes(connection: Connection, model: str, which: ColumnElement[bool]) -> dict[date, Intake]:
    query = select(days.c.day, days.c.row_count, days.c.labelled_count, days.c.intake)
    return {
        day: from_bytes(Intake, text.encode()) if text else Intake(rows, labelled)
        for day, rows, labelled, text in connection.execute(query.where(days.c.model == model, which))
    }
