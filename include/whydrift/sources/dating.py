"""Give each row its day, and keep the rows of the days that are wanted."""

from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.days import ONE_DAY, DayRange
from whydrift.base.rows import DAY, DataProblem, whole
from whydrift.errors import WhydriftError
from whydrift.sources.batches import Batch
from whydrift.sources.examples import example
from whydrift.sources.times import WALL_CLOCK, AmbiguousDate, Clock
from whydrift.sources.values import mask

TIME = "__time__"  # the wall clock; null where the time is absent or unreadable


def file_days(days: DayRange, timezone: str) -> DayRange:
    """The {day} files that can hold rows of these days, whether they are cut at local midnight or at UTC's."""
    start, end = days.instants(timezone)
    return DayRange(min(days.start, start.date()), max(days.end, (end - end.resolution).date()))


@dataclass(frozen=True)
class Calendar:
    clock: Clock
    days: DayRange | None

    def add_days(self, batch: Batch) -> Batch:
        """Add TIME and DAY. With a range, rows of other days leave, and those with no day leave as a problem."""
        table, name, problems = batch.table, self.clock.column, batch.problems
        times = self._times(batch)
        days = times.cast(pa.date32())
        if batch.file_day:
            days = self._within_reach(days, batch.file_day)
        table = table.append_column(TIME, times).append_column(DAY, days)
        if self.days is None:
            return Batch(table, batch.file_day, problems)
        if days.null_count:
            undated = whole(table[name]).filter(days.is_null())
            problems += (DataProblem(name, "unreadable", len(undated), example(undated), out_of=len(table)),)
        wanted = mask(pc.and_(pc.greater_equal(days, self.days.start), pc.less_equal(days, self.days.end)))
        return Batch(table if wanted.all() else table.filter(wanted), batch.file_day, problems)

    def _times(self, batch: Batch) -> pa.Array:
        if self.clock.column in batch.table.column_names:
            try:
                return self.clock.read(whole(batch.table[self.clock.column]))
            except AmbiguousDate:
                if self.days:  # without a range the times only describe the rows, which are all wanted
                    raise
        elif self.days and not batch.file_day:
            raise WhydriftError(
                f"{batch.origin} has no column `{self.clock.column}`. Set `timestamp` to the column of each row's time."
            )
        return pa.nulls(len(batch.table), WALL_CLOCK)

    def _within_reach(self, days: pa.Array, file_day: date) -> pa.Array:
        """A row counts on the day of its time if that day reads this file, and otherwise on the file's day."""
        neighbours = DayRange(file_day - ONE_DAY, file_day + ONE_DAY)
        readers = [day for day in neighbours if file_day in file_days(DayRange(day, day), self.clock.timezone)]
        return pc.if_else(pc.is_in(days, pa.array(readers, pa.date32())), days, pa.scalar(file_day))
