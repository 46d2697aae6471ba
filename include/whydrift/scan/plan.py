"""What the scan computes, as the reference fixed it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import Field

from whydrift.base.rows import DAY, STAMP, Column, is_categorical, numbers
from whydrift.base.stored import Array
from whydrift.monitor import Monitor
from whydrift.monitor.features import ASPECTS, Features
from whydrift.scan.bins import Bins, bins_from
from whydrift.scan.sketch import Sketch
from whydrift.tasks import Task

MOST_SEGMENT_VALUES = 25  # a numeric feature with more values than this is segmented by its bins


def with_kinds(task: Task, columns: Mapping[str, Column]) -> Task:
    """Where a plain list of features turned out to hold an embedding or a text, the task with each under its kind."""
    monitor = task.monitor
    kinds = {name: columns[name].encoding or columns[name].kind for name in monitor.stored_features}
    if isinstance(monitor.features, Features) or not ASPECTS.keys() & kinds.values():
        return task
    lists = {kind: tuple(name for name in kinds if kinds[name] == kind) for kind in Features.model_fields}
    lists["numeric"] += tuple(name for name in kinds if kinds[name] not in lists)
    return type(task)(monitor.model_copy(update={"features": Features(**lists)}))


def binned_columns(monitor: Monitor) -> list[str]:
    return list(dict.fromkeys(monitor.feature_names + monitor.prediction_columns + monitor.context))


@dataclass(frozen=True)
class Plan:
    columns: dict[str, Column]  # all that is read
    bins: dict[str, Annotated[Bins, Field(discriminator="kind")]]  # of `binned_columns`
    binned_segments: tuple[str, ...] = ()
    fitted: dict[str, Array] = field(default_factory=dict)  # by the task
    sketch: dict[str, Array] = field(default_factory=dict)  # only while a reference is fitted: each column's focus
    sketch_resolution: int = 0

    @classmethod
    def fit(cls, task: Task, columns: Mapping[str, Column], sketch: Mapping[str, Sketch], sample: pa.Table) -> "Plan":
        monitor = task.monitor
        bins = {
            name: bins_from(sketch[name], sample, name, monitor.settings_for(name), monitor.bins) for name in sketch
        }
        binned_segments = tuple(
            name
            for name in bins
            if any(name in grouping for grouping in monitor.groupings)
            and not is_categorical(sample, name)
            and len(np.unique(numbers(sample, name))) > MOST_SEGMENT_VALUES
        )
        return cls(dict(columns), bins, binned_segments, dict(task.fitted))

    @property
    def schema(self) -> pa.Schema:
        text = [name for name, column in self.columns.items() if column.kind == "categorical"]
        types = dict.fromkeys(self.columns, pa.float64()) | dict.fromkeys(text, pa.string())
        return pa.schema(types | {DAY: pa.date32(), STAMP: pa.uint64()})
