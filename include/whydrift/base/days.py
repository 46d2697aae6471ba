"""Calendar days in a monitor's time zone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class DayRange:
    """From `start` to `end`, inclusive."""

    start: date
    end: date

    @classmethod
    def ending(cls, end: date, days: int) -> "DayRange":
        return cls(end - (days - 1) * ONE_DAY, end)

    def __len__(self) -> int:
        return max((self.end - self.start).days + 1, 0)

    def __iter__(self) -> Iterator[date]:
        return (self.start + offset * ONE_DAY for offset in range(len(self)))

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end

    def __str__(self) -> str:
        return f"{self.start} to {self.end}" if len(self) != 1 else str(self.start)

    def instants(self, timezone: str) -> tuple[datetime, datetime]:
        """The first instant of the range and the first one after it, in UTC."""
        start, end = (datetime.combine(day, time(), ZoneInfo(timezone)) for day in (self.start, self.end + ONE_DAY))
        return start.astimezone(UTC), end.astimezone(UTC)


ALL_DAYS = DayRange(date(1900, 1, 2), date(2199, 12, 30))


def stretches(days: Iterable[date]) -> list[DayRange]:
    """The runs of consecutive days, in order."""
    runs = groupby(enumerate(sorted(days)), lambda pair: pair[1].toordinal() - pair[0])
    return [DayRange(run[0], run[-1]) for run in ([day for _, day in pairs] for _, pairs in runs)]


def yesterday(timezone: str, now: datetime | None = None) -> date:
    """The last day that had ended in the time zone at `now`."""
    return (now or datetime.now(UTC)).astimezone(ZoneInfo(timezone)).date() - ONE_DAY
