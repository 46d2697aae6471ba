"""Stream a SQL table or query, with the days as bound parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from whydrift.base.days import ONE_DAY
from whydrift.monitor import Source
from whydrift.sources.batches import Batch, ReadRequest, Window, blank_table, from_objects
from whydrift.sources.connecting import connected
from whydrift.sources.nesting import needed, unnesting
from whydrift.sources.postgres import Copy
from whydrift.sources.times import EPOCH_SECONDS, TICKS_A_SECOND

_FETCH_VALUES = 100_000  # as Python objects they take ten times their size in Arrow
_ISO_FIELDS = ((6, "01", "12"), (9, "01", "31"), (12, "", "23"), (15, "", "59"), (18, "", "59"))  # start, least, most


@dataclass(frozen=True)
class SqlReader:
    source: Source

    @unnesting
    def read(self, request: ReadRequest) -> Iterator[Batch]:
        with connected(self.source) as connection:
            rows = self._relation()
            with connection.execute(sa.select(sa.text("*")).select_from(rows).where(sa.false())) as none:
                stored, described = list(none.keys()), none.cursor.description
            names = needed(request, stored)
            columns: dict[str, sa.ColumnClause[Any]] = {
                name: sa.column(sa.quoted_name(found, True)) for name, found in names.items()
            }
            query = sa.select(*columns.values() or [sa.null()]).select_from(rows)
            if (window := request.window) and window.clock.column in columns:
                time = columns[window.clock.column]
                first = connection.scalar(sa.select(time).select_from(rows).where(time.is_not(None)).limit(1))
                query = query.where(sa.or_(time.is_(None), _within(time, first, window)))
            size = _FETCH_VALUES // max(len(columns), 1) + 1
            type_codes = {found: column[1] for found, column in zip(stored, described, strict=True)}
            if copy := Copy.of(connection, {name: type_codes[found] for name, found in names.items()}):
                yield from map(Batch, copy.tables(query, size))
                return
            # yield_per asks for a server-side cursor, where the driver has one.
            with connection.execute(query, execution_options={"yield_per": size}) as result:
                for part in result.partitions(size):
                    arrays = dict(zip(columns, map(from_objects, zip(*part, strict=True)), strict=False))
                    yield Batch(pa.table(arrays) if arrays else blank_table(len(part)))

    def count(self) -> int:
        with connected(self.source) as connection:
            return connection.execute(sa.select(sa.func.count()).select_from(self._relation())).scalar_one()

    def _relation(self) -> sa.FromClause:
        if self.source.table:
            schema, _, name = self.source.table.rpartition(".")
            return sa.table(name, schema=schema or None)
        # A colon is the user's text, not a parameter. The line break ends a closing comment.
        query = (self.source.query or "").rstrip("; \t\r\n").replace(":", r"\:") + "\n"
        return sa.text(query).columns().subquery("log")


def _within(time: sa.ColumnClause[Any], first: object, window: Window) -> sa.ColumnElement[bool]:
    """Keeps the wanted days, and any time that is not of the same form as the first: the clock will judge those."""
    start, end = window.days.instants(window.clock.timezone)
    if isinstance(first, datetime) and first.tzinfo:
        return sa.and_(time >= start, time < end)
    if isinstance(first, date):
        return sa.and_(time >= window.days.start, time < window.days.end + ONE_DAY)
    if window.clock.format:
        return sa.true()
    if isinstance(first, str):
        # Text sorts by the day in its own zone, which can be two days from the monitor's.
        near = sa.and_(time >= str(start.date() - ONE_DAY), time < str(end.date() + 2 * ONE_DAY))
        fields = (sa.func.substring(time, at, 2).between(least, most) for at, least, most in _ISO_FIELDS)
        return sa.or_(near, sa.not_(sa.and_(time.like("____-__-__%"), *fields)))
    for ticks in TICKS_A_SECOND:
        least, most, begin, stop = (
            sa.literal(min(int(seconds) * ticks, 2**63 - 1), sa.BigInteger)
            for seconds in (*EPOCH_SECONDS, start.timestamp() - 1, end.timestamp())
        )
        if isinstance(first, int | float) and EPOCH_SECONDS[0] <= first / ticks < EPOCH_SECONDS[1]:
            return sa.or_(time.between(begin, stop), time < least, time >= most)
    return sa.true()
