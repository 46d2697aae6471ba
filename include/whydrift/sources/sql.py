"""Stream a SQL table or query, with the days as bound parameters."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from whydrift.base.days import ONE_DAY
from whydrift.base.rows import whole
from whydrift.monitor import Source
from whydrift.sources.batches import Batch, ReadRequest, TimeForm, WantedDays, blank_table, from_objects
from whydrift.sources.connecting import connected
from whydrift.sources.dialects import form_of_type, form_of_value, type_name
from whydrift.sources.nesting import needed, unnesting
from whydrift.sources.postgres import is_postgres, read_postgres
from whydrift.sources.statements import select_from
from whydrift.sources.times import Clock

_FETCH_BYTES = 2**20  # in Arrow: as Python objects they take ten times as much
_FIRST_FETCH = 100  # rows, which show how large a row is
_ISO_FIELDS = ((6, "01", "12"), (9, "01", "31"), (12, "", "23"), (15, "", "59"), (18, "", "59"))  # start, least, most


@dataclass(frozen=True)
class SqlReader:
    source: Source

    @unnesting
    def read(self, request: ReadRequest) -> Iterator[Batch]:
        with connected(self.source) as connection:
            select, dialect = partial(select_from, self.source, connection.dialect), connection.dialect.name
            with connection.execute(select(sa.text("*")).where(sa.false())) as none:
                # The keys may be in lower case, as Snowflake's are. The description has the names to quote.
                stored = list(none.keys())
                described = dict(zip(stored, none.cursor.description, strict=True))
            wanted = {name: described[found] for name, found in needed(request, stored).items()}
            columns: dict[str, sa.ColumnClause[Any]] = {
                name: sa.column(sa.quoted_name(about[0], True)) for name, about in wanted.items()
            }
            types = {name: type_name(dialect, about[1]) for name, about in wanted.items()}
            query = select(*columns.values() or [sa.null()])
            if (window := request.window) and (time := columns.get(window.clock.column)) is not None:
                form = form_of_type(dialect, types[window.clock.column]) or form_of_value(
                    connection.scalar(select(time).where(time.is_not(None)).limit(1))
                )
                query = query.where(sa.or_(time.is_(None), _within(time, form, window)))
            if wanted and is_postgres(connection):
                tables = read_postgres(connection, query, [about[1] for about in wanted.values()])
            elif wanted and dialect in ("mysql", "mariadb"):
                tables = _from_mysql(connection, query, list(types.values()))
            else:
                tables = _fetched(connection, query)
            with closing(tables):
                for table in tables:
                    yield Batch(pa.table(table.columns, list(wanted)) if wanted else blank_table(len(table)))

    def count(self) -> int:
        with connected(self.source) as connection:
            return connection.execute(select_from(self.source, connection.dialect, sa.func.count())).scalar_one()


def _fetched(connection: sa.Connection, query: sa.Select) -> Generator[pa.Table, None, None]:
    # stream_results asks for a server-side cursor, where the driver has one.
    with connection.execute(query, execution_options={"stream_results": True}) as result:
        size = _FIRST_FETCH
        while rows := result.fetchmany(size):
            table = pa.table({str(at): from_objects(values) for at, values in enumerate(zip(*rows, strict=True))})
            size = _FETCH_BYTES * len(rows) // max(table.nbytes, 8 * len(rows) * table.num_columns) + 1
            yield table


def _from_mysql(connection: sa.Connection, query: sa.Select, types: Sequence[str]) -> Generator[pa.Table, None, None]:
    """A TIMESTAMP is an instant, which comes in the session's zone and does not say so. A BIT comes as bytes."""
    if instants := [at for at, kind in enumerate(types) if kind == "timestamptz"]:
        connection.exec_driver_sql("SET time_zone = '+00:00'")
    columns = zip(query.selected_columns, types, strict=True)
    query = query.with_only_columns(*(column + 0 if kind == "bit" else column for column, kind in columns))
    for table in _fetched(connection, query):
        for at in instants:  # as text, if one of them is 0000-00-00
            times = Clock("", "UTC").read(whole(table[at])).cast(pa.timestamp("us", "UTC"))
            table = table.set_column(at, str(at), times)
        yield table


def _within(time: sa.ColumnClause[Any], form: TimeForm | None, window: WantedDays) -> sa.ColumnElement[bool]:
    """Keeps the wanted days, and any time that is not of the usual form: the clock will judge those."""
    if form == "text" and not window.clock.format:
        # Text sorts by the day in its own zone, which can be two days from the monitor's.
        start, end = window.days.instants(window.clock.timezone)
        near = sa.and_(time >= str(start.date() - ONE_DAY), time < str(end.date() + 2 * ONE_DAY))
        fields = (sa.func.substring(time, at, 2).between(least, most) for at, least, most in _ISO_FIELDS)
        return sa.or_(near, sa.not_(sa.and_(time.like("____-__-__%"), *fields)))
    if not (ranges := window.ranges(form)):
        return sa.true()
    # BigQuery compares a TIMESTAMP only with a TIMESTAMP, and takes SQLAlchemy's usual type for a DATETIME.
    kind = sa.TIMESTAMP(timezone=True) if form == "instant" else sa.BigInteger() if form == "number" else None
    return sa.or_(*(sa.and_(time >= sa.literal(least, kind), time < sa.literal(past, kind)) for least, past in ranges))
