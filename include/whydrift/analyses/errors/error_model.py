"""A LightGBM model of the day's residuals, which ranks columns by what they explain on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whydrift.analyses.errors.conditions import Coded
from whydrift.reference.trees import Trees, WhatIf

ROUNDS, MOST_RANKED, MOST_OUTCOMES, MOST_LEARNT, MOST_HELD_OUT = 40, 6, 8, 8_000, 4_000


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
    z_score: float
    ranking: dict[str, float]  # by column, the greatest first: the gain lost without it

    @classmethod
    def fit(
        cls, columns: Sequence[Coded], residuals: np.ndarray, expected: np.ndarray, held_out: np.ndarray
    ) -> "ErrorModel":
        rest = beyond(curve_terms(expected), residuals)
        rows = np.concatenate([np.flatnonzero(~held_out)[:MOST_LEARNT], np.flatnonzero(held_out)[:MOST_HELD_OUT]])
        target, held_out = (rest @ _main_direction(columns, rest, ~held_out))[rows], held_out[rows]
        # With the expected outcome as a column of its own, the features that merely make up the score get no credit.
        inputs = [*(column.codes for column in columns), *expected.T[:MOST_OUTCOMES]]
        matrix = np.array([each.take(rows) for each in inputs], np.float32).T
        categorical = [position for position, column in enumerate(columns) if column.cuts is None]
        leaf = max(10, np.count_nonzero(~held_out) // 150)
        trees = Trees.fit(
            matrix,
            target,
            categorical,
            ROUNDS,
            held_out=held_out,
            num_leaves=8,
            min_data_in_leaf=leaf,
            learning_rate=0.2,
            bin_construct_sample_cnt=2_000,  # the columns are in bins already
        )
        what_if, target = WhatIf(trees, matrix[held_out]), target[held_out]

        def gains(margins: np.ndarray) -> np.ndarray:
            return target**2 - (target - margins[:, 0]) ** 2

        whole, used = gains(what_if.margins), trees.gains[: len(columns)]
        lost = {
            columns[position].name: float((whole - gains(what_if.shuffled(position))).mean())
            for position in np.argsort(-used, kind="stable")[:MOST_RANKED]
        }
        ranking = {name: lost[name] for name in sorted(lost, key=lambda name: -lost[name]) if lost[name] > 0}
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
