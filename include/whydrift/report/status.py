"""Where each model stands: its latest verdict, and whatever makes that verdict less than the whole story."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from sqlalchemy import Connection, select

from whydrift.base.days import ONE_DAY, DayRange
from whydrift.base.findings import PAGES
from whydrift.retraining.requests import Request, read_requests
from whydrift.verdict import Incident, Verdict
from whydrift.warehouse.history import read_verdicts
from whydrift.warehouse.tables.operations import retrain_requests
from whydrift.warehouse.tables.verdicts import incidents, verdicts

STALE_DAYS = 2  # one day behind is usual: until tonight's run, and west of UTC


@dataclass(frozen=True)
class Status:
    model: str
    verdict: Verdict | None  # the latest; None if the model has no results
    days_behind: int | None
    gaps: list[DayRange]  # the days between its first and its latest that were never run
    open_incidents: list[Incident]
    open_requests: list[Request]

    @property
    def stale(self) -> bool:
        return self.days_behind is None or self.days_behind >= STALE_DAYS

    @property
    def precedence(self) -> tuple[int, str]:
        """Lower is worse. A model that nobody is watching is worse than one that is being watched."""
        action = self.verdict.action if self.verdict else "no_data"
        troubles = [action in PAGES, bool(self.open_incidents), action == "no_data" or self.stale, action == "watch"]
        return [*troubles, True].index(True), self.model


def read_statuses(connection: Connection, models: Iterable[str], due: date) -> list[Status]:
    """Worst first, as of the day that should be the latest by now. With no models, all that the warehouse holds."""
    names = list(models) or connection.scalars(select(verdicts.c.model).distinct()).all()
    return sorted((_status(connection, name, due) for name in dict.fromkeys(names)), key=lambda each: each.precedence)


def _status(connection: Connection, model: str, due: date) -> Status:
    # East of UTC, a day is over before it is due here.
    published = select(verdicts.c.day).where(verdicts.c.model == model, verdicts.c.day <= due + ONE_DAY)
    days = connection.scalars(published.order_by(verdicts.c.day)).all()
    if not days:
        return Status(model, None, None, [], [], [])
    between = (DayRange(before + ONE_DAY, after - ONE_DAY) for before, after in pairwise(days))
    unresolved = select(incidents).where(incidents.c.model == model, incidents.c.state != "resolved")
    return Status(
        model,
        read_verdicts(connection, model, DayRange(days[-1], days[-1]))[0],
        max((due - days[-1]).days, 0),
        [gap for gap in between if gap],
        [Incident(**row._asdict()) for row in connection.execute(unresolved.order_by(incidents.c.day))],
        read_requests(connection, model, retrain_requests.c.state.in_(["requested", "running"])),
    )
