"""What every reader is asked, and what it gives."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, Literal, Protocol
from zoneinfo import ZoneInfo

import pyarrow as pa

from whydrift.base.days import ONE_DAY, DayRange
from whydrift.base.rows import DataProblem
from whydrift.errors import WhydriftError
from whydrift.sources.times import EPOCH_SECONDS, TICKS_A_SECOND, Clock

BATCH_ROWS = 131_072
BATCH_BYTES = 64 * 2**20
LONGEST_ROW = 64 * 2**20  # of text
_LARGEST = 2**63 - 1
_CLOCK_CHANGE = timedelta(hours=1)
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")

TimeForm = Literal["instant", "wall clock", "instant or wall clock", "date", "number", "text"]


def batch_rows(width: int) -> int:
    """For rows of so many values, those in lists included."""
    return max(min(BATCH_ROWS, BATCH_BYTES // (8 * max(width, 1))), 1)


@dataclass(frozen=True)
class WantedDays:
    """The days that are wanted. A reader may give other rows too, and must give those that have no readable time."""

    clock: Clock
    days: DayRange

    def ranges(self, form: TimeForm | None) -> list[tuple[Any, Any]]:
        """The stored times worth reading, as each range's first value and the one past it. Empty if all are."""
        start, end = self.days.instants(self.clock.timezone)
        if form == "instant":
            return [(start, end)]
        if form == "date":
            return [(self.days.start, self.days.end + ONE_DAY)]
        if form == "instant or wall clock":
            return [(start.date() - ONE_DAY, end.date() + 2 * ONE_DAY)]
        if form == "wall clock" and (zone := self.clock.stored_zone):
            first, last = (each.astimezone(ZoneInfo(zone)).replace(tzinfo=None) for each in (start, end))
            return [(first - _CLOCK_CHANGE, last + _CLOCK_CHANGE)]
        if form == "wall clock":
            return [(datetime.combine(self.days.start, time()), datetime.combine(self.days.end + ONE_DAY, time()))]
        if form != "number" or self.clock.format:
            return []
        # The days in each unit since 1970, and every number that is in no such unit: the clock will judge those.
        least, most = EPOCH_SECONDS
        edges = (least, int(start.timestamp()) - 1, int(end.timestamp()), most)
        bounds = [-_LARGEST, *(min(edge * ticks, _LARGEST) for ticks in TICKS_A_SECOND for edge in edges)]
        return list(zip(bounds[::2], bounds[1::2], strict=False))


@dataclass(frozen=True)
class ReadRequest:
    names: tuple[str, ...] | None = None  # None asks for every column
    window: WantedDays | None = None
    categorical: frozenset[str] = frozenset()  # worth reading as dictionaries
    verbatim: frozenset[str] = frozenset()  # their padding is part of the value

    def match(self, stored: Sequence[str]) -> dict[str, str]:
        """The stored name of each wanted column that is present: the same name, or else one that differs in style."""
        names = self.names
        if names is None:
            names = tuple(name for name in stored if name and not _PANDAS_INDEX.fullmatch(name))
        exact: dict[str, list[str]] = {name: [] for name in names}
        similar: dict[str, list[str]] = {}
        for name in stored:
            (exact[name] if name in exact else similar.setdefault(_plain(name), [])).append(name)
        matches = {name: exact[name] or similar.get(_plain(name), []) for name in names}
        for name, found in matches.items():
            if len(found) > 1:
                raise WhydriftError(f"Several columns could be {name!r}: {found}. Rename all but one in the source.")
        return {name: found[0] for name, found in matches.items() if found}


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


@dataclass(frozen=True)
class Batch:
    """Untyped rows, under the monitor's spelling of the column names."""

    table: pa.Table
    file_day: date | None = None  # the {day} in the path that they came from
    problems: tuple[DataProblem, ...] = ()  # about rows that are not in the table
    origin: str = "The source"  # for messages


class Reader(Protocol):
    def read(self, request: ReadRequest) -> Iterator[Batch]: ...

    def count(self) -> int:
        """The rows in the whole source."""
        return sum(len(batch.table) for batch in self.read(ReadRequest(())))


def first_rows(batches: Iterable[Batch], at_least: int | None) -> Iterator[Batch]:
    """Whole batches until there are that many rows; with None, all of them."""
    rows = 0
    for batch in batches:
        yield batch
        rows += len(batch.table)
        if at_least and rows >= at_least:
            return


def blank_table(rows: int) -> pa.Table:
    """Rows with no columns: a file that holds no wanted column still has its rows counted."""
    return pa.table({"": pa.nulls(rows)}).select([])


def pick(table: pa.Table, names: dict[str, str]) -> pa.Table:
    """The stored columns under their wanted names."""
    columns = {name: table[stored] for name, stored in names.items()}
    for name, column in columns.items():
        if (kind := retyped(column.type, _without_view)) != column.type:
            columns[name] = column.cast(kind)
    return pa.table(columns) if columns else blank_table(len(table))


def _without_view(kind: pa.DataType) -> pa.DataType:
    """Polars and Delta give views, which Arrow cannot filter. JSON and the like are text under another name."""
    if isinstance(kind, pa.JsonType | pa.OpaqueType):
        return _without_view(kind.storage_type)
    return pa.string() if pa.types.is_string_view(kind) else pa.binary() if pa.types.is_binary_view(kind) else kind


def retyped(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """With the type of each plain value changed, however deep it lies."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(retyped(field.type, change)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(retyped(kind.key_type, change), retyped(kind.item_type, change))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        inner = retyped(kind.value_type, change)
        return kind if inner == kind.value_type else pa.list_(inner)
    return change(kind)


def in_batches(table: pa.Table) -> Iterator[pa.Table]:
    """Slices within the limits on rows and bytes."""
    step = batch_rows(max(table.num_columns, table.nbytes // (8 * max(len(table), 1))))
    return (table.slice(start, min(step, len(table) - start)) for start in range(0, len(table), step))


def arrow_input(text: bytes) -> pa.BufferReader:
    """A copy that Arrow owns. Its threads may let go of their input last, and if Python is exiting that aborts it."""
    buffer = pa.allocate_buffer(len(text))
    pa.FixedSizeBufferWriter(buffer).write(text)
    return pa.BufferReader(buffer)


def from_objects(values: Iterable[Any]) -> pa.Array:
    """Python values as one array: of their own type where they share one, and otherwise of text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return pa.array([None if value is None else _text(value) for value in values], pa.string())


def _text(value: Any) -> str:
    return json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)
