"""Alembic runs this file. The caller's connection already holds the transaction and the lock."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from whydrift.warehouse.schema import version_table
from whydrift.warehouse.tables import metadata


def _as_plain_type(kind: str, item: Any, _: Any) -> str | Literal[False]:
    """A migration must not depend on our code, which changes after it is written."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=version_table.name,
    render_as_batch=True,  # SQLite can alter little in place
    render_item=_as_plain_type,
)
context.run_migrations()
