"""Remember which days each block of a long CSV file holds.

A night and a backfill read a file several times, each for a few days. In a log that is in order of time, only the first
of those reads has to parse it all.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.days import DayRange
from whydrift.sources.times import AmbiguousDate, Clock

_FILES = 10_000
_ANY_DAY = DayRange(date.min, date.max)


@dataclass(frozen=True)
class TextBlock:
    start: int  # in bytes of the file's text
    end: int
    escape: str | None  # as far as the file had shown it
    days: DayRange = _ANY_DAY

    def may_hold(self, days: DayRange) -> bool:
        return self.days.start <= days.end and days.start <= self.days.end


def day_span(times: pa.Array | None, clock: Clock) -> DayRange:
    """Every read must see a row that has no day."""
    try:
        days = None if times is None else clock.read(times).cast(pa.date32())
        return _ANY_DAY if not days or days.null_count else DayRange(*pc.min_max(days).as_py().values())
    except (AmbiguousDate, OverflowError):
        return _ANY_DAY


_known: dict[Hashable, list[TextBlock]] = {}


def recall(key: Hashable) -> list[TextBlock] | None:
    return _known.get(key)


def remember(key: Hashable, blocks: list[TextBlock]) -> None:
    if len(_known) >= _FILES:
        _known.clear()
    _known[key] = blocks
