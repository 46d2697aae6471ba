"""Learn which labels stand for the negative class, where the monitor names only the positive one.

A label that the reference never had, such as `pending`, is then unknown. As a negative it would pass for a worse model.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import pyarrow as pa

from whydrift.base.days import DayRange
from whydrift.base.rows import CATEGORICAL, Column, whole
from whydrift.monitor import Monitor, Source, limits
from whydrift.monitor.schema import LabelSettings
from whydrift.sources.feed import open_log, stored_values
from whydrift.sources.values import category_names, read_column


def open_ended(columns: Mapping[str, Column]) -> list[str]:
    """The target, if all that is known of it is its positive label."""
    return [name for name, column in columns.items() if column.kind == "binary" and len(column.choices) == 1]


def with_negatives(column: Column, labels: Iterable[pa.Array]) -> Column:
    negatives: set[str] = set()
    for stored in labels:
        names = category_names(stored.unique())
        negatives.update(names.filter(read_column(names, column).values.to_numpy() == 0).to_pylist())
        if len(negatives) > limits.CLASSES:  # free text, in which a new value says nothing
            return column
    return replace(column, choices=(*column.choices, *sorted(negatives)))


def reference_labels(monitor: Monitor, target: str, days: DayRange | None, source: Source | None) -> Iterator[pa.Array]:
    labels = monitor.labels
    if labels.absent_means is not None:
        yield pa.array([labels.absent_means])
    if source or not labels.source:
        tables = (batch.table for batch in stored_values(monitor, [target], days, source))
    elif monitor.engine == "spark":  # the driver cannot join them to the reference's rows
        tables = (batch.table for batch in stored_values(monitor, [target], None, labels.source))
    else:
        as_delivered = LabelSettings(source=labels.source, timestamp=labels.timestamp)
        feed = open_log(monitor.model_copy(update={"labels": as_delivered}), {target: CATEGORICAL}, days)
        tables = (rows.table for batch in feed.batches() for rows in feed.decode(batch).values())
    yield from (whole(table[target]) for table in tables if target in table.column_names)
