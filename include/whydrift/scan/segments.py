"""Outcomes by declared segment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import AliasChoices, Field

from whydrift.base.privacy import FEWEST_HOLDERS
from whydrift.base.rows import categories, is_categorical, numbers
from whydrift.errors import WhydriftError
from whydrift.scan.plan import Plan, with_kinds
from whydrift.scan.precision import number_text
from whydrift.tasks import Task, Totals

MOST_SEGMENTS = 10_000
# Distinct scores kept: for the whole day, enough for an AUC within 1e-5; for a segment, within about 1e-4.
WHOLE_RESOLUTION, SEGMENT_RESOLUTION = 2**15, 2**10

Conditions = tuple[tuple[str, str | None], ...]  # column and value; none for the whole day


@dataclass(frozen=True)
class SegmentTally:
    conditions: Conditions
    row_count: int
    totals: Annotated[Totals, Field(validation_alias=AliasChoices("totals", "outcome"))]  # the second in format 0001

    @property
    def name(self) -> str:
        def quoted(text: str) -> str:
            # Quotes keep two different segments from ever sharing a name.
            return repr(text) if text == "null" or set(text) & set("&='\"") else text

        parts = (f"{quoted(column)}={'null' if value is None else quoted(value)}" for column, value in self.conditions)
        return " & ".join(parts) or "all"


def tally_segments(table: pa.Table, task: Task, plan: Plan) -> tuple[SegmentTally, ...]:
    if not plan.bins:  # a sketch wants no outcomes
        return ()
    task = with_kinds(task, plan.columns).knowing(plan.fitted)
    needed = table.select(task.tally_columns)
    segments = [SegmentTally((), len(table), task.tally(needed, plan.fitted, WHOLE_RESOLUTION))]
    for grouping in task.monitor.groupings:
        for conditions, rows in groups(table, grouping, plan):
            totals = task.tally(needed.take(rows), plan.fitted, SEGMENT_RESOLUTION)
            segments.append(SegmentTally(conditions, len(rows), totals))
    return tuple(segments)


def merge_segments(first: tuple[SegmentTally, ...], second: tuple[SegmentTally, ...]) -> tuple[SegmentTally, ...]:
    merged = {segment.conditions: segment for segment in first}
    for segment in second:
        if known := merged.get(segment.conditions):
            segment = SegmentTally(
                known.conditions, known.row_count + segment.row_count, known.totals.merge(segment.totals)
            )
        merged[segment.conditions] = segment
    _check_limit(len(merged), "segments")
    return tuple(merged.values())


def pool_rare(
    segments: Sequence[SegmentTally], reference: Sequence[SegmentTally], version_column: str | None
) -> tuple[SegmentTally, ...]:
    """Segments of few rows, here and in the reference, as one without their values. A version keeps its name."""
    common = {segment.conditions for segment in (*segments, *reference) if segment.row_count >= FEWEST_HOLDERS}

    def named(segment: SegmentTally) -> SegmentTally:
        if segment.conditions in common:
            return segment
        hidden = (
            (name, value if name == version_column or value is None else "(rare)") for name, value in segment.conditions
        )
        return replace(segment, conditions=tuple(hidden))

    return merge_segments((), tuple(map(named, segments)))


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
