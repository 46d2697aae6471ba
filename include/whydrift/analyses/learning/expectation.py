"""What the reference leads one to expect of a scored row: its outcome and its loss."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from whydrift.analyses.learning.design import Cases, categorical_positions, days_of, design
from whydrift.analyses.learning.trees import Trees
from whydrift.analyses.study import Study
from whydrift.stored import Array
from whydrift.tasks import Supervised
from whydrift.tasks.classification import Classifier

FEWEST_CASES = 200


def reference_cases(study: Study) -> Cases:
    assert isinstance(study.task, Supervised)
    return Cases.of(study.task, study.reference.scan.sample.labelled_rows)


@dataclass(frozen=True)
class Expected:
    outcomes: Array  # in the shape of scores
    losses: Array


@dataclass(frozen=True)
class Expectation:
    """Two error models, each fitted on half of the reference. `held_out` is for `reference_cases`, row by row.

    There is none where the reference has too few labels.
    """

    name: ClassVar[str] = "expectation/1"
    corrections: tuple[Trees, ...] = ()
    spreads: tuple[Trees, ...] = ()  # of the log of the squared error, where the outcome does not give the loss
    held_out: Expected | None = None

    @classmethod
    def learn(cls, study: Study) -> "Expectation":
        task, cases = study.task, reference_cases(study)
        assert isinstance(task, Supervised)
        if len(cases) < FEWEST_CASES:
            return cls()
        matrix, margins = _inputs(study, cases.table), task.margins(cases.scores)
        categorical = categorical_positions(study.reference.plan, study.monitor.feature_names)
        halves = [_first_half(cases), ~_first_half(cases)]
        careful = {"learning_rate": 0.1, "num_leaves": 8, "min_data_in_leaf": 100, "lambda_l2": 20}
        corrections = tuple(
            Trees.fit(matrix, cases.labels, categorical, 100, start=margins, held_out=half, **task.objective, **careful)
            for half in halves
        )
        outcomes = task.from_margins(margins + _crosswise(corrections, halves, matrix))
        losses = task.losses(cases.scores, outcomes)
        if isinstance(task, Classifier):
            return cls(corrections, (), Expected(outcomes, losses))
        noise = task.losses(outcomes, cases.outcomes) + 1e-30
        spreads = tuple(
            Trees.fit(matrix, noise, categorical, 100, held_out=half, objective="gamma", **careful) for half in halves
        )
        return cls(corrections, spreads, Expected(outcomes, losses + np.exp(_crosswise(spreads, halves, matrix)[:, 0])))

    def of(self, study: Study, rows: pa.Table) -> Expected:
        """For rows that have a score."""
        task, matrix = study.task, _inputs(study, rows)
        assert isinstance(task, Supervised)
        scores = task.scores(rows)
        outcomes = task.from_margins(
            task.margins(scores) + np.mean([t.predict(matrix) for t in self.corrections], axis=0)
        )
        noise = np.mean([np.exp(trees.predict(matrix)[:, 0]) for trees in self.spreads], axis=0) if self.spreads else 0
        return Expected(outcomes, task.losses(scores, outcomes) + noise)


def _inputs(study: Study, rows: pa.Table) -> np.ndarray:
    assert isinstance(study.task, Supervised)
    return np.hstack([design(study.reference.plan, rows, study.monitor.feature_names), study.task.scores(rows)])


def _first_half(cases: Cases) -> np.ndarray:
    """By day where there are enough, so that one day's weather is not learnt as a rule."""
    days, order = np.unique(days_of(cases.table), return_inverse=True)
    by_day = order % 2 == 0
    return by_day if len(days) >= 6 and 0.3 < by_day.mean() < 0.7 else cases.folds(2) == 0


def _crosswise(models: tuple[Trees, ...], halves: list[np.ndarray], matrix: np.ndarray) -> np.ndarray:
    parts = [trees.predict(matrix[half]) for trees, half in zip(models, halves, strict=True)]
    whole = np.empty((len(matrix), parts[0].shape[1]))
    whole[halves[0]], whole[halves[1]] = parts
    return whole
