"""What is kept of each recent day for the verdicts of later ones. It holds rows, so it lies with the references."""

from collections.abc import Mapping
from datetime import date

from sqlalchemy import ColumnElement, Connection, select

from whydrift.base.days import DayRange
from whydrift.warehouse.tables.state import reference_parts

RECENT = "recent"  # their version. A part is named for its kind and its day, such as rows/2024-01-31
_KINDS = ("profile", "rows")


def _within(model: str, kind: str, days: DayRange) -> ColumnElement[bool]:
    parts = reference_parts.c
    names = parts.part.between(f"{kind}/{days.start}", f"{kind}/{days.end}")
    return (parts.model == model) & (parts.version == RECENT) & names


def read_recent(connection: Connection, model: str, kind: str, days: DayRange) -> dict[date, bytes]:
    query = select(reference_parts.c.part, reference_parts.c.payload).where(_within(model, kind, days))
    return {date.fromisoformat(part[-10:]): payload for part, payload in connection.execute(query)}


def keep_recent(connection: Connection, model: str, days: Mapping[date, Mapping[str, bytes]]) -> None:
    for day, parts in days.items():
        for kind, payload in parts.items():
            connection.execute(reference_parts.delete().where(_within(model, kind, DayRange(day, day))))
            row = {"model": model, "version": RECENT, "part": f"{kind}/{day}", "payload": payload}
            connection.execute(reference_parts.insert(), row)


def drop_recent(connection: Connection, model: str, days: DayRange) -> None:
    for kind in _KINDS:
        connection.execute(reference_parts.delete().where(_within(model, kind, days)))
