"""A task's metrics for any subset of some rows, as arrays in the order of `metrics`, with NaN for none."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.rows import numbers
from whydrift.reference.design import Cases
from whydrift.reference.expectation import Expected
from whydrift.reference.fitted import Reference
from whydrift.scan.segments import WHOLE_RESOLUTION, SegmentTally, groups
from whydrift.tasks import Totals
from whydrift.tasks.base import Fitted
from whydrift.tasks.estimable import Estimable

WHOLE = "all"


@dataclass(frozen=True)
class Figures:
    values: np.ndarray
    units: np.ndarray  # a metric's standard error, times the root of the number of rows

    @classmethod
    def of(cls, task: Estimable, totals: Totals) -> "Figures":
        values, variances = np.array([(each.value, each.variance) for each in task.measure(totals).values()], float).T
        units = np.sqrt(variances * totals.count)  # and never so small that rounding shows
        return cls(values, np.maximum(units, 1e-9 * np.abs(values) + 1e-150))


@dataclass(frozen=True)
class Estimator:
    """Scored rows, with what is expected of them."""

    task: Estimable
    fitted: Fitted
    scores: np.ndarray
    expected: Expected

    def estimated(self, rows: np.ndarray) -> Figures:
        parts = self.scores, self.expected.outcomes, self.expected.losses
        scores, outcomes, losses = (part.take(rows, axis=0) for part in parts)
        return Figures.of(self.task, self.task.tally_expected(scores, outcomes, losses, self.fitted))

    def measured(self, rows: np.ndarray, cases: Cases) -> Figures:
        task, scores, labels = self.task, self.scores[rows], cases.labels[rows]
        columns = {name: numbers(cases.table, name)[rows] for name in task.term_columns}
        totals = task.tally_labelled(scores, labels, None, self.fitted, WHOLE_RESOLUTION)
        return Figures.of(task, task.with_terms(totals, scores, labels, None, columns))


def declared_segments(reference: Reference, table: pa.Table) -> Iterator[tuple[str, np.ndarray]]:
    """Each one's name and rows."""
    for grouping in reference.monitor.groupings:
        for conditions, rows in groups(table, grouping, reference.plan):
            yield SegmentTally(conditions, len(rows), Totals()).name, rows
