"""A LightGBM model of the day's residuals, which ranks columns by what they explain on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whydrift.analyses.cause.conditions import Coded
from whydrift.analyses.learning.trees import Trees

ROUNDS, MOST_RANKED, MOST_OUTCOMES, MOST_ROWS, MOST_PROBED = 40, 6, 8, 16_000, 4_000


def curve_terms(expected: np.ndarray) -> np.ndarray:
    """A smooth curve in the expected outcome: all that a change which ignores the features can look like."""
    spread = expected.std(axis=0)
    standard = ((expected - expected.mean(axis=0)) / np.where(spread > 0, spread, 1)).clip(-4, 4)
    return np.hstack([np.ones((len(expected), 1)), standard, standard**2, standard**3])


def beyond(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
    """What is left of the values after a least-squares fit on the terms."""
    return values - terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ values, rcond=1e-10)[0]


@dataclass(frozen=True)
class ErrorModel:
    gain: float  # the fall in squared error for a held-out row
    surprise: float
    ranking: dict[int, float]  # by column position, the greatest first: the gain lost without it

    @classmethod
    def fit(
        cls, columns: Sequence[Coded], residuals: np.ndarray, expected: np.ndarray, held_out: np.ndarray
    ) -> "ErrorModel":
        rest = beyond(curve_terms(expected), residuals)
        target, held_out = (rest @ _main_direction(columns, rest, ~held_out))[:MOST_ROWS], held_out[:MOST_ROWS]
        # With the expected outcome as a column of its own, the features that merely make up the score get no credit.
        inputs = [*(column.codes for column in columns), *expected.T[:MOST_OUTCOMES]]
        matrix = np.array([each[:MOST_ROWS] for each in inputs], np.float32).T
        categorical = [position for position, column in enumerate(columns) if column.cuts is None]
        leaf = max(10, len(target) // 300)
        trees = Trees.fit(
            matrix,
            target,
            categorical,
            ROUNDS,
            held_out=held_out,
            num_leaves=8,
            min_data_in_leaf=leaf,
            learning_rate=0.2,
        )
        matrix, target = np.ascontiguousarray(matrix[held_out][:MOST_PROBED]), target[held_out][:MOST_PROBED]

        def gains(rows: np.ndarray) -> np.ndarray:
            return target**2 - (target - trees.predict(rows)[:, 0]) ** 2

        whole, used, lost = gains(matrix), trees.gains[: len(columns)], {}
        for position in np.argsort(-used, kind="stable")[: min(MOST_RANKED, np.count_nonzero(used))]:
            shuffled = matrix.copy()
            shuffled[:, position] = np.roll(matrix[:, position], len(matrix) // 2)
            lost[int(position)] = float((whole - gains(shuffled)).mean())
        ranking = {position: lost[position] for position in sorted(lost, key=lambda p: -lost[p]) if lost[position] > 0}
        return cls(float(whole.mean()), float(whole.mean() * len(whole) ** 0.5 / (whole.std() or np.inf)), ranking)


def _main_direction(columns: Sequence[Coded], residuals: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Among many classes, the contrast that differs most from one value of a column to another."""
    if residuals.shape[1] == 1:
        return np.ones(1)
    scatter = np.zeros((residuals.shape[1],) * 2)
    for column in columns:
        codes = column.codes[among] if column.cuts is None else column.codes[among] // 8
        sums = np.array([np.bincount(codes, values) for values in residuals[among].T]) / np.sqrt(
            np.bincount(codes) + 20
        )
        scatter += sums @ sums.T
    return np.linalg.eigh(scatter)[1][:, -1]
