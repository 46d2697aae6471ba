"""Publish days, and judge them with the days around them."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date

from sqlalchemy import Connection, select

from whydrift.base.days import DayRange
from whydrift.base.findings import Results
from whydrift.base.stored import from_bytes
from whydrift.monitor import Monitor
from whydrift.verdict import LOOK_BACK_DAYS, Evidence, Verdict, incidents_of, judge
from whydrift.warehouse.tables.state import days
from whydrift.warehouse.tables.verdicts import incidents, verdicts
from whydrift.warehouse.writing import replace_days

logger = logging.getLogger(__name__)


def publish_days(connection: Connection, monitor: Monitor, results: Mapping[date, Results]) -> None:
    """Replace the days, then judge them and every later day afresh, so that their order is of no account."""
    had_rows = select(days.c.day).where(days.c.model == monitor.name, days.c.day.in_(results), days.c.row_count > 0)
    tables = {day: result.tables for day, result in results.items()}
    for day in connection.scalars(had_rows).all():
        if not tables[day]["days"][0]["row_count"]:
            logger.warning("%s: the source has no rows for %s any more, so its results are kept.", monitor.name, day)
            del tables[day]
    replace_days(connection, monitor.name, "analyses", tables)
    _judge_from(connection, monitor, min(results))


def _judge_from(connection: Connection, monitor: Monitor, first: date) -> None:
    recent = select(days.c.day, days.c.evidence).where(
        days.c.model == monitor.name, days.c.day >= DayRange.ending(first, LOOK_BACK_DAYS).start
    )
    history = {
        day: from_bytes(Evidence, text.encode()) for day, text in connection.execute(recent.order_by(days.c.day))
    }
    earlier = select(verdicts).where(verdicts.c.model == monitor.name, verdicts.c.day < first)
    rows = connection.execute(earlier.order_by(verdicts.c.day.desc()).limit(LOOK_BACK_DAYS)).all()
    past = {row.day: Verdict(**row._asdict()) for row in rows}
    redo_from = (rows[0].incident_day if rows else None) or first
    judged = {}
    for day in history:
        if day >= first:
            past[day], judged[day] = judge(monitor, day, history, past)
    replace_days(connection, monitor.name, "verdict", judged)

    connection.execute(incidents.delete().where(incidents.c.model == monitor.name, incidents.c.day >= redo_from))
    if found := incidents_of(read_verdicts(connection, monitor.name, DayRange(redo_from, date.max))):
        connection.execute(incidents.insert(), [asdict(incident) for incident in found if incident.day >= redo_from])


def read_verdicts(connection: Connection, model: str, within: DayRange) -> list[Verdict]:
    query = select(verdicts).where(verdicts.c.model == model, verdicts.c.day.between(within.start, within.end))
    return [Verdict(**row._asdict()) for row in connection.execute(query.order_by(verdicts.c.day))]


def read_fingerprints(connection: Connection, model: str, within: DayRange) -> dict[date, str]:
    """The digest of each published day's labels, as they were when it was analysed."""
    query = select(days.c.day, days.c.label_fingerprint).where(
        days.c.model == model, days.c.day.between(within.start, within.end)
    )
    return {row.day: row.label_fingerprint for row in connection.execute(query)}
