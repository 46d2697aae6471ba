"""A stand-in for the monitored model, fitted to its scores. It needs no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from whydrift.analyses.learning.design import categorical_positions, design
from whydrift.analyses.learning.trees import Trees
from whydrift.analyses.study import FEWEST_ROWS, Study
from whydrift.scan import Plan
from whydrift.stored import Array
from whydrift.tasks import Supervised

MOST_AXES = 2  # the margins of many classes vary mostly along a few directions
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
        axes = np.linalg.svd(margins, full_matrices=False)[2][:MOST_AXES]
        categorical = categorical_positions(plan, names)
        trees = tuple(Trees.fit(matrix, margins @ axis, categorical, rounds, learning_rate=0.25) for axis in axes)
        return cls(tuple(names), axes, trees)

    @property
    def used(self) -> np.ndarray:
        return np.any([trees.gains > 0 for trees in self.trees], axis=0)

    def margins(self, matrix: np.ndarray) -> np.ndarray:
        return np.hstack([trees.predict(matrix) for trees in self.trees]) @ self.axes


class Probe:
    """Asks what the scores of some rows would have been, had one feature held other values."""

    def __init__(self, surrogate: Surrogate, task: Supervised, plan: Plan, rows: pa.Table) -> None:
        self.surrogate, self.task = surrogate, task
        self.matrix = np.ascontiguousarray(design(plan, rows, surrogate.names))
        self._used = dict(zip(surrogate.names, surrogate.used, strict=True))
        margins = task.margins(task.scores(rows))
        self.scores = task.from_margins(margins)
        # Only the difference is taken from the surrogate, so most of its own error cancels.
        self._rest = margins - surrogate.margins(self.matrix)

    def uses(self, name: str) -> bool:
        return self._used.get(name, False)

    def values(self, name: str) -> np.ndarray:
        return self.matrix[:, self.surrogate.names.index(name)]

    def change(self, name: str, values: np.ndarray) -> np.ndarray:
        """The scores with these values, less the real ones."""
        changed = self.matrix.copy()
        changed[:, self.surrogate.names.index(name)] = values
        return self.task.from_margins(self._rest + self.surrogate.margins(changed)) - self.scores

    def reliance(self, name: str) -> float:
        """The mean square by which scores move when the feature is dealt to the wrong rows."""
        return (
            mean_square(self.change(name, np.roll(self.values(name), len(self.matrix) // 2)))
            if self.uses(name)
            else 0.0
        )


def mean_square(differences: np.ndarray) -> float:
    return float((differences**2).sum(axis=1).mean())


@dataclass(frozen=True)
class Reliance:
    """How much the model leaned on each feature in the reference. Empty where there are no scores to learn from."""

    name: ClassVar[str] = "reliance/1"
    surrogate: Surrogate | None
    by_feature: dict[str, float]
    score_variance: float

    @classmethod
    def learn(cls, study: Study) -> "Reliance":
        task, plan, names = study.task, study.reference.plan, study.monitor.feature_names
        if (
            not isinstance(task, Supervised)
            or len(rows := scored(task, study.reference.scan.sample.rows)) < FEWEST_ROWS
        ):
            return cls(None, {}, 0.0)
        if not (variance := float(task.scores(rows).var(axis=0).sum())):
            return cls(None, {}, 0.0)
        surrogate = Surrogate.fit(task, plan, names, [rows[:20_000]], rounds=60)
        probe = Probe(surrogate, task, plan, rows[:PROBE_ROWS])
        return cls(surrogate, {name: probe.reliance(name) for name in names}, variance)

    @property
    def shares(self) -> dict[str, float]:
        total = sum(self.by_feature.values())
        return {name: value / total if total else 0.0 for name, value in self.by_feature.items()}
