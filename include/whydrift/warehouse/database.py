"""Connections, transactions and locks."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError

from whydrift.errors import WhydriftError, redact
from whydrift.warehouse import schema
from whydrift.warehouse.address import engine_for

_NO_MODEL = ""  # the lock on the tables themselves
_FREE_SPACE = "Free some space on its disk, and run again."
# By the start of SQLite's name for the error, or of PostgreSQL's SQLSTATE.
_FIXES = {
    "SQLITE_FULL": _FREE_SPACE,
    "SQLITE_IOERR": "Check its disk, which may be full, and run again.",
    "SQLITE_CANTOPEN": "Check that its folder exists and can be written, or correct WHYDRIFT_WAREHOUSE.",
    "SQLITE_READONLY": "Give this user the right to write the file and its folder.",
    "SQLITE_NOTADB": "Set WHYDRIFT_WAREHOUSE to another file.",
    "SQLITE_CORRUPT": "Restore it from a backup, or move it away and backfill.",
    "SQLITE_BUSY": "Another program holds it. Close that program, and run again.",
    "53100": _FREE_SPACE,
    "22P05": schema.NEEDS_UTF8,
    "42501": "Grant this user the right to create and write tables there.",
}


@dataclass(frozen=True, repr=False)
class Warehouse:
    engine: Engine

    def __repr__(self) -> str:
        return redact(self.engine.url.set(query={}).render_as_string(hide_password=True))

    @property
    def is_sqlite(self) -> bool:
        return self.engine.dialect.name == "sqlite"

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, so that no day is seen half replaced. In SQLite, writers wait for its end."""
        with self._errors(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self, model: str) -> Iterator[Connection]:
        """One transaction, during which nobody else writes for this model."""
        with self._errors(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # Whatever the server's default, what the last holder of the lock wrote must be seen.
                connection.execution_options(isolation_level="READ COMMITTED")
                connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(f"whydrift/{model}".encode()))))
            yield connection
            connection.commit()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None) or ""
            fix = next(
                (fix for start, fix in _FIXES.items() if code.startswith(start)),
                "Check that the database is up and that WHYDRIFT_WAREHOUSE is right, and run again.",
            )
            cause = str(error.orig).partition("\n")[0].rstrip(".")
            raise WhydriftError(f"The warehouse {self} failed: {cause}. Earlier results are intact. {fix}") from None


def open_warehouse(url: str | None = None, *, create: bool = True) -> Warehouse:
    """The warehouse at the URL, or WHYDRIFT_WAREHOUSE, brought up to this release's format.

    A command that only reads passes `create=False`, and gets an error where there is no warehouse.
    """
    warehouse = Warehouse(engine_for(url))
    revision = None
    if not warehouse.is_sqlite or Path(warehouse.engine.url.database or "").exists():  # connecting would create it
        with warehouse.reading() as connection:
            revision = schema.revision_of(connection)
    if revision is None and not create:
        raise WhydriftError(
            f"There is no warehouse at {warehouse} yet. Fill it with `whydrift run` or `whydrift backfill`, "
            "or set WHYDRIFT_WAREHOUSE to the one that you use."
        )
    if revision is None and warehouse.is_sqlite:
        # It will hold samples of rows. SQLite gives its journal the same mode, and explains a file that it cannot make.
        with suppress(OSError):
            Path(warehouse.engine.url.database or "").touch(0o600, exist_ok=False)
    if revision != schema.latest_revision():
        with warehouse.writing(_NO_MODEL) as connection:
            schema.bring_up_to_date(connection)
    return warehouse
