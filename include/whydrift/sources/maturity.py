"""Rows that never get a label, and rows whose lack of one comes to mean something.

With `absent_means`, only events such as chargebacks are delivered. Until `wait_days` have passed a day's labels would
be all events, so its target stays null, and `AGE` and `ARRIVAL` say what has come so far.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.rows import AGE, ARRIVAL, DAY, Column, whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.monitor.schema import LabelSettings
from whydrift.sources.batches import Reader, ReadRequest
from whydrift.sources.times import Clock
from whydrift.sources.values import Typed, mask, read_column

LONG_AGO = date(1900, 1, 1)


def day_numbers(times: pa.Array) -> np.ndarray:
    """Days since 1970, and NaN for null."""
    return times.cast(pa.date32()).cast(pa.int32()).cast(pa.float64()).to_numpy(zero_copy_only=False)


def last_delivery(monitor: Monitor, labels: Reader) -> date:
    name = monitor.labels.timestamp or ""
    clock = Clock.of(monitor, name)
    tables = (batch.table for batch in labels.read(ReadRequest((name,))) if name in batch.table.column_names)
    latest = (pc.max(clock.read(whole(table[name]))).as_py() for table in tables)
    return max((time.date() for time in latest if time), default=LONG_AGO)


@dataclass(frozen=True)
class Maturity:
    settings: LabelSettings
    target: str
    column: Column
    as_of: date | None = None  # the last day whose labels have been delivered; None where all have

    def __call__(self, stored: pa.Table, labels: Typed, delivered: np.ndarray | None) -> dict[str, pa.Array]:
        """The target, with any columns that go with it. `delivered` holds `day_numbers`."""
        excluded, values = self._excluded(stored), labels.values
        values = values.cast(pa.string()) if pa.types.is_dictionary(values.type) else values
        if self.settings.absent_means is None:
            return {self.target: _without(values, excluded)}
        days, absent = day_numbers(whole(stored[DAY])), self._absent()
        ages = day_numbers(pa.array([self.as_of], pa.date32())) - days
        young, given = ages < self.settings.wait_days, ~mask(values.is_null(nan_is_null=True))
        is_event = given & ~excluded & mask(pc.not_equal(values, absent))
        delays = np.zeros(len(days)) if delivered is None else np.nan_to_num(delivered - days).clip(0)
        unreadable = False if labels.unreadable is None else labels.unreadable
        return {
            self.target: _without(pc.if_else(given, values, absent), excluded | young | unreadable),
            AGE: pa.array(np.select([excluded, young], [np.nan, ages], np.inf)),
            ARRIVAL: pa.array(np.where(is_event, delays, np.nan)),
        }

    def _absent(self) -> pa.Scalar:
        read = read_column(pa.array([self.settings.absent_means]), self.column).values
        if read.is_null(nan_is_null=True)[0].as_py():
            raise WhydriftError(
                f"`labels.absent_means`: {self.settings.absent_means!r} is not a value that `{self.target}` can have. "
                "Give the label of a row for which none is delivered, such as 0."
            )
        return pa.scalar(read[0].as_py())

    def _excluded(self, stored: pa.Table) -> np.ndarray:
        excluded = np.zeros(len(stored), bool)
        for name, values in self.settings.exclude.items():
            if name not in stored.column_names:
                raise WhydriftError(f"`labels.exclude`: the rows have no column `{name}`. Add it, or correct its name.")
            excluded |= np.isfinite(read_column(whole(stored[name]), Column("class", values)).values.to_numpy())
        return excluded


def _without(labels: pa.Array, rows: np.ndarray) -> pa.Array:
    return pc.if_else(rows, pa.scalar(np.nan if pa.types.is_floating(labels.type) else None, labels.type), labels)
