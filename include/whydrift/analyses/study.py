"""What an analysis is given."""

import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from threading import RLock
from typing import Any, ClassVar, Literal, Protocol, Self, TypeVar

import numpy as np

from whydrift.caching import cached_property
from whydrift.findings import Results
from whydrift.monitor import Monitor
from whydrift.rows import DAY
from whydrift.scan import Reference, Scan
from whydrift.tasks import Task

Stage = Literal["psi", "summary_statistics", "performance", "error_model"]

ENOUGH_ROWS, FEWEST_ROWS, MOST_POOLED_DAYS = 300, 50, 28


class Lesson(Protocol):
    """A dataclass of what is learnt from the reference, once. `whydrift.stored` must be able to store it.

    Raise the number in `name` when its fields or their meaning change: it is then learnt again from the stored sample.
    """

    name: ClassVar[str]

    @classmethod
    def learn(cls, study: "Study") -> Self: ...


L = TypeVar("L", bound=Lesson)


@dataclass
class Study:
    """A monitor with its reference. `recall` may fetch a lesson from somewhere rather than learn it again."""

    task: Task
    reference: Reference
    version: str = ""
    recall: Callable[[Any, "Study"], Any] = lambda kind, study: kind.learn(study)
    _lessons: dict[type, Any] = field(default_factory=dict)
    _learning: RLock = field(default_factory=RLock)

    @property
    def monitor(self) -> Monitor:
        return self.task.monitor

    def lesson(self, kind: type[L]) -> L:
        if kind not in self._lessons:
            with self._learning:  # days are analysed side by side, and one lesson may need another
                if kind not in self._lessons:
                    self._lessons[kind] = self.recall(kind, self)
        return self._lessons[kind]

    @cached_property
    def reference_positions(self) -> dict[str, np.ndarray]:
        """Each feature's bin, for every row of the reference's sample."""
        rows, bins = self.reference.scan.sample.rows, self.reference.plan.bins
        return {name: bins[name].positions(rows, name) for name in self.monitor.feature_names}

    @cached_property
    def pooled_days(self) -> int:
        """How many days are judged together: more than one where the reference's days are thin."""
        scan = self.reference.scan
        days = scan.sample.rows[DAY].drop_null().to_numpy()
        if not len(days):
            return 1
        span = int((days.max() - days.min()) / np.timedelta64(1, "D")) + 1
        return min(math.ceil(ENOUGH_ROWS * span / scan.row_count), MOST_POOLED_DAYS)


@dataclass(frozen=True)
class Day:
    """One day's scan, with those of the earlier days that an analysis asked for. Days with no rows are left out."""

    date: datetime.date
    scan: Scan
    earlier: dict[datetime.date, Scan] = field(default_factory=dict)

    def last(self, days: int) -> list[Scan]:
        """The scans of this many days, ending with this one."""
        return [self.scan, *(scan for day, scan in sorted(self.earlier.items()) if (self.date - day).days < days)]

    def pooled(self, days: int) -> Scan:
        return reduce(Scan.merge, self.last(days))


@dataclass(frozen=True)
class Analysis:
    """One step of a night. It runs for the tasks that are instances of `tasks`, on days that have rows."""

    stage: Stage
    examine: Callable[[Study, Day], Results]
    tasks: type[Task] | tuple[type[Task], ...] = Task
    days_needed: Callable[[Study, datetime.date], int] = lambda study, day: 1  # ending with the day itself
