"""Messages wait in the warehouse until they are delivered, so that a failed delivery loses nothing."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, fields
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, Row, func, select

from whydrift.notifications.delivery import Message, send
from whydrift.warehouse import Warehouse
from whydrift.warehouse.tables.operations import notifications, now

STALE_AFTER = timedelta(days=14)  # so that an address which works again is not flooded with old news


def _recipient(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:6]  # too short to check a guessed password against


def _addressed(model: str, url: str) -> ColumnElement[bool]:
    return (notifications.c.model == model) & (notifications.c.recipient == _recipient(url))


def _message(row: Row) -> Message:
    return Message(*(getattr(row, field.name) for field in fields(Message)))


def messages_to(connection: Connection, model: str, url: str) -> list[Message]:
    """Those that were delivered or still may be, oldest first."""
    alive = notifications.c.delivered_at.is_not(None) | (notifications.c.queued_at > now() - STALE_AFTER)
    query = select(notifications).where(_addressed(model, url), alive).order_by(notifications.c.number)
    return [_message(row) for row in connection.execute(query)]


def enqueue(connection: Connection, model: str, url: str, message: Message) -> None:
    last = connection.scalar(select(func.max(notifications.c.number)).where(_addressed(model, url))) or 0
    row = {"model": model, "recipient": _recipient(url), "number": last + 1, "queued_at": now(), "attempts": 0}
    connection.execute(notifications.insert().values(row | asdict(message)))


def deliver(warehouse: Warehouse, model: str, urls: Iterable[str]) -> list[str]:
    """Send each recipient's messages in order, up to the first that fails. Returns what went wrong."""
    return [
        f"A message to entry {position} of `notify` was not delivered, and will be tried again. {problem}"
        for position, url in enumerate(urls, 1)
        if (problem := _deliver_to(warehouse, model, url))
    ]


def _deliver_to(warehouse: Warehouse, model: str, url: str) -> str | None:
    column, addressed = notifications.c, _addressed(model, url)
    waiting = select(notifications).where(
        addressed, column.delivered_at.is_(None), column.queued_at > now() - STALE_AFTER
    )
    while True:
        with warehouse.writing(model) as connection:  # held while sending, so that two runs do not both send
            if not (row := connection.execute(waiting.order_by(column.number).limit(1)).first()):
                return None
            problem = send(url, _message(row))
            outcome = {"attempts": row.attempts + 1, "last_error": problem, "delivered_at": None if problem else now()}
            connection.execute(notifications.update().where(addressed, column.number == row.number).values(outcome))
        if problem:
            return problem
