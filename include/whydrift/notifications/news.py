"""What to tell each recipient: the difference between how the model stands and what they were last told."""

from collections.abc import Collection, Sequence
from datetime import date

from sqlalchemy import Connection, select

from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.notifications.delivery import Message, send
from whydrift.notifications.digest import details
from whydrift.notifications.outbox import deliver, enqueue, messages_to
from whydrift.verdict import Incident
from whydrift.warehouse import Warehouse, open_warehouse
from whydrift.warehouse.tables.verdicts import incidents, verdicts


def notify(monitor: Monitor, warehouse: Warehouse, revisited: Collection[date] = ()) -> list[str]:
    """Queue what is new and deliver what is queued. Returns what went wrong with the deliveries."""
    model = monitor.name
    with warehouse.writing(model) as connection:
        for url in monitor.notify:
            told = [message for message in messages_to(connection, model, url) if message.kind != "failed"]
            if message := _news(connection, model, told[-1] if told else None, revisited):
                enqueue(connection, model, url, message)
    return deliver(warehouse, model, monitor.notify)


def _news(connection: Connection, model: str, told: Message | None, revisited: Collection[date]) -> Message | None:
    # The title never changes, so that a pager can match a resolution with its alarm.
    title = f"whydrift: {model}"
    latest = select(incidents).where(incidents.c.model == model).order_by(incidents.c.day.desc())
    incident = Incident(**row._asdict()) if (row := connection.execute(latest.limit(1)).first()) else None
    if incident:
        known = told is not None and told.day >= incident.day
        day, action = incident.last_day, incident.action
        story = "\n".join([f"{day}: {incident.summary}", *details(connection, model, day)])
        if incident.state != "resolved":
            if not told or not known or told.kind == "resolved":
                return Message(day, "opened", action, title, f"Incident opened: {action}\n{story}")
            if told.action != action:
                return Message(day, "changed", action, title, f"Incident changed: {told.action} to {action}\n{story}")
            return None
        if not known and day in revisited:
            headline = f"Late labels show an incident that was resolved on {incident.resolved_day}: {action}"
            return Message(day, "resolved", action, title, f"{headline}\n{story}")
    if not told or told.kind == "resolved":
        return None
    judged = select(verdicts).where(verdicts.c.model == model, verdicts.c.action != "no_data")
    if not (last := connection.execute(judged.order_by(verdicts.c.day.desc()).limit(1)).first()):
        return None
    return Message(
        last.day, "resolved", last.action, title, f"Incident resolved: {last.action}\n{last.day}: {last.summary}"
    )


def cause_of(error: BaseException) -> str:
    """Only our own messages are known to hold no secret."""
    return str(error) if isinstance(error, WhydriftError) else f"Unexpected {type(error).__name__}. See the run's log."


def notify_failure(model: str, urls: Sequence[str], warehouse_url: str | None, day: date, cause: str) -> list[str]:
    """Tell of a night that failed for good, once. Returns what went wrong with the deliveries."""
    if not urls:
        return []
    message = Message(
        day, "failed", None, f"whydrift: {model} is not being monitored", f"The run for {day} failed. {cause}"
    )
    try:
        warehouse = open_warehouse(warehouse_url)
        with warehouse.writing(model) as connection:
            for url in urls:
                if not any(sent.kind == "failed" and sent.day == day for sent in messages_to(connection, model, url)):
                    enqueue(connection, model, url, message)
    except WhydriftError:  # the warehouse, and so the outbox, may be what failed
        return [problem for url in urls if (problem := send(url, message))]
    return deliver(warehouse, model, urls)
