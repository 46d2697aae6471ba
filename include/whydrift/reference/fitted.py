"""A monitor's reference, and the components that have been fitted on it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, ClassVar, Protocol, Self, TypeVar, cast

import numpy as np

from whydrift.base.caching import cached_property
from whydrift.base.rows import DAY
from whydrift.monitor import Monitor
from whydrift.scan import Plan, Scan
from whydrift.scan.plan import with_kinds
from whydrift.tasks import Task

SUNDAY = 6
ENOUGH_ROWS, FEWEST_ROWS, MOST_POOLED_DAYS = 300, 50, 28


class Component(Protocol):
    """A dataclass of what is learnt from the reference, once. `whydrift.base.stored` must be able to store it.

    Raise the number in `name` when its fields or their meaning change: it is then learnt again from the stored sample.
    One whose `fit` reads other components lists them in a class attribute, `needs`.
    """

    name: ClassVar[str]

    @classmethod
    def fit(cls, reference: "Reference") -> Self: ...


C = TypeVar("C", bound=Component)
T = TypeVar("T", bound=Task)


@dataclass
class Reference:
    """`reference[Expectation]` is a component that has been provided. Looking one up never fits it."""

    task: Task
    plan: Plan
    scan: Scan
    version: str = ""
    _components: dict[type, Any] = field(default_factory=dict)
    _obtaining: dict[type, Lock] = field(default_factory=dict)  # so that threads share one fit

    def __post_init__(self) -> None:
        self.task = with_kinds(self.task, self.plan.columns).knowing(self.plan.fitted)

    @property
    def monitor(self) -> Monitor:
        return self.task.monitor

    def task_as(self, kind: Callable[..., T]) -> T:
        """The task, for code that runs only where it has the ability that `kind` stands for."""
        return cast(T, self.task)

    def __getitem__(self, kind: type[C]) -> C:
        return self._components[kind]

    def provide(self, kinds: Iterable[type[Component]], obtain: Callable[[Any], Any] | None = None) -> Self:
        """Add the components that it lacks, each after those that it `needs`. By default they are fitted here."""
        for kind in kinds:
            with self._obtaining.setdefault(kind, Lock()):
                if kind not in self._components:
                    self.provide(getattr(kind, "needs", ()), obtain)
                    self._components[kind] = obtain(kind) if obtain else kind.fit(self)
        return self

    @cached_property
    def last_weekday(self) -> int:
        """Sunday, or for a log that rests at the weekend, its last working day."""
        days = self.scan.sample.rows[DAY].drop_null().to_numpy().astype(np.int64) + 3  # from a Monday
        return int((days % 7).max()) if len(days) and np.ptp(days) >= 7 else SUNDAY

    @cached_property
    def positions(self) -> dict[str, np.ndarray]:
        """Each feature's bin, for every row of the reference's sample."""
        rows, bins = self.scan.sample.rows, self.plan.bins
        return {name: bins[name].positions(rows, name) for name in self.monitor.feature_names}

    @cached_property
    def pooled_days(self) -> int:
        """How many days are judged together: more than one where the reference's days are thin."""
        scan = self.scan
        days = scan.sample.rows[DAY].drop_null().to_numpy()
        if not len(days):
            return 1
        span = int((days.max() - days.min()) / np.timedelta64(1, "D")) + 1
        return min(math.ceil(ENOUGH_ROWS * span / scan.row_count), MOST_POOLED_DAYS)
