"""All that one report is drawn from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain, pairwise
from typing import Any, Self

from whydrift.base.findings import Row
from whydrift.report.wording import rounded

LONGEST_GAP = 7  # of days that did not run, on a chart

Line = list[float | None]


@dataclass(frozen=True)
class History:
    """Rows by table and day, with one day in view. A comparison has no calendar, and its one day is None."""

    tables: Mapping[str, Mapping[date | None, list[Row]]]
    days: list[date]
    day: date | None
    segments: list[str] = field(default_factory=list)  # those that have rows of `performance` for every day
    _lines: dict[tuple, Line] = field(default_factory=dict, repr=False)  # shared by the views of all days

    @classmethod
    def of_comparison(cls, tables: Mapping[str, list[Row]]) -> Self:
        return cls({name: {None: rows} for name, rows in tables.items()}, [], None)

    def on(self, day: date | None) -> Self:
        return replace(self, day=day)

    def today(self, table: str) -> list[Row]:
        return self.tables.get(table, {}).get(self.day, [])

    def all_days(self, table: str) -> list[Row]:
        """In the order of their days."""
        return [row for rows in self.tables.get(table, {}).values() for row in rows]

    @property
    def about(self) -> Row:
        """The day's row of `days`."""
        return next(iter(self.today("days")), {})

    @property
    def task(self) -> str | None:
        return self.about.get("task") or next((row["task"] for row in reversed(self.all_days("days"))), None)

    def along_days(self, rows: Iterable[Row], columns: Iterable[str], digits: int = 4) -> dict[str, list]:
        """For each column that has a value on some day, the list of its values by day."""
        by_day = {row.get("day"): row for row in rows}
        found = [by_day.get(day, {}) for day in self.days] or [by_day.get(None, {})]
        lines = {column: [row.get(column) for row in found] for column in columns}
        return {
            column: [rounded(value, digits) if type(value) is float else value for value in line]
            for column, line in lines.items()
            if line.count(None) < len(line)
        }

    def line(self, table: str, column: str, **where: Any) -> Line:
        """A figure for each day of the calendar, or nothing at all if no day has one."""
        if (key := (table, column, *where.items())) not in self._lines:
            rows = (row for row in self.all_days(table) if where.items() <= row.items())
            self._lines[key] = self.along_days(rows, [column]).get(column, []) if self.days else []
        return self._lines[key]


def calendar_of(days: Iterable[date]) -> list[date]:
    """With the days between them, so that one which did not run shows as a gap. A long gap is cut short."""
    ordered = sorted(day.toordinal() for day in days)
    runs = (range(day, min(after, day + LONGEST_GAP + 1)) for day, after in pairwise(ordered))
    return list(map(date.fromordinal, chain(*runs, ordered[-1:])))


def grouped(rows: Iterable[Row], column: str) -> defaultdict:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups
