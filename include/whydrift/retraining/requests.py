"""Retraining requests: their record, and their way from `requested` to an end."""

import json
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Literal, get_args

from sqlalchemy import Connection, select

from whydrift.base.days import DayRange
from whydrift.base.findings import Cause
from whydrift.errors import WhydriftError
from whydrift.warehouse import Warehouse
from whydrift.warehouse.tables.operations import now, retrain_requests

RequestState = Literal["requested", "running", "promoted", "rejected", "failed", "superseded"]
StoredConditions = list[dict[str, Any]]  # all of which hold in a segment

_JSON = ("suspects", "segments", "excluded_days")


@dataclass(frozen=True)
class Request:
    model: str
    day: date  # of the verdict
    incident_day: date
    since: date  # the day on which the change began
    cause: Cause
    reason: str
    suspects: list[str]
    segments: list[StoredConditions]
    window_start: date
    window_end: date
    excluded_days: list[date]  # those in the window on which the data was broken
    state: RequestState = "requested"
    taken_by: str | None = None
    note: str | None = None

    @property
    def training_days(self) -> list[date]:
        return [day for day in DayRange(self.window_start, self.window_end) if day not in self.excluded_days]

    def as_json(self) -> dict[str, Any]:
        """With dates as text."""
        return json.loads(json.dumps(vars(self), default=str))


def write_request(connection: Connection, request: Request) -> None:
    row = vars(request) | {name: json.dumps(request.as_json()[name], ensure_ascii=False) for name in _JSON}
    connection.execute(retrain_requests.insert().values(**row, requested_at=now(), updated_at=now()))


def read_requests(connection: Connection, model: str, *conditions: Any) -> list[Request]:
    """Oldest first."""
    query = select(*(retrain_requests.c[field.name] for field in fields(Request)))
    query = query.where(retrain_requests.c.model == model, *conditions).order_by(retrain_requests.c.day)
    requests = []
    for found in connection.execute(query):
        row = found._asdict() | {name: json.loads(getattr(found, name)) for name in _JSON}
        row["excluded_days"] = [date.fromisoformat(day) for day in row["excluded_days"]]
        requests.append(Request(**row))
    return requests


def _update(connection: Connection, model: str, condition: Any, **values: Any) -> int:
    update = retrain_requests.update().where(retrain_requests.c.model == model, condition)
    return connection.execute(update.values(**values, updated_at=now())).rowcount


def mark_announced(warehouse: Warehouse, model: str, day: date) -> None:
    with warehouse.writing(model) as connection:
        _update(connection, model, retrain_requests.c.day == day, announced_at=now())


def supersede(connection: Connection, model: str, before: date, note: str) -> None:
    """Close the earlier requests that no job has taken."""
    waiting = (retrain_requests.c.state == "requested") & (retrain_requests.c.day < before)
    _update(connection, model, waiting, state="superseded", note=note)


def take(warehouse: Warehouse, model: str, by: str) -> Request | None:
    """The request that `by` has not finished, or else the one that waits. Two jobs never get the same one."""
    column = retrain_requests.c
    its_own = (column.taken_by == by) & column.state.in_(["running", "failed"])
    with warehouse.writing(model) as connection:
        found = read_requests(connection, model, its_own) or read_requests(
            connection, model, column.state == "requested"
        )
        if not found:
            return None
        _update(connection, model, column.day == found[-1].day, state="running", taken_by=by, note=None)
        return read_requests(connection, model, column.day == found[-1].day)[0]


def set_state(warehouse: Warehouse, model: str, day: date, state: RequestState, note: str) -> None:
    if state not in get_args(RequestState):
        raise WhydriftError(f"{state!r} is not a state of a request. Use one of {', '.join(get_args(RequestState))}.")
    reopened = {"announced_at": None, "taken_by": None} if state == "requested" else {}
    with warehouse.writing(model) as connection:
        if not _update(connection, model, retrain_requests.c.day == day, state=state, note=note or None, **reopened):
            raise WhydriftError(f"{model} has no request of {day} in this warehouse. Check WHYDRIFT_WAREHOUSE.")
