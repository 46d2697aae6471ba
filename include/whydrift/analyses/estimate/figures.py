"""A task's metrics for any subset of some rows, as arrays in the order of `metric_names`, with NaN for none."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.analyses.learning.expectation import Expected
from whydrift.analyses.study import Study
from whydrift.scan.segments import WHOLE_RESOLUTION, Segment, groups
from whydrift.tasks import Outcome
from whydrift.tasks.base import Fitted
from whydrift.tasks.foreseeable import Foreseeable
from whydrift.tasks.intervals import Z

WHOLE = "all"


@dataclass(frozen=True)
class Figures:
    values: np.ndarray
    units: np.ndarray  # a metric's standard error, times the root of the number of rows

    @classmethod
    def of(cls, task: Foreseeable, outcome: Outcome) -> "Figures":
        values, lower, upper = np.array([(m.value, m.lower, m.upper) for m in task.metrics(outcome)], float).T
        # The longer arm, since the other may have been cut at a limit; and never so small that rounding shows.
        units = np.maximum(values - lower, upper - values) / Z * np.sqrt(outcome.count)
        return cls(values, np.maximum(units, 1e-9 * np.abs(values) + 1e-150))


@dataclass(frozen=True)
class Foresight:
    """Scored rows, with what is expected of them."""

    task: Foreseeable
    fitted: Fitted
    scores: np.ndarray
    expected: Expected

    def estimated(self, rows: np.ndarray) -> Figures:
        parts = self.scores, self.expected.outcomes, self.expected.losses
        scores, outcomes, losses = (part.take(rows, axis=0) for part in parts)
        return Figures.of(self.task, self.task.tally_expected(scores, outcomes, losses, self.fitted))

    def measured(self, rows: np.ndarray, labels: np.ndarray) -> Figures:
        outcome = self.task.tally_labelled(self.scores[rows], labels[rows], self.fitted, WHOLE_RESOLUTION)
        return Figures.of(self.task, outcome)


def declared_segments(study: Study, table: pa.Table) -> Iterator[tuple[str, np.ndarray]]:
    """Each one's name and rows."""
    for grouping in study.monitor.groupings:
        for conditions, rows in groups(table, grouping, study.reference.plan):
            yield Segment(conditions, len(rows), Outcome()).name, rows
