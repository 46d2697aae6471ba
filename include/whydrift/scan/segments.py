"""Outcomes by declared segment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.rows import categories, is_categorical, numbers
from whydrift.scan.plan import Plan
from whydrift.scan.precision import number_text
from whydrift.tasks import Outcome, Task

MOST_SEGMENTS = 10_000
# Distinct scores kept: for the whole day, enough for an AUC within 1e-5; for a segment, within about 1e-4.
WHOLE_RESOLUTION, SEGMENT_RESOLUTION = 2**15, 2**10

Conditions = tuple[tuple[str, str | None], ...]  # column and value; none for the whole day


@dataclass(frozen=True)
class Segment:
    conditions: Conditions
    row_count: int
    outcome: Outcome

    @property
    def name(self) -> str:
        def quoted(text: str) -> str:
            # Quotes keep two different segments from ever sharing a name.
            return repr(text) if text == "null" or set(text) & set("&='\"") else text

        parts = (f"{quoted(column)}={'null' if value is None else quoted(value)}" for column, value in self.conditions)
        return " & ".join(parts) or "all"


def tally_segments(table: pa.Table, task: Task, plan: Plan) -> tuple[Segment, ...]:
    if not plan.bins:  # a census wants no outcomes
        return ()
    needed = table.select(task.tally_columns)
    segments = [Segment((), len(table), task.tally(needed, plan.fitted, WHOLE_RESOLUTION))]
    for grouping in task.monitor.groupings:
        for conditions, rows in groups(table, grouping, plan):
            outcome = task.tally(needed.take(rows), plan.fitted, SEGMENT_RESOLUTION)
            segments.append(Segment(conditions, len(rows), outcome))
    return tuple(segments)


def merge_segments(first: tuple[Segment, ...], second: tuple[Segment, ...]) -> tuple[Segment, ...]:
    merged = {segment.conditions: segment for segment in first}
    for segment in second:
        if known := merged.get(segment.conditions):
            segment = Segment(
                known.conditions, known.row_count + segment.row_count, known.outcome.merge(segment.outcome)
            )
        merged[segment.conditions] = segment
    _check_limit(len(merged), "segments")
    return tuple(merged.values())


def groups(table: pa.Table, columns: tuple[str, ...], plan: Plan) -> Iterator[tuple[Conditions, np.ndarray]]:
    if not len(table):
        return
    coded = [_codes(table, column, plan) for column in columns]
    order = np.lexsort([codes.astype(np.min_scalar_type(len(values))) for codes, values in coded])
    starts = np.flatnonzero(np.any([np.diff(codes[order]) != 0 for codes, _ in coded], axis=0)) + 1
    _check_limit(len(starts) + 1, f"segments: {list(columns)}")
    for rows in np.split(order, starts):
        yield (
            tuple((column, values[codes[rows[0]]]) for column, (codes, values) in zip(columns, coded, strict=True)),
            rows,
        )


def _codes(table: pa.Table, column: str, plan: Plan) -> tuple[np.ndarray, list[str | None]]:
    if is_categorical(table, column):
        codes, names = categories(table, column)
        return codes, [*names.to_pylist(), None]
    if column in plan.binned_segments:
        bins = plan.bins[column]
        return bins.positions(table, column), [*(label.removeprefix("= ") for label in bins.labels[:-1]), None]
    values, codes = np.unique(numbers(table, column), return_inverse=True)
    _check_limit(len(values), f"segments: {column}")
    # Numbers that read the same are one segment.
    named = pa.array([None if np.isnan(value) else number_text(value) for value in values], pa.string())
    by_name, names = categories(pa.table({column: named}), column)
    return by_name[codes], [*names.to_pylist(), None]


def _check_limit(count: int, key: str) -> None:
    if count > MOST_SEGMENTS:
        raise WhydriftError(
            f"`{key}` makes more than {MOST_SEGMENTS:,} segments. Segment by columns with fewer values, "
            "or list the column under `context`, where it is searched when the model gets worse."
        )
