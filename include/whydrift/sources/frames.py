"""Read data that is already in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from whydrift.sources.batches import Batch, ReadRequest, blank_table, from_objects, in_batches, pick
from whydrift.sources.nesting import needed, unnesting


@dataclass(frozen=True)
class FrameReader:
    data: Any  # a pandas data frame or an Arrow table

    @unnesting
    def read(self, request: ReadRequest) -> Iterator[Batch]:
        return map(Batch, in_batches(self._table(request)))

    def count(self) -> int:
        return len(self.data)

    def _table(self, request: ReadRequest) -> pa.Table:
        if isinstance(self.data, pa.Table):
            return pick(self.data, needed(request, self.data.column_names))
        labels = [str(label) for label in self.data.columns]
        found = needed(request, labels)
        columns = {name: _from_series(self.data.iloc[:, labels.index(label)]) for name, label in found.items()}
        return pa.table(columns) if columns else blank_table(len(self.data))


def _from_series(series: Any) -> pa.Array:
    if series.dtype in (np.float64, np.float32):
        return pa.array(series.to_numpy())  # NaN stays NaN, so nothing is copied
    if str(getattr(series.dtype, "categories", series).dtype).startswith(("interval", "period")):
        series = series.astype("category").cat.rename_categories(str)  # Arrow would give their inner numbers
    return from_objects(series)
