"""Stored references, and which one judges which day."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, select

from whydrift.base.days import DayRange
from whydrift.base.findings import Row
from whydrift.warehouse.database import Warehouse
from whydrift.warehouse.tables.state import baselines, reference_parts, reference_versions


def _of(table: Table, model: str, version: str) -> ColumnElement[bool]:
    return (table.c.model == model) & (table.c.version == version)


def _read_part(connection: Connection, model: str, version: str, part: str) -> bytes | None:
    parts = reference_parts.c
    return connection.scalar(select(parts.payload).where(_of(reference_parts, model, version), parts.part == part))


def read_part(warehouse: Warehouse, model: str, version: str, part: str) -> bytes | None:
    with warehouse.reading() as connection:
        return _read_part(connection, model, version, part)


def keep_version(
    warehouse: Warehouse, model: str, version: str, part: str, payload: bytes, about: Row, again: bool
) -> bytes:
    """Store a version's first part, and return the one that is stored: another process may have got there first.

    With `again`, the part takes the place of all that the version held.
    """
    with warehouse.writing(model) as connection:
        if not again and (stored := _read_part(connection, model, version, part)):
            return stored
        connection.execute(reference_parts.delete().where(_of(reference_parts, model, version)))
        connection.execute(reference_parts.insert().values(model=model, version=version, part=part, payload=payload))
        update = reference_versions.update().where(_of(reference_versions, model, version)).values(about)
        if not connection.execute(update).rowcount:
            connection.execute(reference_versions.insert().values(model=model, version=version, **about))
    return payload


def keep_part(
    warehouse: Warehouse, model: str, version: str, part: str, payload: bytes, counts: tuple[int, int]
) -> bytes:
    """Store a part unless another process got there first, and return the one to use.

    It was fitted on `counts` of rows and labels, and is not stored if the version has since been fitted on others.
    """
    versions = reference_versions.c
    query = select(versions.row_count, versions.labelled_count).where(_of(reference_versions, model, version))
    with warehouse.writing(model) as connection:
        if tuple(connection.execute(query).one()) not in (counts, (counts[0], None)):
            return payload
        if stored := _read_part(connection, model, version, part):
            return stored
        connection.execute(reference_parts.insert().values(model=model, version=version, part=part, payload=payload))
    return payload


def read_versions(warehouse: Warehouse, model: str, days: DayRange | None) -> Sequence[Any]:
    """The rows of `reference_versions` that are of these days, or of none."""
    versions, first, last = reference_versions.c, days and days.start, days and days.end
    query = select(reference_versions).where(versions.model == model, versions.first_day == first)
    with warehouse.reading() as connection:
        return connection.execute(query.where(versions.last_day == last)).all()


def read_successor(warehouse: Warehouse, model: str, version: str) -> str | None:
    with warehouse.reading() as connection:
        return connection.scalar(select(reference_versions.c.successor).where(_of(reference_versions, model, version)))


def set_successor(warehouse: Warehouse, model: str, version: str, successor: str) -> None:
    update = reference_versions.update().where(_of(reference_versions, model, version))
    with warehouse.writing(model) as connection:
        connection.execute(update.values(successor=successor if successor != version else None))


def read_baselines(warehouse: Warehouse, model: str, in_place_of: str) -> dict[date, DayRange]:
    """The reference days of each rebaseline that was made under this `reference`, by the first day that it judges."""
    own = baselines.c.model == model
    with warehouse.reading() as connection:
        rows = connection.execute(select(baselines).where(own).order_by(baselines.c.day)).all()
    if any(row.in_place_of is None for row in rows):  # format 0001 did not say, so it is taken to be today's
        with warehouse.writing(model) as connection:
            unknown = baselines.update().where(own, baselines.c.in_place_of.is_(None))
            connection.execute(unknown.values(in_place_of=in_place_of))
    return {row.day: DayRange(row.first_day, row.last_day) for row in rows if row.in_place_of in (None, in_place_of)}
