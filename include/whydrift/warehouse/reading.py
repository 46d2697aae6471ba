"""A day's rows, in the shape in which they were published."""

from collections.abc import Iterable
from datetime import date

from sqlalchemy import Connection, Table, select

from whydrift.base.findings import Row
from whydrift.warehouse.tables import metadata


def rows_of(connection: Connection, table: Table, model: str, day: date) -> list[Row]:
    query = select(table).where(table.c.model == model, table.c.day == day).order_by(*table.primary_key)
    return [row._asdict() for row in connection.execute(query)]


def read_day(connection: Connection, model: str, day: date, names: Iterable[str]) -> dict[str, list[Row]]:
    """The rows of the named tables, in the order of their keys, without `model` and `day`."""
    found = {}
    for name in names:
        table = metadata.tables[name]
        query = select(*(column for column in table.columns if column.name not in ("model", "day")))
        query = query.where(table.c.model == model, table.c.day == day).order_by(*table.primary_key)
        found[name] = [row._asdict() for row in connection.execute(query)]
    return found
