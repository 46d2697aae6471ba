"""Connections, transactions and locks."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, Engine, NullPool, create_engine, func, select
from sqlalchemy.exc import DBAPIError

from whydrift.errors import WhydriftError
from whydrift.warehouse.tables import metadata

DEFAULT_URL = "sqlite:///whydrift.db"


@dataclass(frozen=True)
class Warehouse:
    engine: Engine

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, model: str) -> Iterator[Connection]:
        """One transaction, during which nobody else writes for this model."""
        with self._errors(), self.engine.begin() as connection:
            if self.engine.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif self.engine.dialect.name == "postgresql":
                connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(f"whydrift/{model}".encode()))))
            yield connection

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise WhydriftError(
                f"The warehouse {self.engine.url} failed: {error.orig}. Check WHYDRIFT_WAREHOUSE."
            ) from None


def open_warehouse(url: str | None = None) -> Warehouse:
    url = url or os.environ.get("WHYDRIFT_WAREHOUSE") or DEFAULT_URL
    options = {"timeout": 600} if url.startswith("sqlite") else {}
    warehouse = Warehouse(create_engine(url, poolclass=NullPool, connect_args=options))
    with warehouse.writing("") as connection:
        metadata.create_all(connection)
    return warehouse
