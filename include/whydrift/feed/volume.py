"""Rows that stop or collapse. The usual volume follows the latest sound days, so growth and seasons are no fault."""

import math
from collections import deque
from datetime import date
from statistics import median

from whydrift.base.days import DayRange
from whydrift.base.findings import Finding, Suspect
from whydrift.feed.intake import WEEKS, FeedBaseline, Intake

FALL_Z = 4.0
SLIGHT, LOW, VERY_LOW, COLLAPSED = 0.9, 1 / 2, 1 / 4, 1 / 8  # of the usual rows
# The days for which a fall must last. Holidays can take four fifths of the rows for days, and more for one.
COLLAPSE_DAYS, HOLIDAY_DAYS, SEASON_DAYS = 2, 5, 14
SATURDAY = 5
FEWEST_DUE = 5  # usual rows, below which chance alone empties more than one day in a hundred and fifty
_MAD_TO_DEVIATION = 1.4826


class Volume:
    """Give it the days in order. A day that falls short teaches it nothing, so a fault never becomes usual."""

    def __init__(self, baseline: FeedBaseline, timestamp: str) -> None:
        self.timestamp = timestamp
        self.by_weekday: list[deque[int]] = [deque(maxlen=WEEKS) for _ in range(7)]
        self.surprises: deque[float] = deque(maxlen=7 * WEEKS)  # absolute log ratios to the day a week before
        self.silence: list[date] = []  # the empty days since the last rows
        self.longest_silence = 0
        self.collapsed_days = self.very_low_days = 0  # in a row
        self.lost = 0.0  # rows that earlier days lack, which may be the undated ones
        days = DayRange.ending(baseline.last_day, len(baseline.rows)) if baseline.last_day else ()
        for day, rows in zip(days, baseline.rows, strict=True):
            if baseline.is_of_log or not rows:
                self._learn(day, rows)
            self.silence = [] if rows else [*self.silence, day]
            self.longest_silence = max(self.longest_silence, len(self.silence))

    def usual(self, weekday: int) -> float | None:
        rows = self.by_weekday[weekday]
        return median(rows) if rows else None

    def is_due(self, day: date) -> bool:
        """Until a weekday has been seen, working days are due. A log with no regular day is late after a long gap."""
        usual = [self.usual(weekday) for weekday in range(7)]
        if None not in usual and all((rows or 0) < FEWEST_DUE for rows in usual):
            return len(self.silence) >= 2 * self.longest_silence
        today = usual[day.weekday()]
        return day.weekday() < SATURDAY if today is None else today >= FEWEST_DUE

    def check(self, day: date, intake: Intake) -> list[Finding]:
        rows, usual = intake.volume, self.usual(day.weekday())
        if usual is None and rows and day.weekday() < SATURDAY:
            usual = self._quietest()
        if usual:  # a day that is only as quiet as a weekend may be a holiday
            has_collapsed = rows < min(COLLAPSED * usual, LOW * (self._quietest() or 0))
            self.collapsed_days = self.collapsed_days + 1 if has_collapsed else 0
            self.very_low_days = self.very_low_days + 1 if rows < VERY_LOW * usual else 0
        findings = self._shortfall(day, intake, usual) if usual else []
        if findings or (not rows and self.is_due(day)):
            self.lost += (usual or 0) - rows
        elif rows or usual is not None:
            self._learn(day, rows)
        if rows:
            for empty in self.silence:  # rows have resumed, so a weekday that never had any rests
                if not self.by_weekday[empty.weekday()]:
                    self._learn(empty, 0)
                    self.longest_silence = max(self.longest_silence, len(self.silence))
        self.silence = [] if rows else [*self.silence, day]
        return findings

    def _learn(self, day: date, rows: int) -> None:
        seen = self.by_weekday[day.weekday()]
        if rows and seen and seen[-1]:
            self.surprises.append(abs(math.log(rows / seen[-1])))
        seen.append(rows)

    def _quietest(self) -> float | None:
        return min(filter(None, map(self.usual, range(7))), default=None)

    def _shortfall(self, day: date, intake: Intake, usual: float) -> list[Finding]:
        rows, seen = intake.volume, sorted(self.by_weekday[day.weekday()])
        # The lower quartile, which a campaign does not move.
        floor = (seen[len(seen) // 4] or usual) if seen else LOW * usual
        spread = _MAD_TO_DEVIATION * median(self.surprises or [0]) / math.sqrt(2)
        if rows >= floor * min(SLIGHT, math.exp(-FALL_Z * math.hypot(spread, floor**-0.5))):
            return []
        fall, missing = f"{day} has {rows:,} rows, against about {usual:,.0f} on a usual {day:%A}", usual - rows
        undated = intake.undated - self.lost
        suspects: tuple[Suspect, ...] = ()
        if may_be_undated := undated >= missing / 2:
            evidence = f"{self.timestamp} cannot be read in {intake.undated:,} rows of the source"
            fall, suspects = f"{fall}, and {evidence}", (Suspect(self.timestamp, evidence),)
            if undated <= 2 * missing:
                return [Finding("unreadable_times", "data", "now", f"{fall}.", suspects)]
        if not rows or (rows >= LOW * floor and not may_be_undated):
            return []  # the verdict counts empty days itself
        days = HOLIDAY_DAYS if may_be_undated or self.very_low_days >= HOLIDAY_DAYS else SEASON_DAYS
        if self.collapsed_days >= COLLAPSE_DAYS and rows < VERY_LOW * floor:
            days = COLLAPSE_DAYS
        summary = f"{fall}. Check the job that writes the log, or rebaseline if the fall is real and will stay."
        return [Finding("low_volume", "data", "lasting", summary, suspects, days=days)]
