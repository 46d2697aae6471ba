"""From the warehouse's URL to an engine. A URL that cannot be read is never repeated, as its password would show."""

import os
import re
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from whydrift.errors import WhydriftError

DEFAULT_URL = "sqlite:///whydrift.db"
_FORMS = "Set WHYDRIFT_WAREHOUSE to sqlite:///path/to/file.db or postgresql://user:password@host:5432/database."
_SQLITE_WAIT_SECONDS = 600  # for another process to finish writing
_CONNECT_SECONDS = 15


def engine_for(given: str | None) -> Engine:
    url = _parse((given or os.environ.get("WHYDRIFT_WAREHOUSE") or DEFAULT_URL).strip())
    options: dict[str, Any]
    if url.get_backend_name() == "sqlite":
        url, options = _on_disk(url), {"timeout": _SQLITE_WAIT_SECONDS}
    elif url.get_backend_name() in ("postgres", "postgresql"):
        url = url.set(drivername=f"postgresql+{url.drivername.partition('+')[2] or 'psycopg'}")
        options = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_SECONDS}
        options["client_encoding"] = "utf8"  # or a SQL_ASCII database would answer in bytes
        if url.get_driver_name() == "psycopg":
            options["prepare_threshold"] = None  # behind a pooler, a prepared statement outlives its client
    else:
        raise WhydriftError(f"The warehouse must be SQLite or PostgreSQL, not {url.get_backend_name()}. {_FORMS}")
    try:
        # No pool: a connection never outlives its transaction, so none goes stale or crosses a fork.
        return create_engine(url, poolclass=NullPool, connect_args=options, hide_parameters=True)
    except (ImportError, ArgumentError, ValueError) as error:
        raise WhydriftError(
            f"The warehouse's driver, {url.drivername}, cannot be loaded: {error}. For PostgreSQL, start the URL "
            "with postgresql:// and run: pip install 'psycopg[binary]'"
        ) from None


def _parse(text: str) -> URL:
    # The rest of such a password would be taken for the host, and the driver's error would show it.
    if re.match(r"[^:]*://[^:/]*:[^@]*@.*@", text):
        raise WhydriftError("The warehouse's URL has a second @. In a password or an option, write it as %40.")
    try:
        return make_url(text)
    except (ArgumentError, ValueError):
        raise WhydriftError(f"The warehouse's URL is not a database URL. {_FORMS}") from None


def _on_disk(url: URL) -> URL:
    if not url.database or url.database == ":memory:" or "uri" in url.query:
        raise WhydriftError(f"A SQLite warehouse needs the path of a file, or its results would be lost. {_FORMS}")
    return url.set(database=str(Path(url.database).expanduser().absolute()))
