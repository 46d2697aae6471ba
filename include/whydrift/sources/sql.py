"""Stream a SQL table or query, with the days as bound parameters."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from whydrift.days import ONE_DAY, DayRange
from whydrift.errors import WhydriftError
from whydrift.monitor.source import Source, expand
from whydrift.sources.reading import Batch, Request, Window, blank_table, from_objects

_FETCH_VALUES = 250_000  # as Python objects they take ten times their size in Arrow


@dataclass(frozen=True)
class SqlReader:
    source: Source

    def read(self, request: Request) -> Iterator[Batch]:
        with self._connected() as connection:
            rows = self._relation()
            stored = connection.execute(sa.select(sa.text("*")).select_from(rows).where(sa.false())).keys()
            names = request.match(list(stored))
            columns = {name: sa.column(sa.quoted_name(found, True)) for name, found in names.items()}
            query = sa.select(*columns.values() or [sa.null()]).select_from(rows)
            if (window := request.window) and window.column in columns:
                time = columns[window.column]
                first = connection.scalar(sa.select(time).select_from(rows).where(time.is_not(None)).limit(1))
                query = query.where(sa.or_(time.is_(None), _within(time, first, window, connection.dialect)))
            size = _FETCH_VALUES // max(len(names), 1) + 1
            for part in connection.execution_options(yield_per=size).execute(query).partitions():
                arrays = dict(zip(names, map(from_objects, zip(*part, strict=True)), strict=False))
                yield Batch(pa.table(arrays) if arrays else blank_table(len(part)))

    def count(self) -> int:
        with self._connected() as connection:
            return connection.execute(sa.select(sa.func.count()).select_from(self._relation())).scalar_one()

    def _relation(self) -> sa.FromClause:
        if self.source.table:
            schema, _, name = self.source.table.rpartition(".")
            return sa.table(name, schema=schema or None)
        # A colon is the user's text, not a parameter. The line break ends a closing comment.
        query = (self.source.query or "").rstrip("; \t\r\n").replace(":", r"\:") + "\n"
        return sa.text(query).columns().subquery("log")

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        engine = None
        try:
            engine = self._engine()
            with engine.connect() as connection:
                yield connection.execution_options(postgresql_readonly=True)
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            raise WhydriftError(
                f"Cannot read {self.source}: {error}. Install the database's driver; PostgreSQL's is in whydrift[postgres]."
            ) from None
        except sa.exc.SQLAlchemyError as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
            raise WhydriftError(
                f"Cannot read {self.source}: {cause}. Check that the database is up, and the source's settings."
            ) from None
        finally:
            if engine:
                engine.dispose()

    def _engine(self) -> sa.Engine:
        if self.source.connection:
            from airflow.sdk import BaseHook

            return BaseHook.get_hook(self.source.connection).get_sqlalchemy_engine()
        url = sa.make_url(expand(self.source.url or ""))
        if url.get_backend_name() == "sqlite":
            url = url.set(database=str(self.source.folder / (url.database or "")))
        return sa.create_engine(url)


def _within(time: sa.ColumnClause[Any], first: object, window: Window, dialect: sa.Dialect) -> sa.ColumnElement[bool]:
    """A condition that keeps at least the wanted days, for times of the same type as the first."""
    start, end = window.days.instants(window.timezone)
    if isinstance(first, datetime) and first.tzinfo:
        return sa.and_(time >= start, time < end)
    if hasattr(first, "isoformat"):
        return sa.and_(time >= window.days.start, time < window.days.end + ONE_DAY)
    if isinstance(first, str):
        near = DayRange(window.days.start - ONE_DAY, window.days.end + ONE_DAY)
        return sa.or_(sa.and_(time >= str(near.start), time < str(near.end + ONE_DAY)), time.not_like("____-__-__%"))
    return sa.true()
