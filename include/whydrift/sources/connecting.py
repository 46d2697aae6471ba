"""Connect to a source's database, and put its failures in words that hold no secret."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from whydrift.errors import SettingsError, WhydriftError
from whydrift.monitor.source import Source, expand


@contextmanager
def connected(source: Source) -> Iterator[sa.Connection]:
    engine = _airflow_engine(source.connection) if source.connection else _url_engine(source)
    try:
        with engine.connect() as connection:
            yield connection.execution_options(postgresql_readonly=True)
    except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        kind = SettingsError if isinstance(error, sa.exc.ProgrammingError) else WhydriftError  # such as no such table
        raise kind(
            f"Cannot read {source}: {source.cause(getattr(error, 'orig', error))}. "
            "Check that the database is up, and that the table or query is right."
        ) from None
    finally:
        engine.dispose()


def _url_engine(source: Source) -> sa.Engine:
    text = expand(source.url or "")
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise SettingsError(
            "The source's url is not a database URL. Write it as postgresql://user:password@host:5432/database."
        ) from None
    if url.drivername in ("postgres", "postgresql"):  # the driver that whydrift[postgres] installs
        url = url.set(drivername="postgresql+psycopg")
    backend = url.get_backend_name()
    options: dict[str, object] = {}
    in_file = backend == "sqlite" and "uri" not in url.query
    if backend == "duckdb":  # read only, so that several monitors can have the file open
        in_file = bool(url.database) and not re.match(r":|\w\w+:", url.database or "")  # unlike :memory: or md:
        options = {"read_only": in_file, "config": {"autoinstall_known_extensions": False}}
    if in_file:
        file = source.folder / (url.database or "")
        if not file.is_file():  # the driver would create it
            raise SettingsError(f"Cannot read {source}: there is no such file. Correct the url.")
        url = url.set(database=str(file))
    try:
        return sa.create_engine(url, connect_args=options)
    except (ImportError, ValueError, sa.exc.ArgumentError) as error:
        raise SettingsError(
            f"Cannot open {source}: {source.cause(error)}. Check the url, and install the database's driver; "
            "PostgreSQL's comes with whydrift[postgres]."
        ) from None


def _airflow_engine(connection: str) -> sa.Engine:
    try:
        from airflow.sdk import BaseHook
        from airflow.sdk.exceptions import AirflowException
    except ImportError:
        raise SettingsError(
            f"The source uses the Airflow connection {connection}. Install whydrift[airflow], or give a url instead."
        ) from None
    try:
        return BaseHook.get_hook(connection).get_sqlalchemy_engine()
    except (AirflowException, AttributeError, ImportError) as error:
        raise WhydriftError(
            f"Cannot open the Airflow connection {connection}: {str(error).rstrip('.')}. "
            "Define it in Airflow as a SQL database, and install that database's provider."
        ) from None
