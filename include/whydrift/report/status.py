"""Where each model stands: its gravest open incident or failure, and only then its latest verdict."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise
from types import MappingProxyType
from typing import Self

from sqlalchemy import Connection, select

from whydrift.base.caching import cached_property
from whydrift.base.days import ONE_DAY, DayRange, yesterday
from whydrift.base.findings import PAGES, Row
from whydrift.report.history import calendar_of
from whydrift.report.incidents import Concern, Story, read_stories
from whydrift.report.wording import LABELS, Label
from whydrift.retraining.requests import Request, read_requests
from whydrift.warehouse.failures import Failure, open_failures
from whydrift.warehouse.tables.verdicts import verdicts

STALE_DAYS = 2  # one day behind is usual: until tonight's run, and west of UTC
STRIP_DAYS = 30

Mistakes = Mapping[str, str]  # by model
NO_MISTAKES: Mistakes = MappingProxyType({})


@dataclass(frozen=True)
class ModelStatus:
    model: str
    day: date | None  # None for a comparison, and for a model that has never run
    verdicts: dict[date | None, Row] = field(default_factory=dict)  # of all its days
    days: list[date] = field(default_factory=list)  # those that were run and are in view, in order
    latest: date | None = None
    stories: list[Story] = field(default_factory=list)  # oldest first
    requests: list[Request] = field(default_factory=list)
    failure: Failure | None = None
    days_behind: int = 0  # when the latest results were asked for

    def on(self, day: date | None) -> Self:
        return self if day == self.day else replace(self, day=day, days_behind=0)

    def without_later_days(self) -> Self:
        last = self.day or date.max
        return replace(self, days=[day for day in self.days if day <= last])

    @property
    def verdict(self) -> Row | None:
        return self.verdicts.get(self.day)

    @property
    def is_stale(self) -> bool:
        return self.days_behind >= STALE_DAYS

    @property
    def is_past(self) -> bool:
        """What people and jobs have done since belongs to the present, and not to an earlier day."""
        return bool(self.day and self.latest and self.day < self.latest)

    @property
    def gaps(self) -> list[DayRange]:
        """The days between its first and its latest that were never run."""
        days = (day for day in self.days if self.day and day <= self.day)
        return [gap for before, after in pairwise(days) if (gap := DayRange(before + ONE_DAY, after - ONE_DAY))]

    @property
    def open_requests(self) -> list[Request]:
        last = self.day or date.max
        return [each for each in self.requests if each.state in ("requested", "running") and each.day <= last]

    @property
    def neighbours(self) -> tuple[date | None, date | None]:
        """The days that were run just before and just after its own."""
        day = self.day or date.max
        before, after = (each for each in self.days if each < day), (each for each in self.days if each > day)
        return max(before, default=None), min(after, default=None)

    @cached_property
    def problems(self) -> list[Concern]:
        """Those that need a person come first, then the gravest, then the newest."""
        day, present = self.day, not self.is_past
        found = [story.on(day, present) for story in self.stories if day and story.is_open(day, present)]
        if self.failure and (present or self.failure.day == day):
            found.append(Concern(self.failure.kind, "none", self.failure.cause, self.failure.day, self.failure.day))
        return sorted(found, key=lambda each: (each.is_in_hand, _gravity(each.kind), -each.day.toordinal()))

    @property
    def evidence_day(self) -> date | None:
        """While labels lag, the day's own verdict says little, and the evidence is that of the latest page."""
        pages = self.verdict and self.verdict["action"] in PAGES
        return next((each.summary_day for each in self.problems if each.story and not pages), self.day)

    @property
    def kind(self) -> str:
        """A key of `LABELS`."""
        if self.problems:
            return self.problems[0].kind
        if not self.verdict:
            return "not_run"
        closed = any(each.is_false_alarm and each.day == self.verdict["incident_day"] for each in self.stories)
        return "false_alarm" if closed and self.verdict["action"] in PAGES else self.verdict["action"]

    @property
    def label(self) -> Label:
        """An old page is still a page, but an old all-clear says nothing about today."""
        if self.problems:
            return self.problems[0].label
        label = LABELS[self.kind]
        if self.is_stale and label.tone in ("ok", "watch"):
            return replace(LABELS["not_run"], title=f"Out of date (was {label.title})")
        return label

    @property
    def needs_person(self) -> bool:
        return self.label.tone == "page"

    @property
    def need(self) -> tuple:
        """Lower is more urgent. Of two that page, one whose results are old can wait, unless its runs now fail."""
        tiers = [self.needs_person, self.label.tone == "unknown", bool(self.problems), True]
        began = self.problems[0].day if self.problems else self.day or date.max
        return tiers.index(True), self.is_stale and not self.failure, _gravity(self.kind), date.max - began, self.model

    @property
    def strip(self) -> list[tuple[date, Label]]:
        """The latest days, whether they ran or not; or those around the day, if it is before them."""
        if not self.day or not self.days:
            return []
        at = bisect_left(self.days, self.day)
        days = calendar_of({*self.days[max(at - STRIP_DAYS, 0) : at + STRIP_DAYS], self.day})
        first = max(min(len(days) - STRIP_DAYS, days.index(self.day) - STRIP_DAYS // 3), 0)
        actions = ((day, self.verdicts.get(day, {}).get("action", "not_run")) for day in days[first:][:STRIP_DAYS])
        return [(day, LABELS[action]) for day, action in actions]


def _gravity(kind: str) -> int:
    return list(LABELS).index(kind)


@dataclass(frozen=True)
class Group:
    """Models that broke on one column on one day, which points upstream; or one model alone."""

    statuses: list[ModelStatus]
    column: str | None = None
    day: date | None = None


def groups_of(statuses: Sequence[ModelStatus]) -> list[Group]:
    """In the order of their first members."""
    faults = {each.model: [p.fault for p in each.problems if p.fault] for each in statuses}
    groups, left = [], list(statuses)
    while left:
        sharing = {fault: [each for each in left if fault in faults[each.model]] for fault in faults[left[0].model]}
        shared = [Group(members, *fault) for fault, members in sharing.items() if len(members) > 1]
        groups.append(max(shared, key=lambda group: len(group.statuses), default=Group(left[:1])))
        placed = {each.model for each in groups[-1].statuses}
        left = [each for each in left if each.model not in placed]
    return groups


def read_statuses(
    connection: Connection, models: Iterable[str] | None, day: date | None = None, broken: Mistakes = NO_MISTAKES
) -> list[ModelStatus]:
    """By need, on the day or else on each one's latest. With None for models, all that the warehouse knows.

    `broken` has the mistake in each model's monitor file, where the caller sees one that no night has met yet.
    """
    seen = {model: Failure(model, yesterday("UTC"), "monitor_file", mistake) for model, mistake in broken.items()}
    failures = open_failures(connection) | seen
    if models is None:
        models = [*connection.scalars(select(verdicts.c.model).distinct()), *failures]
    statuses = (_status(connection, name, day, failures.get(name)) for name in dict.fromkeys(models))
    return sorted(statuses, key=lambda each: each.need)


def _status(connection: Connection, model: str, day: date | None, failure: Failure | None) -> ModelStatus:
    rows = connection.execute(select(verdicts).where(verdicts.c.model == model).order_by(verdicts.c.day))
    found = {row.day: row._asdict() for row in rows}
    # East of UTC, a day is over before it is due here. A later one has yet to happen.
    due = yesterday("UTC")
    latest = max((each for each in found if each <= due + ONE_DAY), default=min(found, default=None))
    behind = max((due - latest).days, 0) if latest and not day else 0
    stories, requests = read_stories(connection, model, list(found.values())), read_requests(connection, model)
    return ModelStatus(model, day or latest, found, list(found), latest, stories, requests, failure, behind)
