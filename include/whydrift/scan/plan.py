"""What the scan computes, as the reference fixed it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import Field

from whydrift.rows import CATEGORICAL, DAY, STAMP, Column, is_categorical, numbers
from whydrift.scan.bins import Bins, fit_bins
from whydrift.stored import Array
from whydrift.tasks import Task

MOST_SEGMENT_VALUES = 25  # a numeric feature with more values than this is segmented by its bins


@dataclass(frozen=True)
class Plan:
    columns: dict[str, Column]  # all that is read
    bins: dict[str, Annotated[Bins, Field(discriminator="kind")]]  # of features, predictions and context
    binned_segments: tuple[str, ...]
    fitted: dict[str, Array]  # by the task

    @classmethod
    def fit(cls, task: Task, columns: Mapping[str, Column], reference: pa.Table) -> "Plan":
        monitor = task.monitor
        names = dict.fromkeys(monitor.feature_names + monitor.prediction_columns + monitor.context)
        bins = {name: fit_bins(reference, name, monitor.settings_for(name), monitor.bins) for name in names}
        binned_segments = tuple(
            name
            for name in names
            if any(name in grouping for grouping in monitor.groupings)
            and not is_categorical(reference, name)
            and len(np.unique(numbers(reference, name))) > MOST_SEGMENT_VALUES
        )
        return cls(dict(columns), bins, binned_segments, task.fit(reference))

    @property
    def schema(self) -> pa.Schema:
        types = {name: pa.string() if column == CATEGORICAL else pa.float64() for name, column in self.columns.items()}
        return pa.schema(types | {DAY: pa.date32(), STAMP: pa.uint64()})
