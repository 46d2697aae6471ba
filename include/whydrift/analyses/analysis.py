"""What an analysis is, and the day that it is given."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

from whydrift.base.findings import Results
from whydrift.reference.fitted import Component, Reference
from whydrift.scan import Scan
from whydrift.tasks import Ability

Stage = Literal["psi", "summary_statistics", "performance", "error_model"]
Needs = Callable[[Reference, "Day"], Iterable[type[Component]]]


def always(*components: type[Component]) -> Needs:
    return lambda reference, day: components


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
    """One step of a night. It runs on days that have rows."""

    stage: Stage
    examine: Callable[[Reference, Day], Results]
    needs: Needs = always()  # the pipeline has these fitted before `examine` is called
    ability: Ability | None = None  # that a task must have
    days_needed: Callable[[Reference, datetime.date], int] = lambda reference, day: 1  # ending with the day itself
