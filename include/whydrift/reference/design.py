"""Sampled rows as the matrices that models take."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pyarrow as pa

from whydrift.base.rows import DAY, categories, numbers
from whydrift.scan import KEY, Plan
from whydrift.scan.bins import CategoryBins
from whydrift.tasks import Supervised

RARE, UNSEEN = 250, 251  # the codes after those of the reference's commonest categories
_LARGEST = 1e30


def categorical_positions(plan: Plan, names: Sequence[str]) -> list[int]:
    return [position for position, name in enumerate(names) if isinstance(plan.bins[name], CategoryBins)]


def design(plan: Plan, rows: pa.Table, names: Sequence[str]) -> np.ndarray:
    """Rows × columns. A category is its rank in the reference, and null is NaN."""
    matrix = np.empty((len(rows), len(names)), order="F")
    for position, name in enumerate(names):
        if isinstance(bins := plan.bins[name], CategoryBins):
            codes, values = categories(rows, name)
            levels = bins.level_of(values)
            unseen = RARE if bins.open_ended else UNSEEN
            matrix[:, position] = np.select([levels == -2, levels == -1], [np.nan, unseen], levels.clip(max=RARE))[
                codes
            ]
        else:
            np.clip(numbers(rows, name), -_LARGEST, _LARGEST, out=matrix[:, position])
    return matrix


def days_of(rows: pa.Table) -> np.ndarray:
    """Each row's day, counted from a Monday, or -1 for none."""
    return rows[DAY].cast(pa.int32()).fill_null(-4).to_numpy() + 3


@dataclass(frozen=True)
class Cases:
    """Rows that have a score and a label, in the sample's order, which is as good as shuffled."""

    table: pa.Table
    scores: np.ndarray
    labels: np.ndarray
    outcomes: np.ndarray
    losses: np.ndarray

    @classmethod
    def of(cls, task: Supervised, rows: pa.Table) -> "Cases":
        scores, labels = task.scores(rows), task.labels(rows)
        if not (known := np.isfinite(labels) & np.isfinite(scores).all(axis=1)).all():
            rows, scores, labels = rows.filter(known), scores[known], labels[known]
        outcomes = task.outcomes(labels)
        return cls(rows, scores, labels, outcomes, task.losses(scores, outcomes))

    def __len__(self) -> int:
        return len(self.labels)

    def where(self, keep: np.ndarray) -> Self:
        return type(self)(self.table.filter(keep), *(getattr(self, field.name)[keep] for field in fields(self)[1:]))

    def folds(self, count: int) -> np.ndarray:
        """Identical rows share a fold, so that a copy never confirms its original."""
        return (numbers(self.table, KEY) % np.uint64(count)).astype(np.intp)
