"""Create the tables, or migrate those of an earlier release."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from whydrift.errors import WhydriftError
from whydrift.warehouse.tables import metadata

MIGRATIONS = Path(__file__).with_name("migrations")
NEEDS_UTF8 = "Use a database in UTF8: CREATE DATABASE whydrift ENCODING 'UTF8' TEMPLATE template0."
# Alembic's table, under a name of our own, since other programs in the database may use Alembic too.
version_table = Table("whydrift_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revisions() -> list[str]:
    """Each migration's file starts with its number, so they are known without Alembic, which is slow to import."""
    return sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def latest_revision() -> str:
    return revisions()[-1]


def revision_of(connection: Connection) -> str | None:
    """None in a database that holds no warehouse."""
    if not inspect(connection).has_table(version_table.name):
        return None
    revision = connection.scalar(select(version_table.c.version_num))
    if revision not in revisions():
        raise WhydriftError(
            f"The warehouse was written by a newer release of whydrift: its format is {revision}, and this release "
            f"reads up to {latest_revision()}. Upgrade whydrift here with `pip install --upgrade` and the path or "
            "URL that you installed it from."
        )
    return revision


def bring_up_to_date(connection: Connection) -> None:
    """In the caller's transaction, which holds the lock: another process may have done it in the meantime."""
    revision = revision_of(connection)
    if revision is None:
        _create(connection)
    elif revision != latest_revision():
        from whydrift.warehouse.migrations import upgrade

        upgrade(connection, MIGRATIONS)


def _create(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):  # the second keeps any bytes
            raise WhydriftError(f"The warehouse's encoding is {encoding}, which cannot hold all text. {NEEDS_UTF8}")
    if taken := sorted(metadata.tables.keys() & set(inspect(connection).get_table_names())):
        raise WhydriftError(
            f"The database already has tables that whydrift did not create and needs the names of: {', '.join(taken)}. "
            "Set WHYDRIFT_WAREHOUSE to a database or a schema of its own."
        )
    metadata.create_all(connection, checkfirst=False)
    version_table.create(connection)
    connection.execute(version_table.insert().values(version_num=latest_revision()))
