"""Stored references, and which one judges which day."""

from datetime import date

from sqlalchemy import Connection, select

from whydrift.base.days import DayRange
from whydrift.base.findings import Row
from whydrift.warehouse.database import Warehouse
from whydrift.warehouse.tables.state import baselines, reference_parts, reference_versions


def _read_part(connection: Connection, model: str, version: str, part: str) -> bytes | None:
    parts = reference_parts.c
    return connection.scalar(
        select(parts.payload).where(parts.model == model, parts.version == version, parts.part == part)
    )


def read_part(warehouse: Warehouse, model: str, version: str, part: str) -> bytes | None:
    with warehouse.reading() as connection:
        return _read_part(connection, model, version, part)


def keep_part(
    warehouse: Warehouse, model: str, version: str, part: str, payload: bytes, about: Row | None = None
) -> bytes:
    """Store a part unless another process got there first, and return the one that is stored.

    `about` describes the version, and comes with its first part.
    """
    with warehouse.writing(model) as connection:
        if stored := _read_part(connection, model, version, part):
            return stored
        connection.execute(reference_parts.insert().values(model=model, version=version, part=part, payload=payload))
        if about:
            connection.execute(reference_versions.insert().values(model=model, version=version, **about))
    return payload


def read_baselines(warehouse: Warehouse, model: str) -> dict[date, DayRange]:
    """The reference days of each rebaseline, by the first day that it judges."""
    with warehouse.reading() as connection:
        rows = connection.execute(select(baselines).where(baselines.c.model == model).order_by(baselines.c.day))
        return {row.day: DayRange(row.first_day, row.last_day) for row in rows}
