"""Read the verdicts of some days."""

from datetime import date

from sqlalchemy import Connection, select

from whydrift.base.days import DayRange
from whydrift.verdict import Verdict
from whydrift.warehouse.tables.verdicts import verdict_states, verdicts


def read_verdicts(connection: Connection, model: str, within: DayRange) -> list[Verdict]:
    query = select(verdicts).where(verdicts.c.model == model, verdicts.c.day.between(within.start, within.end))
    return [Verdict(**row._asdict()) for row in connection.execute(query.order_by(verdicts.c.day))]


def read_states(connection: Connection, model: str, within: DayRange) -> dict[date, bytes]:
    """What each day's verdict handed to the next."""
    states = verdict_states.c
    query = select(states.day, states.state).where(states.model == model, states.day.between(within.start, within.end))
    return {day: text.encode() for day, text in connection.execute(query)}
