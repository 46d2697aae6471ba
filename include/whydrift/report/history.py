"""All that one report is drawn from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date

from whydrift.base.caching import cached_property
from whydrift.base.days import DayRange
from whydrift.base.findings import Row
from whydrift.report.model_status import Standing
from whydrift.report.wording import rounded

Line = list[float | None]


@dataclass(frozen=True)
class History:
    """Rows by table: those of the report's day, and those of the days up to it. A comparison has only the former."""

    standing: Standing
    tables: Mapping[str, list[Row]]
    over_time: Mapping[str, list[Row]] = field(default_factory=dict)

    def today(self, table: str) -> list[Row]:
        return self.tables.get(table, [])

    def past(self, table: str) -> list[Row]:
        """In the order of their days, ending with the report's own."""
        return self.over_time.get(table, [])

    @property
    def about(self) -> Row:
        """The day's row of `days`."""
        return next(iter(self.today("days")), {})

    @property
    def task(self) -> str | None:
        return next((row["task"] for row in reversed(self.past("days") + self.today("days"))), None)

    @cached_property
    def days(self) -> list[date]:
        """Every day of the calendar, so that one which did not run shows as a gap."""
        standing = self.standing
        return list(DayRange(min(standing.recent), standing.day)) if standing.day and standing.recent else []

    def along_days(self, rows: Iterable[Row], column: str) -> list:
        values = {row["day"]: row[column] for row in rows}
        return [values.get(day) for day in self.days]

    def line(self, rows: Iterable[Row], column: str, digits: int = 4) -> Line:
        """A figure for each day, or nothing at all if no day has one."""
        values = [rounded(value, digits) for value in self.along_days(rows, column)]
        return values if any(value is not None for value in values) else []


def grouped(rows: Iterable[Row], column: str) -> defaultdict:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups
