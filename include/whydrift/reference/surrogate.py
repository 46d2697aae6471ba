"""A stand-in for the monitored model, fitted to its scores. It needs no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from whydrift.base.stored import Array
from whydrift.reference.design import categorical_positions, design
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.reference.trees import Trees, WhatIf, permuted
from whydrift.scan import Plan
from whydrift.tasks import Supervised

MOST_DIRECTIONS = 2  # the margins of many classes vary mostly along a few directions
PROBE_ROWS = 1_000


def scored(task: Supervised, rows: pa.Table) -> pa.Table:
    known = np.isfinite(task.scores(rows)).all(axis=1)
    return rows if known.all() else rows.filter(known)


@dataclass(frozen=True)
class Surrogate:
    names: tuple[str, ...]
    axes: Array  # trees × outputs
    trees: tuple[Trees, ...]

    @classmethod
    def fit(
        cls, task: Supervised, plan: Plan, names: Sequence[str], parts: Sequence[pa.Table], rounds: int
    ) -> "Surrogate":
        """From the scored rows of one or more periods."""
        matrix = np.vstack([design(plan, rows, names) for rows in parts])
        margins = task.margins(np.vstack([task.scores(rows) for rows in parts]))
        margins = margins - margins.mean(axis=0)
        axes = np.linalg.svd(margins, full_matrices=False)[2][:MOST_DIRECTIONS]
        categorical = categorical_positions(plan, names)
        trees = tuple(Trees.fit(matrix, margins @ axis, categorical, rounds, learning_rate=0.25) for axis in axes)
        return cls(tuple(names), axes, trees)

    @property
    def used(self) -> np.ndarray:
        return np.any([trees.gains > 0 for trees in self.trees], axis=0)


class WhatIfScores:
    """Asks what the scores of some rows would have been, had one feature held other values."""

    def __init__(self, surrogate: Surrogate, task: Supervised, plan: Plan, rows: pa.Table) -> None:
        self.surrogate, self.task = surrogate, task
        self.matrix = np.ascontiguousarray(design(plan, rows, surrogate.names))
        self._used = dict(zip(surrogate.names, surrogate.used, strict=True))
        self._what_ifs = [WhatIf(trees, self.matrix) for trees in surrogate.trees]
        self._margins = task.margins(task.scores(rows))
        self.scores = task.from_margins(self._margins)

    def uses(self, name: str) -> bool:
        return self._used.get(name, False)

    def values(self, name: str) -> np.ndarray:
        return self.matrix[:, self.surrogate.names.index(name)]

    def change(self, name: str, values: np.ndarray) -> np.ndarray:
        """The scores with these values, less the real ones. Like the residuals, it is in the task's `error_scale`."""
        position = self.surrogate.names.index(name)
        # Only the difference is taken from the surrogate, so most of its own error cancels.
        moves = np.hstack([each.holding(position, values) - each.margins for each in self._what_ifs])
        return self.task.residuals(self.scores, self.task.from_margins(self._margins + moves @ self.surrogate.axes))

    def squared_moves(self, name: str) -> np.ndarray:
        """Of each row's scores, when the feature is dealt to the wrong rows."""
        return (self.change(name, permuted(self.values(name))) ** 2).sum(axis=1) if self.uses(name) else np.zeros(1)

    def importance(self, name: str) -> float:
        return float(self.squared_moves(name).mean())


def mean_square(differences: np.ndarray) -> float:
    return float((differences**2).sum(axis=1).mean())


@dataclass(frozen=True)
class PermutationImportance:
    """How much the model leaned on each feature in the reference. Empty where there are no scores to learn from."""

    name: ClassVar[str] = "reliance/1"
    surrogate: Surrogate | None
    by_feature: dict[str, float]
    score_variance: float  # in the `error_scale` of the mean score

    @classmethod
    def fit(cls, reference: Reference) -> "PermutationImportance":
        task, plan, names = reference.task_as(Supervised), reference.plan, reference.monitor.feature_names
        if "loss" not in task.abilities or len(rows := scored(task, reference.scan.sample.rows)) < FEWEST_ROWS:
            return cls(None, {}, 0.0)
        scores = task.scores(rows)
        if not (variance := float((scores / task.error_scale(scores.mean(axis=0)[None])).var(axis=0).sum())):
            return cls(None, {}, 0.0)
        surrogate = Surrogate.fit(task, plan, names, [rows[:20_000]], rounds=60)
        what_if = WhatIfScores(surrogate, task, plan, rows[:PROBE_ROWS])
        return cls(surrogate, {name: what_if.importance(name) for name in names}, variance)

    @property
    def shares(self) -> dict[str, float]:
        total = sum(self.by_feature.values())
        return {name: value / total if total else 0.0 for name, value in self.by_feature.items()}
