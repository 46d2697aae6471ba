"""Messages wait in the warehouse until they are delivered, so that a failed delivery loses nothing."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, fields, replace
from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from whydrift.notifications.delivery import NO_ANSWER, Message, send
from whydrift.notifications.shared_faults import is_shared, merged
from whydrift.warehouse import Warehouse
from whydrift.warehouse.tables.operations import notifications, now

STALE_AFTER = timedelta(days=14)  # so that an address which works again is not flooded with old news
column = notifications.c
# News of a broken column may be shared, so a run of several models delivers that last.
Part = Literal["all", "own", "shared"]


def _recipient(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:6]  # too short to check a guessed password against


def _addressed(model: str, url: str) -> ColumnElement[bool]:
    return (column.model == model) & (column.recipient == _recipient(url))


def _message(row: Row) -> Message:
    return Message(*(getattr(row, field.name) for field in fields(Message)))


def messages_to(connection: Connection, model: str, url: str) -> list[Message]:
    """Those that were delivered or still may be, oldest first."""
    alive = column.delivered_at.is_not(None) | (column.queued_at > now() - STALE_AFTER)
    query = select(notifications).where(_addressed(model, url), alive).order_by(column.number)
    return [_message(row) for row in connection.execute(query)]


def enqueue(connection: Connection, model: str, url: str, message: Message) -> None:
    last = connection.scalar(select(func.max(column.number)).where(_addressed(model, url))) or 0
    row = {"model": model, "recipient": _recipient(url), "number": last + 1, "queued_at": now(), "attempts": 0}
    connection.execute(notifications.insert().values(row | asdict(message)))


def is_waiting(warehouse: Warehouse, models: Collection[str], urls: Sequence[str]) -> bool:
    with warehouse.reading() as connection:
        return any(_waiting(connection, url, models) for url in urls)


def deliver(warehouse: Warehouse, recipients: Mapping[str, Sequence[str]], part: Part = "all") -> list[str]:
    """Try each message that waits for these models' recipients, once. Returns what went wrong."""
    problems = []
    for url in dict.fromkeys(url for urls in recipients.values() for url in urls):
        models = [model for model, urls in recipients.items() if url in urls]
        problems += [
            f"{model}: A message to entry {recipients[model].index(url) + 1} of `notify` was not delivered, "
            f"and will be tried again. {problem}"
            for model, problem in _deliver_to(warehouse, url, models, part).items()
        ]
    return problems


def _deliver_to(warehouse: Warehouse, url: str, models: Collection[str], part: Part) -> dict[str, str]:
    tried: set[tuple[str, int]] = set()
    problems: dict[str, str] = {}
    while NO_ANSWER not in problems.values():  # each further message would take as long
        with warehouse.writing(f"/{_recipient(url)}") as connection:  # held while sending, so that two runs do not both
            rows = [row for row in _waiting(connection, url, models) if (row.model, row.number) not in tried]
            if not (
                together := _next_together([row for row in rows if part in ("all", "shared" if row.feature else "own")])
            ):
                break
            tried |= {(row.model, row.number) for row in together}
            if problem := _send_together(connection, url, together):
                problems |= {row.model: problem for row in together}
    return problems


def _waiting(connection: Connection, url: str, models: Collection[str]) -> Sequence[Row]:
    """Without any that later news of the same alarm has overtaken: it would undo that news."""
    later = notifications.alias().c
    same = (later.model == column.model, later.recipient == column.recipient, later.title == column.title)
    query = select(notifications).where(
        column.model.in_(models),
        column.recipient == _recipient(url),
        column.delivered_at.is_(None),
        column.queued_at > now() - STALE_AFTER,
        ~exists().where(*same, later.number > column.number, later.delivered_at.is_not(None)),
    )
    return connection.execute(query.order_by(column.model, column.number)).all()


def _next_together(rows: list[Row]) -> list[Row]:
    """The first, and other models' news of the same fault, where nothing about it waits before that."""
    oldest = {(row.model, row.title): row for row in reversed(rows)}.values()
    others = [row for row in oldest if row.model != rows[0].model and is_shared(_message(rows[0]), _message(row))]
    return rows[:1] + others[::-1]


def _send_together(connection: Connection, url: str, rows: list[Row]) -> str | None:
    message = merged({row.model: _message(row) for row in rows})
    # A shared alarm stays open until the last of its models is well.
    in_part = not message.is_alarm and _is_alarm_of_others(connection, url, message.title, [row.model for row in rows])
    problem = send(url, replace(message, title=f"{message.title} (in part)") if in_part else message)
    for row in rows:
        update = notifications.update().where(_addressed(row.model, url))
        outcome = {"attempts": row.attempts + 1, "last_error": problem, "delivered_at": None if problem else now()}
        connection.execute(update.where(column.number == row.number).values(outcome))
        if not problem and message.title != row.title:
            connection.execute(update.where(column.title == row.title).values(title=message.title))
    return problem


def _is_alarm_of_others(connection: Connection, url: str, title: str, models: list[str]) -> bool:
    query = select(notifications).where(
        column.recipient == _recipient(url), column.title == title, column.model.not_in(models)
    )
    latest = {row.model: _message(row) for row in connection.execute(query.order_by(column.number))}
    return any(message.is_alarm for message in latest.values())
