"""Nights that gave no verdict. Each counts until the model's next good night."""

from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Literal

from sqlalchemy import Connection, select

from whydrift.warehouse.tables.operations import failures, now


@dataclass(frozen=True)
class Failure:
    model: str
    day: date
    kind: Literal["run", "monitor_file"]
    cause: str
    file: str | None = None  # a broken file may not tell its model's name, so its mending is known by this
    failed_at: datetime = field(default_factory=now)
    cleared_at: datetime | None = None


def record_failure(connection: Connection, failure: Failure) -> None:
    connection.execute(failures.delete().where(failures.c.model == failure.model, failures.c.day == failure.day))
    connection.execute(failures.insert().values(asdict(failure)))


def open_failures(connection: Connection) -> dict[str, Failure]:
    """Each model's latest that no good night has followed. Such a model may have no results at all."""
    query = select(failures).where(failures.c.cleared_at.is_(None)).order_by(failures.c.failed_at)
    return {row.model: Failure(**row._asdict()) for row in connection.execute(query)}


def clear_failures(connection: Connection, model: str) -> None:
    uncleared = (failures.c.model == model) & failures.c.cleared_at.is_(None)
    connection.execute(failures.update().where(uncleared).values(cleared_at=now()))
