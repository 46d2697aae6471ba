"""Rows in and out of the daily tables."""

import math
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import Any

from sqlalchemy import Connection, Double, Table

from whydrift.base.findings import Row
from whydrift.warehouse.tables import metadata


def _figure(value: Any) -> float | None:
    # Twelve digits, so that the order in which batches were added up does not show.
    return float(f"{value:.12g}") if value is not None and math.isfinite(value) else None


def complete_rows(table: Table, rows: Iterable[Row]) -> list[Row]:
    """Join the rows that have the same key, give each every column, and put them in the key's order."""
    keys = [column.name for column in table.primary_key if column.name not in ("model", "day")]
    blank = dict.fromkeys(column.name for column in table.columns if column.name not in ("model", "day"))
    figures = [column.name for column in table.columns if isinstance(column.type, Double)]
    joined: dict[tuple, Row] = {}
    for row in rows:
        joined.setdefault(tuple(row[name] for name in keys), dict(blank)).update(row)
    for row in joined.values():
        assert len(row) == len(blank), f"{table.name} has no column {row.keys() - blank.keys()}"
        row.update({name: _figure(row[name]) for name in figures})
    return [joined[key] for key in sorted(joined)]


def replace_days(
    connection: Connection, model: str, written_by: str, days: Mapping[date, Mapping[str, Collection[Row]]]
) -> None:
    """Replace these days in every table that has this writer."""
    for table in metadata.sorted_tables:
        if table.info.get("written_by") == written_by:
            replace_rows(connection, table, model, {day: tables.get(table.name, ()) for day, tables in days.items()})


def replace_rows(connection: Connection, table: Table, model: str, days: Mapping[date, Collection[Row]]) -> None:
    connection.execute(table.delete().where(table.c.model == model, table.c.day.in_(days)))
    if rows := [row | {"model": model, "day": day} for day, own in days.items() for row in complete_rows(table, own)]:
        connection.execute(table.insert(), rows)
