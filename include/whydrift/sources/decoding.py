"""From a batch as it is stored to the typed rows of each day."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from whydrift.base.rows import DAY, ID, NUMERIC, STAMP, Column, DataProblem, Rows, mix, whole
from whydrift.sources.batches import Batch, ReadRequest, WantedDays, pick
from whydrift.sources.dating import TIME, Calendar
from whydrift.sources.encoders import encode
from whydrift.sources.examples import example, unknown_labels
from whydrift.sources.identity import NO_ID, id_keys, read_identifiers
from whydrift.sources.labels import LabelIndex
from whydrift.sources.maturity import Maturity
from whydrift.sources.shapes import require_plain
from whydrift.sources.values import VERBATIM, Typed, mask, read_column


@dataclass(frozen=True)
class Decoder:
    """Holds no state and no connection, so threads can share it and Spark can ship it."""

    columns: dict[str, Column]
    calendar: Calendar
    id: str | None = None
    target: str | None = None
    labels: LabelIndex | None = None
    maturity: Maturity | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The stored columns that it reads."""
        stored = [name for name in self.columns if not (self.labels and name == self.target)]
        stored = [name for name in stored if not self.columns[name].aspect_of]
        stored += self.maturity.settings.exclude if self.maturity else ()
        return tuple(dict.fromkeys([*stored, self.calendar.clock.column, *([self.id] if self.id else [])]))

    @property
    def request(self) -> ReadRequest:
        clock, days = self.calendar.clock, self.calendar.days
        plain = {name: column for name, column in self.columns.items() if not column.encoding}
        categorical = frozenset(name for name, column in plain.items() if column.kind == "categorical")
        verbatim = frozenset(name for name in categorical if self.columns[name].choices == VERBATIM)
        return ReadRequest(self.names, WantedDays(clock, days) if days else None, categorical, verbatim)

    def __call__(self, raw: Batch | pa.Table | pa.RecordBatch) -> dict[date | None, Rows]:
        """Takes a batch of a feed, or bare Arrow rows from elsewhere."""
        if not isinstance(raw, Batch):
            raw = self.calendar.add_days(Batch(pick(pa.table(raw), self.request.match(raw.column_names))))
        stored, spans = self._by_day(raw.table)
        table, faults, missing = self._typed(stored, raw)
        decoded = {}
        for day, span in spans.items():
            problems = [DataProblem(name, "missing", span.stop - span.start) for name in missing]
            problems += self._unreadable(faults, span)
            decoded[day] = Rows(table[span], tuple(problems))
        if raw.problems:
            rest = decoded.get(None, Rows(table[:0]))
            decoded[None] = Rows(rest.table, rest.problems + raw.problems)
        return decoded

    def _unreadable(self, faults: "Faults", span: slice) -> Iterator[DataProblem]:
        for name, (rows, values) in faults.items():
            if count := int(rows[span].sum()):
                held = values[span].filter(rows[span])
                # A joined label that is a number may be in conflict too.
                is_label = name == self.target and (self.labels or self.columns[name].kind != "numeric")
                yield unknown_labels(name, held) if is_label else DataProblem(name, "unreadable", count, example(held))

    def _by_day(self, table: pa.Table) -> tuple[pa.Table, dict[date | None, slice]]:
        if not len(table):
            return table, {}
        if self.calendar.days is None:
            return table, {None: slice(0, len(table))}
        days = whole(table[DAY]).to_numpy(zero_copy_only=False)
        if (days[1:] < days[:-1]).any():
            order = np.argsort(days, kind="stable")
            table, days = table.take(order), days[order]
        bounds = [0, *(np.flatnonzero(days[1:] != days[:-1]) + 1).tolist(), len(days)]
        return table, {days[start].item(): slice(start, stop) for start, stop in zip(bounds, bounds[1:], strict=False)}

    def _typed(self, stored: pa.Table, raw: Batch) -> tuple[pa.Table, "Faults", list[str]]:
        present = set(stored.column_names)
        keys = id_keys(whole(stored[self.id])) if self.id in present else np.full(len(stored), NO_ID)
        arrays, faults, missing = dict[str, pa.Array](), {}, []
        for name, column in self.columns.items():
            typed: Typed
            if column.aspect_of:
                continue
            if column.encoding:
                arrays |= encode(name, column, whole(stored[name]) if name in present else pa.nulls(len(stored)))
                missing += [] if name in present else [name]
                continue
            if self.labels and name == self.target:
                typed, values = self.labels.join(keys)
                missing += [self.id] if self.id and self.id not in present and self.id not in self.columns else []
            elif name in present:
                values = whole(stored[name])
                if pa.types.is_nested(values.type):
                    require_plain(name, values)
                typed = read_identifiers(values) if column.kind == "identifier" else read_column(values, column)
                if column.kind == "numeric":
                    typed = self.calendar.clock.with_dates(values, typed)
            else:
                values = pa.nulls(len(stored), pa.float64())
                typed = read_column(values, column if column.kind == "categorical" else NUMERIC)
                missing.append(name)
            arrays[name] = typed.values
            if self.maturity and name == self.target:
                arrays |= self.maturity(stored, typed, self.labels.deliveries(keys) if self.labels else None)
            if typed.unreadable is not None:
                faults[name] = (typed.unreadable, values)
        times, timestamp = whole(stored[TIME]), self.calendar.clock.column
        if raw.file_day and times.null_count and timestamp in present:
            faults[timestamp] = (mask(times.is_null()), whole(stored[timestamp]))
        milliseconds = times.cast(pa.int64()).fill_null(0).to_numpy() // 1000  # all that every format keeps
        arrays |= {ID: pa.array(keys)} if self.id else {}
        return pa.table({**arrays, DAY: stored[DAY], STAMP: mix(mix(milliseconds) + keys)}), faults, missing


Faults = dict[str, tuple[np.ndarray, pa.Array]]  # by column: which rows are unreadable, and what the rows held
