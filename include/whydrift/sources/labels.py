"""Labels that come from a source of their own."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.rows import Column, whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.sources.batches import Reader, ReadRequest
from whydrift.sources.examples import CONFLICT
from whydrift.sources.identity import NO_ID, id_keys
from whydrift.sources.times import Clock
from whydrift.sources.values import Typed, read_column, to_text

_KEPT_UNSIFTED = 4_000_000
_MICROSECONDS_A_DAY = 86_400_000_000


@dataclass(frozen=True)
class LabelIndex:
    """One label for each id, in sixteen bytes, or twenty with the day of its delivery."""

    keys: np.ndarray  # sorted
    values: np.ndarray  # NaN where the label cannot be used
    reasons: dict[int, str]  # for each key whose label cannot be used
    names: tuple[str, ...] | None = None  # for a categorical target, whose values are positions among these
    delivered: np.ndarray | None = None  # days since 1970

    def deliveries(self, keys: np.ndarray) -> np.ndarray | None:
        """The day of each row's label. It means nothing for a row that has none."""
        return self.delivered[_find(keys, self.keys)] if self.delivered is not None and len(self.keys) else None

    def join(self, keys: np.ndarray) -> tuple[Typed, pa.Array]:
        """Each row's label, and for the rows whose label is unusable, why."""
        position, values = _find(keys, self.keys), np.full(len(keys), np.nan)
        found = position >= 0
        values[found] = self.values[position[found]]
        unusable = found & np.isnan(values)
        labels = pa.array(values)
        if self.names is not None:
            positions = pa.array(values, from_pandas=True).cast(pa.int32())
            labels = pa.DictionaryArray.from_arrays(positions, pa.array(self.names, pa.string()))
        if not unusable.any():
            return Typed(labels), pa.nulls(len(keys))
        reasons = np.full(len(keys), None)
        reasons[unusable] = [self.reasons.get(key, CONFLICT) for key in keys[unusable].tolist()]
        return Typed(labels, unusable), pa.array(reasons, pa.string())


def index_labels(
    monitor: Monitor, reader: Reader, target: Column, wanted_keys: Callable[[], np.ndarray] | None = None
) -> LabelIndex:
    """`wanted_keys` costs a pass over the log, so it is called only when there are too many labels to keep them all."""
    deliveries, seen = _Deliveries(monitor, target), 0
    for batch in reader.read(ReadRequest(deliveries.columns)):
        if wanted_keys and seen > _KEPT_UNSIFTED and deliveries.wanted is None:
            deliveries.wanted = wanted_keys()
        deliveries.add(batch.table)
        seen += len(batch.table)
    return deliveries.index()


class _Deliveries:
    """Every label that was delivered, repeats included."""

    def __init__(self, monitor: Monitor, target: Column) -> None:
        self.monitor, self.target = monitor, target
        self.columns = tuple(filter(None, (monitor.id, monitor.target, monitor.labels.timestamp)))
        self.keys, self.values, self.times = [np.empty(0, np.uint64)], [np.empty(0)], [np.empty(0, np.int64)]
        self.reasons: dict[int, str] = {}
        self.positions: dict[str, int] = {}
        self.wanted: np.ndarray | None = None  # sorted keys; the labels of others are passed over

    def add(self, table: pa.Table) -> None:
        monitor = self.monitor
        if absent := [name for name in self.columns if name not in table.column_names]:
            raise WhydriftError(f"The labels in {monitor.labels.source} lack the column `{absent[0]}`. Add it.")
        keys, stored = id_keys(whole(table[monitor.id])), whole(table[monitor.target])
        typed = read_column(stored, self.target)
        values = self._as_numbers(typed.values)
        given = ~np.isnan(values)
        if (unreadable := typed.unreadable) is not None:
            given |= unreadable
            for key, text in zip(
                keys[unreadable].tolist(), to_text(stored.filter(unreadable)).to_pylist(), strict=True
            ):
                self.reasons[key] = min(text, self.reasons.get(key, text))
        given &= keys != NO_ID
        if self.wanted is not None:
            given &= _find(keys, self.wanted) >= 0
        self.keys.append(keys[given])
        self.values.append(values[given])
        if delivered := monitor.labels.timestamp:
            times = Clock.of(monitor, delivered).read(whole(table[delivered]))
            self.times.append(times.cast(pa.int64()).fill_null(0).to_numpy()[given])

    def _as_numbers(self, labels: pa.Array) -> np.ndarray:
        if self.target.kind == "categorical":
            known = [self.positions.setdefault(name, len(self.positions)) for name in labels.dictionary.to_pylist()]
            labels = pa.array(known, pa.float64()).take(labels.indices)
        return labels.to_numpy(zero_copy_only=False)

    def index(self) -> LabelIndex:
        """Of several labels for one id the latest holds. If they still differ, none is used, and that is reported."""
        keys = _drain(self.keys)
        order = np.argsort(keys)
        keys, values = keys[order], _drain(self.values)[order]
        times = _drain(self.times)[order] if self.monitor.labels.timestamp else None
        if (repeated := keys[1:] == keys[:-1]).any():
            starts = np.flatnonzero(np.r_[True, ~repeated])
            if times is not None:
                latest = np.maximum.reduceat(times, starts)
                values[times < np.repeat(latest, np.diff(starts, append=len(keys)))] = np.nan
                times = latest
            least, greatest = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
            keys, values = keys[starts], np.where(least == greatest, least, np.nan)
        names = tuple(self.positions) if self.target.kind == "categorical" else None
        delivered = None if times is None else (times // _MICROSECONDS_A_DAY).astype(np.int32)
        return LabelIndex(keys, values, self.reasons, names, delivered)


def _find(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The position of each key among sorted ones, or -1."""
    if not len(among):
        return np.full(len(keys), -1)
    order = np.argsort(keys)  # a search in order stays in the cache
    position = np.empty(len(keys), np.intp)
    position[order] = np.searchsorted(among, keys[order]).clip(max=len(among) - 1)
    return np.where(among[position] == keys, position, -1)


def _drain(parts: list[np.ndarray]) -> np.ndarray:
    """Frees the parts as it joins them."""
    joined = np.concatenate(parts)
    parts.clear()
    return joined
