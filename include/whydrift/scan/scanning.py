"""The scan of one batch, and the merge of scans. Threads and Spark run these same functions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field

from whydrift.base.rows import (
    AGE,
    ARRIVAL,
    STAMP,
    DataProblem,
    Rows,
    is_categorical,
    label_digest,
    merge_problems,
    numbers,
    row_hashes,
    row_weights,
)
from whydrift.scan.bins import take_sketch
from whydrift.scan.columns import ColumnTally, tally_column
from whydrift.scan.ids import IdSample
from whydrift.scan.keys import lowest
from whydrift.scan.plan import Plan
from whydrift.scan.sample import Sample
from whydrift.scan.segments import SegmentTally, merge_segments, tally_segments
from whydrift.scan.sketch import Sketch
from whydrift.tasks import Task

K = TypeVar("K")
LABEL_KEYS = 64  # enough to show that a tenth of the labels have gone


@dataclass(frozen=True)
class Scan:
    """Exact figures come from the tallies; models train on the sample."""

    row_count: int
    labelled_count: int
    label_digest: int
    columns: dict[str, ColumnTally]
    segments: tuple[SegmentTally, ...]  # the first is the whole
    problems: tuple[DataProblem, ...]
    sample: Sample
    sketch: dict[str, Annotated[Sketch, Field(discriminator="kind")]] = field(default_factory=dict)
    ids: IdSample = field(default_factory=IdSample)
    score_digest: int = 0  # of the times, the ids and the first prediction column
    row_digest: int = 0  # of every column that was read
    label_keys: tuple[int, ...] = ()  # the lowest stamps among the rows for which a label was delivered

    @property
    def total_weight(self) -> float:
        """The rows that these stand for."""
        return self.row_count * next((tally.unit for tally in self.columns.values()), 1.0)

    @property
    def effective_share(self) -> float:
        """Of the rows: the effective sample size over their number."""
        return next((tally.effective_share for tally in self.columns.values()), 1.0)

    def lacks(self, column: str) -> bool:
        """Whether the column was absent for every row."""
        return any(p.column == column and p.kind == "missing" and p.count >= self.row_count for p in self.problems)

    def merge(self, other: "Scan") -> "Scan":
        return Scan(
            self.row_count + other.row_count,
            self.labelled_count + other.labelled_count,
            (self.label_digest + other.label_digest) % 2**64,
            _merge_each(self.columns, other.columns),
            merge_segments(self.segments, other.segments),
            merge_problems(self.problems + other.problems),
            self.sample.merge(other.sample),
            _merge_each(self.sketch, other.sketch),
            self.ids.merge(other.ids),
            (self.score_digest + other.score_digest) % 2**64,
            (self.row_digest + other.row_digest) % 2**64,
            tuple(sorted({*self.label_keys, *other.label_keys})[:LABEL_KEYS]),
        )

    def settled(self) -> "Scan":
        """Without the spare rows that a sample holds between merges."""
        return replace(self, sample=self.sample.settled())


def _merge_each(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    return {name: mine.merge(second[name]) for name, mine in first.items()}


def scan_rows(rows: Rows, task: Task, plan: Plan, sample_size: int, boosts: np.ndarray | None = None) -> Scan:
    table, monitor = rows.table, task.monitor
    target = monitor.target if monitor.target in plan.columns else None
    labelled, digest = np.zeros(len(table), bool), 0
    if target and is_categorical(table, target):
        labelled = table[target].is_valid().to_numpy()
    elif target:
        labelled = np.isfinite(numbers(table, target))
    if target:
        digest = sum(label_digest(table, name) for name in (target, AGE, ARRIVAL) if name in table.column_names) % 2**64
    hashes = row_hashes(table) if sample_size or not plan.sketch else np.zeros(0, np.uint64)
    if task.columns.keys() <= plan.columns.keys():
        table = task.derive(table)
    scores = sum(label_digest(table, name) for name in monitor.prediction_columns[:1] if name in plan.columns)
    delivered = np.isfinite(numbers(table, ARRIVAL)) if ARRIVAL in table.column_names else labelled
    weights = row_weights(table, monitor.weight)
    return Scan(
        len(table),
        int(labelled.sum()),
        digest,
        {name: tally_column(table, name, bins, weights) for name, bins in plan.bins.items()},
        tally_segments(table, task, plan),
        merge_problems(rows.problems),
        replace(Sample.of(table, hashes, labelled, sample_size, boosts), weight=monitor.weight),
        {
            name: take_sketch(table, name, monitor.settings_for(name), plan.sketch_resolution, focus)
            for name, focus in plan.sketch.items()
        },
        IdSample() if plan.sketch else IdSample.of(table, hashes, monitor),
        (int(numbers(table, STAMP).sum()) + scores) % 2**64,
        int(hashes.sum()),
        tuple(lowest(numbers(table, STAMP)[delivered], LABEL_KEYS).tolist()),
    )


Scans = dict[date | None, Scan]  # by day


def merge_scans(parts: Iterable[Mapping[K, Scan]]) -> dict[K, Scan]:
    merged: dict[K, Scan] = {}
    for part in parts:
        # A log is mostly in order of time, so a day that this part lacks has no more use for its spare rows.
        merged |= {key: merged[key].settled() for key in merged.keys() - part.keys()}
        for key, scan in part.items():
            merged[key] = merged[key].merge(scan) if key in merged else scan.settled()
    return {key: scan.settled() for key, scan in merged.items()}
