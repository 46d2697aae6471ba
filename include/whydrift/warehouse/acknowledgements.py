"""What people have said of incidents: that they know of one, or that it is a false alarm. Verdicts stay as they are."""

from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Literal

from sqlalchemy import Connection, func, select

from whydrift.base.phrases import listed
from whydrift.errors import WhydriftError
from whydrift.warehouse.database import Warehouse
from whydrift.warehouse.tables.operations import acknowledgements, now
from whydrift.warehouse.tables.verdicts import incidents, verdicts

LONGEST_NOTE = 1000


@dataclass(frozen=True)
class Acknowledgement:
    model: str
    incident_day: date
    number: int
    kind: Literal["acknowledged", "false_alarm"]
    given_by: str
    note: str | None
    until: date | None  # the last judged day that is quiet
    as_of: date  # the model's latest day when it was given
    given_at: datetime
    ended_day: date | None = None
    ended_because: str | None = None


def acknowledge(
    warehouse: Warehouse,
    model: str,
    *,
    by: str,
    note: str | None = None,
    until: date | None = None,
    incident_day: date | None = None,
    false_alarm: bool = False,
) -> list[Acknowledgement]:
    """Quieten the model's open incidents, or the one that opened on `incident_day`."""
    if note and len(note) > LONGEST_NOTE:
        raise WhydriftError(f"The note is over the limit of {LONGEST_NOTE:,} characters. Shorten it.")
    if false_alarm and until:
        raise WhydriftError("A false alarm has no end. Leave out the end, or acknowledge the incident instead.")
    with warehouse.writing(model) as connection:
        if not (as_of := latest_day(connection, model)):
            raise WhydriftError(f"The warehouse has no results for {model}. `whydrift status` lists its models.")
        if until and until < as_of:
            raise WhydriftError(
                f"{model} has been judged up to {as_of}, so an end on {until} is past. Set a later one."
            )
        days = _chosen(connection, model, incident_day)
        if false_alarm and len(days) > 1:
            raise WhydriftError(f"{model} has open incidents of {listed(list(map(str, days)))}. Name the false alarm.")
        numbers = {each.incident_day: each.number for each in read_acknowledgements(connection, model)}
        kind: Literal["acknowledged", "false_alarm"] = "false_alarm" if false_alarm else "acknowledged"
        given = [
            Acknowledgement(model, day, numbers.get(day, 0) + 1, kind, by, note or None, until, as_of, now())
            for day in days
        ]
        connection.execute(acknowledgements.insert(), list(map(asdict, given)))
    return given


def _chosen(connection: Connection, model: str, named: date | None) -> list[date]:
    """A false alarm counts only when it is named, which is how one is opened again."""
    query = select(incidents.c.day).where(incidents.c.model == model, incidents.c.state != "resolved")
    unresolved = set(connection.scalars(query))
    if named and named in unresolved:
        return [named]
    if not (days := sorted(unresolved - false_alarms(connection, model))):
        raise WhydriftError(f"{model} has no open incident, so there is nothing to acknowledge.")
    if named:
        raise WhydriftError(f"{model} has no open incident of {named}. Name {listed(list(map(str, days)), 'or')}.")
    return days


def latest_day(connection: Connection, model: str) -> date | None:
    return connection.scalar(select(func.max(verdicts.c.day)).where(verdicts.c.model == model))


def read_acknowledgements(connection: Connection, model: str) -> list[Acknowledgement]:
    """By incident, oldest first."""
    query = select(acknowledgements).where(acknowledgements.c.model == model).order_by(*acknowledgements.primary_key)
    return [Acknowledgement(**row._asdict()) for row in connection.execute(query)]


def in_force(connection: Connection, model: str) -> dict[date, Acknowledgement]:
    """By incident: its latest, unless a night has ended that."""
    latest = {each.incident_day: each for each in read_acknowledgements(connection, model)}
    return {day: each for day, each in latest.items() if not each.ended_day}


def false_alarms(connection: Connection, model: str) -> set[date]:
    """The incidents that are closed, whatever their state."""
    return {day for day, each in in_force(connection, model).items() if each.kind == "false_alarm"}


def end(connection: Connection, given: Acknowledgement, day: date, because: str) -> None:
    same = (column == getattr(given, column.name) for column in acknowledgements.primary_key)
    connection.execute(acknowledgements.update().where(*same).values(ended_day=day, ended_because=because))
