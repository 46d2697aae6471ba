"""The rows behind a day's verdict, read again from the source."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.analyses.drift import Psi
from whydrift.base.days import DayRange
from whydrift.base.findings import Row
from whydrift.base.phrases import listed
from whydrift.base.rows import whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.pipeline.references import References
from whydrift.reference.fitted import Reference
from whydrift.retraining.weights import in_segments
from whydrift.sources import open_log
from whydrift.sources.dating import TIME
from whydrift.sources.values import to_text
from whydrift.tasks import Supervised
from whydrift.warehouse import Warehouse
from whydrift.warehouse.reading import read_day

OVERFULL, OVERFULL_Z = 1.5, 4  # a bin's rows against those expected: times as many, and beyond chance
_TABLES = ("verdicts", "suspects", "suspect_segments", "feature_bins", "data_problems")


@dataclass(frozen=True)
class Selection:
    words: str
    holds: Callable[[pa.Table], np.ndarray]


EVERY_ROW = Selection("all rows of the day", lambda rows: np.ones(len(rows), bool))


class SuspectRows:
    def __init__(self, monitor: Monitor, warehouse: Warehouse, day: date, every_row: bool = False) -> None:
        with warehouse.reading() as connection:
            self.results = read_day(connection, monitor.name, day, _TABLES)
        if not self.results["verdicts"]:
            raise WhydriftError(f"{monitor.name} has no verdict for {day}. Judge it with `whydrift run --day {day}`.")
        self.monitor, self.day = monitor.on_night(day), day
        self.reference = References(self.monitor, warehouse).reference_on(day)
        self.selection = EVERY_ROW if every_row else self._selection()

    def _selection(self) -> Selection:
        suspects, segments = self.results["suspects"], self.results["suspect_segments"]
        if self.results["verdicts"][0]["cause"] == "data":
            name = suspects[0]["feature"] if suspects else None
            return _overfull(self.reference, [row for row in self.results["feature_bins"] if row["feature"] == name])
        if segments:
            words = f"those where {listed([row['description'] for row in segments], 'or')}"
            return Selection(words, lambda rows: self._segment_ranks(rows) > 0)
        return EVERY_ROW

    def tables(self) -> Iterator[pa.Table]:
        feed = open_log(self.monitor, self.reference.plan.columns, DayRange(self.day, self.day))
        pairs = ((batch.table, feed.decode(batch)[self.day].table) for batch in feed.batches() if len(batch.table))
        parts: Iterable[Sequence[pa.Table]] = ((self._shown(stored, typed), typed) for stored, typed in pairs)
        if self.monitor.query and (parts := list(parts)):  # a ranker's loss needs whole queries
            parts = [[pa.concat_tables(side) for side in zip(*parts, strict=True)]]
        return (self._selected(shown, typed) for shown, typed in parts)

    def _shown(self, stored: pa.Table, typed: pa.Table) -> pa.Table:
        """Values as they were judged, since files may differ in their types. Those that could not be read, as text."""

        def as_stored(name: str) -> pa.Array:
            values = whole(stored[name]) if name in stored.column_names else pa.nulls(len(stored))
            return to_text(values).cast(pa.string())

        monitor, columns = self.monitor, self.reference.plan.columns
        shown = {monitor.id: as_stored(monitor.id)} if monitor.id else {}
        shown[monitor.timestamp] = stored[TIME].cast(pa.timestamp("us", monitor.timezone))
        for name, column in columns.items():
            if column.kind == "class":
                positions = pc.if_else(pc.is_nan(typed[name]), None, typed[name]).cast(pa.int64())
                shown[name] = pa.array(column.choices).take(positions)
            elif column.kind in ("numeric", "probability", "binary"):
                shown.setdefault(name, pc.if_else(pc.is_nan(typed[name]), None, typed[name]))
            else:
                shown.setdefault(
                    name, typed[name].cast(pa.string()) if column.kind == "categorical" else as_stored(name)
                )
        for problem in self.results["data_problems"]:
            if problem["kind"] == "unreadable" and (name := problem["column_name"]) in columns:
                shown[f"{name}_as_stored"] = as_stored(name)
        return pa.table(shown)

    def _selected(self, shown: pa.Table, typed: pa.Table) -> pa.Table:
        task, added = self.reference.task_as(Supervised), {}
        if "loss" in task.abilities and self.monitor.target:
            derived = task.derive(typed)
            scores, labels = task.scores(derived), task.labels(derived)
            known, losses = np.isfinite(labels) & np.isfinite(scores).all(axis=1), np.zeros(len(typed))
            losses[known] = task.losses(scores[known], task.outcomes(labels[known]))
            added["loss"] = pa.array(losses, mask=~known)
        if self.results["suspect_segments"]:
            added["suspect_segment"] = pa.array(ranks := self._segment_ranks(typed), mask=ranks == 0)
        for name, values in added.items():
            shown = shown.append_column(f"whydrift_{name}" if name in shown.column_names else name, values)
        return shown.filter(self.selection.holds(typed))

    def _segment_ranks(self, rows: pa.Table) -> np.ndarray:
        """The rank of the first suspect segment that each row is in, or 0."""
        ranks = np.zeros(len(rows), np.int64)
        for segment in reversed(self.results["suspect_segments"]):
            conditions = json.loads(segment["conditions"])
            needed = rows.select(list({condition["column"] for condition in conditions} & set(rows.column_names)))
            ranks[in_segments(needed.to_pandas(), [conditions])] = segment["rank"]
        return ranks


def _overfull(reference: Reference, counted: list[Row]) -> Selection:
    """The rows in the bins of a broken column that hold too many. If the rest changed too, any row may be broken."""
    if not counted or (name := counted[0]["feature"]) not in reference.plan.bins:
        return EVERY_ROW
    before, after = (np.array([row[side] for row in counted], float) for side in ("reference_count", "row_count"))
    expected = before * after.sum() / before.sum()
    over = (after >= OVERFULL * expected) & (after - expected >= OVERFULL_Z * np.sqrt(expected + 1))
    has_rest = before[~over].any() and after[~over].any()
    if not over.any() or (has_rest and Psi.of(before[~over], after[~over]).value >= reference.monitor.bands[0]):
        return EVERY_ROW
    chosen = [row for row, is_over in zip(counted, over, strict=True) if is_over]
    positions, bins = [row["position"] for row in chosen], reference.plan.bins[name]
    words = f"those in the bins of {name} that hold too many: {listed([row['label'] for row in chosen])}"
    return Selection(words, lambda rows: np.isin(bins.positions(rows, name), positions))
