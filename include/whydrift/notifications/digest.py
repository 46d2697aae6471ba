"""The words of each message about an incident."""

from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection, select

from whydrift.base.links import day_link
from whydrift.notifications.delivery import Message, MessageKind
from whydrift.verdict import Incident
from whydrift.warehouse.acknowledgements import Acknowledgement
from whydrift.warehouse.reading import rows_of
from whydrift.warehouse.tables.results import loss_changes, suspect_segments
from whydrift.warehouse.tables.verdicts import findings, suspects, verdicts

MOST_LISTED = 3


def column_of(connection: Connection, incident: Incident) -> str | None:
    """The first suspect of its own problem."""
    column = findings.c
    query = select(column.feature).where(
        column.model == incident.model,
        column.day == incident.last_day,
        column.cause == incident.cause,
        (column.incident_day == incident.day) | column.incident_day.is_(None),  # format 0001 did not say
    )
    return connection.scalar(query.order_by(column.rank).limit(1))


@dataclass(frozen=True)
class Digest:
    """`alarm` is the last message about the incident. Its title is kept, so that a pager knows the alarm again."""

    connection: Connection
    model: str

    def opened(self, incident: Incident) -> Message:
        return self._story("opened", incident, None, f"Incident opened: {incident.action}")

    def changed(self, incident: Incident, alarm: Message) -> Message:
        return self._story("changed", incident, alarm, f"Incident changed: {alarm.action} to {incident.action}")

    def reminded(self, incident: Incident, alarm: Message | None, reason: str) -> Message:
        return self._story("reminded", incident, alarm, f"Incident still open: {incident.action}", reason)

    def found_late(self, incident: Incident) -> Message:
        headline = f"Late labels show an incident that was resolved on {incident.resolved_day}: {incident.action}"
        return self._story("resolved", incident, None, headline)

    def resolved(self, incident: Incident, alarm: Message) -> Message:
        day = incident.resolved_day or incident.last_day
        (verdict,) = rows_of(self.connection, verdicts, self.model, day)
        outcome = verdict["action"] if verdict["incident_state"] == "resolved" else "another is still open"
        lines = [
            f"{day}: The problem of {incident.day} has gone from {self.model}.",
            f"It was, on {incident.last_day}: {incident.summary}",
        ]
        return self._message("resolved", incident, alarm, day, f"Incident resolved: {outcome}", lines)

    def dismissed(self, incident: Incident, alarm: Message, given: Acknowledgement) -> Message:
        lines = [f"{given.given_by} closed {self.model}'s incident of {incident.day}.", given.note or ""]
        return self._message("dismissed", incident, alarm, incident.last_day, "Incident closed: a false alarm", lines)

    def withdrawn(self, alarm: Message) -> Message:
        """No recovery was seen, so the alarm is left for a person to close."""
        body = (
            f"Incident withdrawn: {alarm.action}\nThe days of {self.model} were judged again, and no longer show what "
            f"was told of {alarm.day}. Check that their rows, labels or settings were meant to change."
        )
        return replace(alarm, kind="withdrawn", body=body)

    def _story(
        self, kind: MessageKind, incident: Incident, alarm: Message | None, headline: str, reason: str = ""
    ) -> Message:
        day = incident.last_day
        lines = [reason, f"{day}: {incident.summary}", *self._details(incident, day)]
        return self._message(kind, incident, alarm, day, headline, lines)

    def _message(
        self, kind: MessageKind, incident: Incident, alarm: Message | None, day: date, headline: str, lines: list[str]
    ) -> Message:
        title = alarm.title if alarm else f"whydrift: {self.model}, incident of {incident.day}"
        body = "\n".join(filter(None, [headline, day_link(self.model, day), *lines]))
        broken = column_of(self.connection, incident) if incident.cause == "data" else None
        return Message(day, kind, incident.action, title, body, incident.day, broken)

    def _details(self, incident: Incident, day: date) -> list[str]:
        """The first suspects and segments, and the change in loss, unless the day is about another incident."""
        verdict, suspected, segments, changes = (
            rows_of(self.connection, table, self.model, day)[:MOST_LISTED]
            for table in (verdicts, suspects, suspect_segments, loss_changes)
        )
        if verdict[0]["incident_day"] != incident.day:
            return []
        return [
            *(f"Suspect {row['rank']}: {row['feature']} ({row['evidence']})" for row in suspected),
            *(f"Segment {row['rank']}: {row['description']}" for row in segments),
            *(
                "Change in {metric}: {change:+.3g}, of which mix {mix:+.3g} and rate {rate:+.3g}".format(**row)
                for row in changes
                if None not in (row["change"], row["mix"], row["rate"])
            ),
        ]
