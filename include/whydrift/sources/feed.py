"""A monitor's rows as a stream of batches."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from whydrift.base.days import ONE_DAY, DayRange, yesterday
from whydrift.base.rows import CATEGORICAL, Column, DataProblem, label_digest, merge_problems, whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, Source
from whydrift.monitor.schema import LabelSettings
from whydrift.sources.batches import BATCH_BYTES, Batch, Reader, ReadRequest, batch_rows, first_rows
from whydrift.sources.dating import Calendar
from whydrift.sources.decoding import Decoder
from whydrift.sources.frames import FrameReader
from whydrift.sources.identity import id_keys
from whydrift.sources.labels import index_labels
from whydrift.sources.maturity import Maturity, last_delivery
from whydrift.sources.readers import reader_for
from whydrift.sources.times import AmbiguousDate, Clock, date_orders
from whydrift.sources.values import VERBATIM, to_text

_SURVEYED_ON_A_DRIVER = 1_000_000


@dataclass(frozen=True)
class Feed:
    reader: Reader
    decode: Decoder
    whole: bool = True  # false for one worker's share, which leaves `out_of_all` to the driver

    def batches(self) -> Iterator[Batch]:
        """Batches for `decode`. The last one tells of any rows that belong to no day."""
        return _gather(self.pieces())

    def pieces(self) -> Iterator[Batch]:
        """The same rows as the reader gives them, so that no piece spans two files."""
        calendar = self.decode.calendar
        undated: tuple[DataProblem, ...] = ()
        dated = None
        for batch in self.reader.read(self.decode.request):
            try:
                dated = calendar.add_days(batch)
            except AmbiguousDate:
                calendar = replace(calendar, clock=replace(calendar.clock, day_first=self._day_comes_first()))
                dated = calendar.add_days(batch)
            undated = merge_problems(undated + dated.problems)
            if len(dated.table):
                yield replace(dated, problems=())
        if dated and undated:
            yield Batch(dated.table[:0], problems=self.out_of_all(undated) if self.whole else undated)

    def out_of_all(self, undated: tuple[DataProblem, ...]) -> tuple[DataProblem, ...]:
        """Rows with no day, out of the whole source: their share is then the same whichever days are read."""
        total = self.reader.count() if undated else 0
        if undated and undated[0].count == total:
            example = f"; one is shaped like {undated[0].example!r}" if undated[0].example else ""
            raise WhydriftError(
                f"No time in `{undated[0].column}` can be read{example}. Set `timestamp` to the column of times, "
                "or `timestamp_format` to their format, such as '%d/%m/%Y %H:%M'."
            )
        return tuple(replace(problem, out_of=total) for problem in undated)

    def _day_comes_first(self) -> bool | None:
        """What the source's other dates show: 13/01/2024 settles 01/02/2024. None if they show nothing, or both."""
        name, orders = self.decode.calendar.clock.column, set()
        for batch in self.reader.read(ReadRequest((name,))):
            if name in batch.table.column_names:
                day_first, month_first, _ = date_orders(to_text(whole(batch.table[name])).unique())
                orders |= {order for order, rows in ((True, day_first), (False, month_first)) if rows.any()}
        return orders.pop() if len(orders) == 1 else None


def _gather(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Join small neighbours of one shape, since each batch has a fixed cost for each column."""
    held: list[Batch] = []
    rows = size = 0
    for batch in batches:
        table = batch.table
        if held and (
            rows + len(table) > batch_rows(table.num_columns)
            or size + table.nbytes > BATCH_BYTES
            or batch.problems
            or table.schema != held[0].table.schema
        ):
            yield _joined(held)
            rows = size = 0
        held.append(batch)
        rows, size = rows + len(table), size + table.nbytes
        if rows >= (most := batch_rows(table.num_columns)) or len(table) >= most // 4:  # joining copies the rows
            yield _joined(held)
            rows = size = 0
    if held:
        yield _joined(held)


def _joined(held: list[Batch]) -> Batch:
    """Empties the list, so that the rows are freed as soon as their consumer is done."""
    joined = replace(held[-1], table=pa.concat_tables([batch.table for batch in held]))
    held.clear()
    return joined


def open_log(
    monitor: Monitor, columns: Mapping[str, Column], days: DayRange | None, source: Source | None = None
) -> Feed:
    """The rows of some days, or all rows. A source other than the monitor's own holds its own labels."""
    decoder = decoder_for(monitor, columns, days, source)
    if source is None and monitor.labels.source and monitor.target and monitor.target in columns:
        reader = reader_for(monitor.labels.source, may_be_empty=True)
        labels = index_labels(monitor, reader, columns[monitor.target], lambda: logged_keys(monitor, days))
        decoder = replace(decoder, labels=labels)
    return Feed(reader_for(source or monitor.source), decoder)


def open_frame(monitor: Monitor, columns: Mapping[str, Column], data: Any, days: DayRange | None = None) -> Feed:
    """The rows of a pandas data frame or an Arrow table: all of them, or those of some days."""
    return Feed(FrameReader(data), decoder_for(monitor, columns, days))


def decoder_for(
    monitor: Monitor, columns: Mapping[str, Column], days: DayRange | None, source: Source | None = None
) -> Decoder:
    calendar = Calendar(Clock.of(monitor, monitor.timestamp), days)
    verbatim = {
        name: replace(columns[name], choices=VERBATIM)
        for name, settings in monitor.columns.items()
        if settings.verbatim and name in columns and columns[name].kind == "categorical"
    }
    labels, maturity = monitor.labels, None
    if monitor.target and monitor.target in columns and (labels.absent_means is not None or labels.exclude):
        as_of = _labels_as_of(monitor, columns) if days and not source and labels.absent_means is not None else None
        maturity = Maturity(labels, monitor.target, columns[monitor.target], as_of)
    return Decoder({**columns, **verbatim}, calendar, monitor.id, monitor.target, maturity=maturity)


def _labels_as_of(monitor: Monitor, columns: Mapping[str, Column]) -> date:
    """The last day up to which labels have been delivered.

    Delivery times say so. Without them it is the night's own day, or for an old night, the last later day with a label.
    """
    labels, target, latest = monitor.labels, monitor.target or "", yesterday(monitor.timezone)
    if labels.source and labels.timestamp:
        return min(last_delivery(monitor, reader_for(labels.source, may_be_empty=True)), latest)
    if not (night := monitor.night) or night >= latest:
        return latest
    later = DayRange(night + ONE_DAY, min(night + (2 * labels.wait_days + 1) * ONE_DAY, latest))
    as_delivered = monitor.model_copy(update={"labels": LabelSettings(source=labels.source)})
    feed = open_log(as_delivered, {target: columns[target]}, later)
    days = (each for batch in feed.batches() for each in feed.decode(batch).items())
    return max((day for day, rows in days if day and label_digest(rows.table, target)), default=night)


def stored_values(
    monitor: Monitor, names: Iterable[str], days: DayRange | None, source: Source | None
) -> Iterator[Batch]:
    """Stored values to learn kinds and spellings from. With Spark they may be billions, so the first must do."""
    feed = open_log(monitor, dict.fromkeys(names, CATEGORICAL), days, source or monitor.source)
    return first_rows(feed.pieces(), _SURVEYED_ON_A_DRIVER if monitor.engine == "spark" else None)


def logged_keys(monitor: Monitor, days: DayRange | None) -> np.ndarray:
    """The key of each row's id, sorted."""
    tables = (piece.table for piece in open_log(monitor, {}, days).pieces())
    parts = [id_keys(whole(table[monitor.id])) for table in tables if monitor.id in table.column_names]
    keys = np.concatenate([np.empty(0, np.uint64), *parts])
    keys.sort()
    return keys


def has_rows(monitor: Monitor, day: date) -> bool:
    """Reads the times alone, and stops at the first row of the day."""
    return any(len(batch.table) for batch in open_log(monitor, {}, DayRange(day, day)).pieces())
