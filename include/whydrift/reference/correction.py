"""What the features say about the outcome beyond the score, kept only where held-out rows confirm it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from whydrift.base.cores import in_threads
from whydrift.reference.design import Cases, categorical_positions, days_of, design
from whydrift.reference.families import Family
from whydrift.reference.fitted import Reference
from whydrift.reference.trees import Trees, WhatIf
from whydrift.tasks import Supervised

# Few, bold trees: every one of them is walked for every sampled row, every night.
MOST_ROUNDS, MOST_CORRECTING_TREES = 30, 300
MOST_CORRECTING_FEATURES, SCREENING_ROWS, CONFIRMED = 16, 12_000, 3.0
FEWEST_TO_SPLIT_BY_DAY = 6
_GROWTH = {"learning_rate": 0.3, "num_leaves": 20, "lambda_l2": 5, "cat_l2": 5, "max_cat_to_onehot": 8}


@dataclass(frozen=True)
class Correction:
    """It reads the features in `names` and no others, so the others can move without effect."""

    names: tuple[str, ...] = ()
    trees: Trees | None = None

    @classmethod
    def fit(
        cls,
        reference: Reference,
        cases: Cases,
        start: np.ndarray,
        labels: np.ndarray,
        outcomes: np.ndarray,
        family: Family,
    ) -> tuple["Correction", np.ndarray]:
        """What to add to the margins `start`; and the same for each case, from trees that did not see it."""
        fitting = _Fitting(reference, cases, start, labels, outcomes, family)
        held_out = np.zeros_like(start)
        if not (names := fitting.confirmed_features()):
            return cls(), held_out
        matrix, rounds = _inputs(reference, cases.table, names), 0
        for half in fitting.halves():
            trees = fitting.grow(matrix, names, held_out=half)
            held_out[half] = trees.predict(matrix[half])
            rounds += trees.text.count("\nTree=") // start.shape[1]
        # Twice the rows bear more rounds than either half did.
        return cls(names, fitting.grow(matrix, names, min(rounds, MOST_ROUNDS))), held_out

    def of(self, reference: Reference, rows: pa.Table) -> np.ndarray | float:
        return self.trees.predict(_inputs(reference, rows, self.names)) if self.trees else 0.0


def _inputs(reference: Reference, rows: pa.Table, names: tuple[str, ...]) -> np.ndarray:
    return np.hstack([design(reference.plan, rows, names), reference.task_as(Supervised).scores(rows)])


@dataclass(frozen=True)
class _Fitting:
    reference: Reference
    cases: Cases
    start: np.ndarray
    labels: np.ndarray
    outcomes: np.ndarray
    family: Family

    def halves(self) -> list[np.ndarray]:
        """By day where there are enough, so that one day's weather is not learnt as a rule."""
        days, order = np.unique(days_of(self.cases.table), return_inverse=True)
        splits = [order % 2 == 0] if len(days) >= FEWEST_TO_SPLIT_BY_DAY else []
        splits += [self.cases.folds(2) == 0]
        # Rows that are nearly all copies of one another can only be dealt out in turn.
        first = next((split for split in splits if 0.3 < split.mean() < 0.7), np.arange(len(order)) % 2 == 0)
        return [first, ~first]

    def grow(self, matrix: np.ndarray, names: tuple[str, ...], rounds: int = MOST_ROUNDS, **more: Any) -> Trees:
        categorical = categorical_positions(self.reference.plan, names)
        rounds = max(min(rounds, MOST_CORRECTING_TREES // self.start.shape[1]), 1)
        settings: dict[str, Any] = self.family.objective | _GROWTH | more
        return Trees.fit(matrix, self.labels, categorical, rounds, start=self.start.squeeze(), **settings)

    def confirmed_features(self) -> tuple[str, ...]:
        """Those whose values, dealt to the wrong held-out rows, make the trees' predictions surely worse."""
        names = self.reference.monitor.feature_names
        matrix, halves = _inputs(self.reference, self.cases.table, names), self.halves()
        least_gain = 1 + np.log(len(names))  # the more features, the more of them gain a little by chance
        grow = partial(self.grow, matrix, names, min_gain_to_split=least_gain)
        models = list(in_threads(lambda half: grow(held_out=half), halves))
        gains = np.sum([trees.gains[: len(names)] for trees in models], axis=0)
        tried = [
            position for position in np.argsort(-gains, kind="stable")[:MOST_CORRECTING_FEATURES] if gains[position]
        ]
        probes = [np.flatnonzero(half)[:SCREENING_ROWS] for half in halves]
        harms = np.hstack(list(in_threads(lambda at: self._harms(models[at], matrix, probes[at], tried), (0, 1))))
        days = days_of(self.cases.table)[np.concatenate(probes)]
        return tuple(names[position] for position, harm in zip(tried, harms, strict=True) if _is_sure(harm, days))

    def _harms(self, trees: Trees, matrix: np.ndarray, rows: np.ndarray, positions: list[int]) -> np.ndarray:
        """Features × rows: how much the loss rises."""
        what_if, start, outcomes = WhatIf(trees, matrix[rows]), self.start[rows], self.outcomes[rows]
        after = [self.family.losses(start + what_if.shuffled(position), outcomes) for position in positions]
        return np.reshape(after, (-1, len(rows))) - self.family.losses(start + what_if.margins, outcomes)


def _is_sure(harm: np.ndarray, days: np.ndarray) -> bool:
    """Rows of one day rise and fall together, so the days must agree as well as the rows."""
    centred, (found, day) = harm - harm.mean(), np.unique(days, return_inverse=True)
    variance = centred @ centred
    if len(found) >= FEWEST_TO_SPLIT_BY_DAY:
        variance = max(variance, (np.bincount(day, centred) ** 2).sum() * len(found) / (len(found) - 1))
    return bool(harm.sum() > CONFIRMED * np.sqrt(variance))
