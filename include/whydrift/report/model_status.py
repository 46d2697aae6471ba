"""Where a model stands on one day: its line of the overview, and the top of its report."""

from dataclasses import dataclass, field, replace
from datetime import date

from whydrift.base.days import DayRange
from whydrift.base.findings import PAGES, Row
from whydrift.report.status import STALE_DAYS
from whydrift.report.wording import STATUSES, Status

STRIP_DAYS = 30


@dataclass(frozen=True)
class Standing:
    model: str
    day: date | None  # None for a comparison, and for a model that has never run
    verdict: Row | None
    suspects: list[Row] = field(default_factory=list)
    recent: dict[date, Row] = field(default_factory=dict)  # verdicts up to the day
    latest: date | None = None  # the last day that has a verdict
    age: int = 0  # in days, when the latest results were asked for

    @property
    def action(self) -> str:
        return self.verdict["action"] if self.verdict else "not_run"

    @property
    def is_stale(self) -> bool:
        return self.age > STALE_DAYS

    @property
    def status(self) -> Status:
        """An old page is still a page, but an old all-clear says nothing about today."""
        status = STATUSES[self.action]
        if self.is_stale and status.tone in ("ok", "watch"):
            return replace(STATUSES["not_run"], title=f"Out of date (was {status.title})")
        return status

    @property
    def precedence(self) -> tuple[bool, int, str]:
        """Lower is worse: an open incident comes first, whatever its latest day says."""
        action = "not_run" if self.is_stale and self.action not in PAGES else self.action
        calm = not self.verdict or self.verdict["incident_state"] in (None, "resolved")
        return calm, list(STATUSES).index(action), self.model

    @property
    def strip(self) -> list[tuple[date, Status]]:
        """Every recent day, whether it ran or not."""
        if self.day is None or not self.recent:
            return []
        days = DayRange(max(DayRange.ending(self.day, STRIP_DAYS).start, min(self.recent)), self.day)
        return [(day, STATUSES[self.recent.get(day, {}).get("action", "not_run")]) for day in days]
