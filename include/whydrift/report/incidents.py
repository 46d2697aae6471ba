"""An incident with all that belongs to it, and what it amounted to on a given day."""

from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection, select

from whydrift.base.findings import PAGES, Row
from whydrift.report.history import grouped
from whydrift.report.wording import LABELS, Label
from whydrift.warehouse.acknowledgements import Acknowledgement, read_acknowledgements
from whydrift.warehouse.tables.operations import retrain_requests
from whydrift.warehouse.tables.verdicts import findings, incidents


@dataclass(frozen=True)
class Concern:
    """An open incident, a failed run or a broken monitor file."""

    kind: str  # a key of `LABELS`
    cause: str
    summary: str
    day: date  # on which it opened
    summary_day: date
    story: "Story | None" = None
    acknowledgement: Acknowledgement | None = None
    promotion: Row | None = None  # the request that put a new model in place

    @property
    def is_in_hand(self) -> bool:
        return bool(self.acknowledgement or self.promotion)

    @property
    def label(self) -> Label:
        if self.promotion:
            return LABELS["promoted"]
        label = LABELS[self.kind]
        if self.acknowledgement:
            return replace(label, title=f"{label.title} (acknowledged)", tone="watch")
        return replace(label, tone="page")

    @property
    def fault(self) -> tuple[str, date] | None:
        """The column that broke, and when. Other models may share them."""
        return (self.story.column, self.day) if self.story and self.story.column else None


@dataclass(frozen=True)
class Story:
    incident: Row
    pages: list[Row]  # the verdicts that it led, oldest first
    column: str | None  # the input whose breaking opened it
    acknowledgements: list[Acknowledgement]
    requests: list[Row]  # each with the `retrain_gain` of its verdict
    latest_request: Row | None  # the model's, for this incident or a later one

    @property
    def day(self) -> date:
        return self.incident["day"]

    @property
    def in_force(self) -> Acknowledgement | None:
        return next((each for each in self.acknowledgements[-1:] if not each.ended_day), None)

    @property
    def is_false_alarm(self) -> bool:
        return bool(self.in_force and self.in_force.kind == "false_alarm")

    def is_open(self, day: date, present: bool) -> bool:
        resolved = self.incident["resolved_day"]
        return self.day <= day and not (resolved and resolved <= day) and not (present and self.is_false_alarm)

    def on(self, day: date, present: bool) -> Concern:
        """By its latest page up to the day. A verdict that it led says more than its own row does."""
        told = self.incident | {"day": self.incident["last_day"]}
        led = next((page for page in reversed(self.pages) if page["day"] <= day), None)
        if led and (day < told["day"] or led["day"] == told["day"]):
            told = led
        problem = Concern(told["action"], told["cause"], told["summary"], self.day, told["day"], self)
        if not present:
            return problem
        # A new model answers every call to retrain before it. A page for a later day says that it did not help.
        promotion = self.latest_request
        answered = promotion and promotion["state"] == "promoted" and told["day"] <= promotion["updated_at"].date()
        if not (answered and (told["action"] == "retrain" or promotion in self.requests)):
            promotion = None
        return replace(problem, acknowledgement=self.in_force, promotion=promotion)


def read_stories(connection: Connection, model: str, verdicts: list[Row]) -> list[Story]:
    """Oldest first."""
    by_day = {row["day"]: row for row in verdicts}
    led = grouped(verdicts, "incident_day")
    asked = select(retrain_requests).where(retrain_requests.c.model == model).order_by(retrain_requests.c.day)
    gains = [
        row._asdict() | {"retrain_gain": by_day.get(row.day, {}).get("retrain_gain")}
        for row in connection.execute(asked)
    ]
    requests, acknowledgements = grouped(gains, "incident_day"), read_acknowledgements(connection, model)
    opening = (findings.c.model == model) & (findings.c.day == incidents.c.day) & (findings.c.rank == 1)
    query = select(incidents, findings.c.feature).outerjoin(findings, opening & (findings.c.cause == "data"))
    return [
        Story(
            {column.name: getattr(row, column.name) for column in incidents.c},
            [page for page in led[row.day] if page["action"] in (*PAGES, row.action) and page["day"] <= row.last_day],
            row.feature,
            [each for each in acknowledgements if each.incident_day == row.day],
            requests[row.day],
            next((each for each in gains[-1:] if each["day"] >= row.day), None),
        )
        for row in connection.execute(query.where(incidents.c.model == model).order_by(incidents.c.day))
    ]
