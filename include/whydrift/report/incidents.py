"""An incident with all that belongs to it, and what it amounted to on a given day."""

from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection, select

from whydrift.base.findings import PAGES, Row
from whydrift.report.history import grouped
from whydrift.report.wording import LABELS, Label
from whydrift.warehouse.acknowledgements import Acknowledgement, read_acknowledgements
from whydrift.warehouse.tables.operations import retrain_requests
from whydrift.warehouse.tables.verdicts import incidents, suspects


@dataclass(frozen=True)
class Problem:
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

    def on(self, day: date, present: bool) -> Problem:
        """By its latest page up to the day."""
        told = self.incident | {"day": self.incident["last_day"]}
        if day < told["day"]:
            told = next((page for page in reversed(self.pages) if page["day"] <= day), told)
        problem = Problem(told["action"], told["cause"], told["summary"], self.day, told["day"], self)
        if not present:
            return problem
        # A page for a day after the promotion says that it did not help.
        promoted = (each for each in self.requests[-1:] if each["state"] == "promoted")
        promotion = next((each for each in promoted if told["day"] <= each["updated_at"].date()), None)
        return replace(problem, acknowledgement=self.in_force, promotion=promotion)


def read_stories(connection: Connection, model: str, verdicts: list[Row]) -> list[Story]:
    """Oldest first."""
    by_day = {row["day"]: row for row in verdicts}
    pages = grouped((row for row in verdicts if row["action"] in (*PAGES, "no_data")), "incident_day")
    asked = select(retrain_requests).where(retrain_requests.c.model == model).order_by(retrain_requests.c.day)
    gains = (
        {"retrain_gain": by_day.get(row.day, {}).get("retrain_gain")} | row._asdict()
        for row in connection.execute(asked)
    )
    requests, acknowledgements = grouped(gains, "incident_day"), read_acknowledgements(connection, model)
    first_suspect = (suspects.c.model == model) & (suspects.c.day == incidents.c.day) & (suspects.c.rank == 1)
    query = select(incidents, suspects.c.feature.label("first_suspect")).outerjoin(suspects, first_suspect)
    return [
        Story(
            row._asdict(),
            [page for page in pages[row.day] if page["day"] <= row.last_day],
            row.first_suspect if by_day.get(row.day, {}).get("cause") == "data" else None,
            [each for each in acknowledgements if each.incident_day == row.day],
            requests[row.day],
        )
        for row in connection.execute(query.where(incidents.c.model == model).order_by(incidents.c.day))
    ]
