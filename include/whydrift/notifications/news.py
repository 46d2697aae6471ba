"""What to tell each recipient: for each incident, the difference between how it stands and what they were last told."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import select

from whydrift.monitor import Monitor
from whydrift.notifications.delivery import Message
from whydrift.notifications.digest import Digest
from whydrift.notifications.failures import enqueue_recovery, former_names
from whydrift.notifications.outbox import Part, deliver, enqueue, messages_to
from whydrift.notifications.reminders import end_acknowledgements
from whydrift.verdict import Incident
from whydrift.warehouse import Warehouse
from whydrift.warehouse.acknowledgements import Acknowledgement, in_force
from whydrift.warehouse.tables.verdicts import incidents

FURTHEST_MOVE = timedelta(3)  # by which an incident may open later than was told, and be the same one


@dataclass(frozen=True)
class Situation:
    """Each mapping is by the day on which the incident opened."""

    incidents: Mapping[date, Incident]
    reminders: Mapping[date, str]  # why an acknowledgement has just ended
    quiet: Mapping[date, Acknowledgement]
    revisited: Collection[date]


def notify(monitor: Monitor, warehouse: Warehouse, revisited: Collection[date] = (), part: Part = "all") -> list[str]:
    """After a good night, queue what is new and deliver what is queued. Returns what went wrong with the deliveries."""
    return deliver(warehouse, dict.fromkeys(queue_news(monitor, warehouse, revisited), monitor.notify), part)


def queue_news(monitor: Monitor, warehouse: Warehouse, revisited: Collection[date]) -> list[str]:
    """Returns the names under which messages may wait: the model's, and any that its file had while broken."""
    model = monitor.name
    with warehouse.writing(model) as connection:
        names = [model, *(former_names(connection, file.resolve()) if (file := monitor.source.file) else ())]
        for name in names:
            enqueue_recovery(connection, name, monitor.notify)
        rows = connection.execute(select(incidents).where(incidents.c.model == model).order_by(incidents.c.day))
        stored = {row.day: Incident(**row._asdict()) for row in rows}
        reminders = end_acknowledgements(connection, model, stored)
        situation = Situation(stored, reminders, in_force(connection, model), revisited)
        for url in monitor.notify:
            told = [message for message in messages_to(connection, model, url) if message.action]
            for message in _news(Digest(connection, model), situation, told):
                enqueue(connection, model, url, message)
    return names


def _news(digest: Digest, situation: Situation, told: Sequence[Message]) -> Iterator[Message]:
    latest, vanished = _latest_told(told, situation.incidents)
    ever_told = {*latest, *(message.incident_day for message in told)}
    for day, incident in situation.incidents.items():
        alarm = last if (last := latest.get(day)) and last.is_alarm else None
        if incident.state == "resolved":
            if alarm:
                yield digest.resolved(incident, alarm)
            elif day not in ever_told and incident.last_day in situation.revisited:
                yield digest.found_late(incident)
        elif given := situation.quiet.get(day):
            if alarm and given.kind == "false_alarm":
                yield digest.dismissed(incident, alarm, given)
        elif reason := situation.reminders.get(day):
            yield digest.reminded(incident, alarm, reason)
        elif not alarm:
            yield digest.opened(incident)
        elif alarm.action != incident.action:
            yield digest.changed(incident, alarm)
    yield from (digest.withdrawn(message) for message in vanished if message.is_alarm)


def _latest_told(told: Sequence[Message], stored: Mapping[date, Incident]) -> tuple[dict[date, Message], list[Message]]:
    """The last message about each incident, and about each that is no longer stored.

    When days are judged again, an incident may turn out to have opened on another day, and is still the same.
    """
    last = {message.title: message for message in told}
    in_order = [message for message in told if last[message.title] is message]
    latest = {message.incident_day: message for message in in_order if message.incident_day in stored}
    vanished = []
    for message in reversed([message for message in in_order if message.incident_day not in stored]):
        if moved := [day for day, incident in stored.items() if day not in latest and _may_be(incident, message)]:
            latest[moved[0]] = message
        else:
            vanished.append(message)
    return {day: message for day, message in latest.items() if day}, vanished


def _may_be(incident: Incident, told: Message) -> bool:
    began, ended = told.incident_day or told.day, incident.resolved_day or date.max
    return began <= ended and incident.day <= began + FURTHEST_MOVE and incident.action == told.action
