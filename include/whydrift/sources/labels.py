"""Labels that come from a source of their own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.rows import Column
from whydrift.sources.dating import example
from whydrift.sources.identity import NO_ID, id_keys
from whydrift.sources.reading import Reader, Request
from whydrift.sources.times import Clock
from whydrift.sources.values import Typed, read_column, whole

_CONFLICT = "two different labels for one id"


@dataclass(frozen=True)
class LabelIndex:
    """One label for each id, in sixteen bytes."""

    keys: np.ndarray  # sorted
    values: np.ndarray  # NaN where the label cannot be used
    reasons: dict[int, str]  # for each key whose label cannot be used

    def join(self, keys: np.ndarray) -> tuple[Typed, pa.Array]:
        """Each row's label, and for the rows whose label is unusable, why."""
        values, unusable = np.full(len(keys), np.nan), np.zeros(len(keys), bool)
        if len(self.keys):
            order = np.argsort(keys)  # a search in order stays in the cache
            position = np.empty(len(keys), np.intp)
            position[order] = np.searchsorted(self.keys, keys[order]).clip(max=len(self.keys) - 1)
            found = self.keys[position] == keys
            values[found] = self.values[position[found]]
            unusable = found & np.isnan(values)
        if not unusable.any():
            return Typed(pa.array(values)), pa.nulls(len(keys))
        reasons = np.full(len(keys), None)
        reasons[unusable] = [self.reasons.get(key, _CONFLICT) for key in keys[unusable].tolist()]
        return Typed(pa.array(values), unusable), pa.array(reasons, pa.string())


def index_labels(monitor: Monitor, reader: Reader, target: Column) -> LabelIndex:
    """Of several labels for one id the latest holds. If they still differ, none is used, and that is reported."""
    reasons: dict[int, str] = {}
    parts = list(_deliveries(monitor, reader, target, reasons))
    if not parts:
        return LabelIndex(np.empty(0, np.uint64), np.empty(0), {})
    keys, values, times = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    order = np.argsort(keys)
    keys, values = keys[order], values[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    if len(starts) == len(keys):
        return LabelIndex(keys, values, reasons)
    if len(times):
        times = times[order]
        values[times < np.repeat(np.maximum.reduceat(times, starts), np.diff(starts, append=len(keys)))] = np.nan
    least, greatest = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return LabelIndex(keys[starts], np.where(least == greatest, least, np.nan), reasons)


def _deliveries(
    monitor: Monitor, reader: Reader, target: Column, reasons: dict[int, str]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    delivered = monitor.labels.timestamp
    names = tuple(name for name in (monitor.id, monitor.target, delivered) if name)
    for batch in reader.read(Request(names)):
        table = batch.table
        if absent := [name for name in names if name not in table.column_names]:
            raise WhydriftError(f"The labels in {monitor.labels.source} lack the column {absent[0]!r}. Add it.")
        keys, stored = id_keys(whole(table[monitor.id])), whole(table[monitor.target])
        typed = read_column(stored, target)
        values = typed.values.to_numpy()
        given = ~np.isnan(values)
        if typed.unreadable is not None:
            given |= typed.unreadable
            for row in np.flatnonzero(typed.unreadable):
                text = example(stored[row : row + 1]) or ""
                reasons[int(keys[row])] = min(text, reasons.get(int(keys[row]), text))
        given &= keys != NO_ID
        times = np.empty(0, np.int64)
        if delivered:
            clock = Clock(delivered, monitor.timezone, monitor.timestamp_format)
            times = clock.read(whole(table[delivered])).cast(pa.int64()).fill_null(0).to_numpy()[given]
        if given.any():
            yield keys[given], values[given], times
