"""LightGBM, set up once: seeded, quiet, and on one thread, which keeps it repeatable and safe to fork."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from whydrift.base.caching import cached_property

if TYPE_CHECKING:
    from lightgbm import Booster

_PARAMETERS = {
    "objective": "regression",
    "learning_rate": 0.15,
    "num_leaves": 15,
    "min_data_in_leaf": 20,
    "min_data_per_group": 20,
    "max_bin": 63,
    "bin_construct_sample_cnt": 10_000,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "seed": 0,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Trees:
    """A fitted model, kept as LightGBM's own text."""

    text: str

    @classmethod
    def fit(
        cls,
        matrix: np.ndarray,
        target: np.ndarray,
        categorical: Sequence[int],
        rounds: int,
        *,
        start: np.ndarray | None = None,
        held_out: np.ndarray | None = None,
        **parameters: Any,
    ) -> "Trees":
        """Boost from the margins `start`. Rows marked `held_out` are not learnt from, and say when to stop."""
        import lightgbm  # over a second to import, which the stages that fit nothing should not pay

        parameters = _PARAMETERS | parameters

        def dataset(rows: np.ndarray | slice, like: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
            margins = None if start is None else start[rows]
            return lightgbm.Dataset(
                matrix[rows],
                target[rows],
                like,
                init_score=margins,
                categorical_feature=list(categorical),
                params=parameters,
            )

        if held_out is None:
            return cls(lightgbm.train(parameters, dataset(slice(None)), rounds).model_to_string())
        train = dataset(~held_out)
        stop = lightgbm.early_stopping(5, verbose=False)
        return cls(
            lightgbm.train(parameters, train, rounds, [dataset(held_out, train)], callbacks=[stop]).model_to_string()
        )

    @cached_property
    def _booster(self) -> "Booster":
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        """Margins, rows × outputs, without the `start` that it was fitted from."""
        margins = np.asarray(self._booster.predict(matrix, raw_score=True, num_threads=1))
        return margins[:, None] if margins.ndim == 1 else margins

    @cached_property
    def gains(self) -> np.ndarray:
        return self._booster.feature_importance("gain")

    @cached_property
    def _splits(self) -> np.ndarray:
        """Their columns, thresholds and kinds. LightGBM's own dump takes thirty times as long as reading its text."""
        lines = (re.findall(f"\n{key}=(.*)", self.text) for key in ("split_feature", "threshold", "decision_type"))
        return np.array([" ".join(each).split() for each in lines], float)

    def tells_apart(self, position: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For pairs of values of one column: false where no split on it could part them."""
        _, thresholds, kinds = self._splits[:, self._splits[0] == position]
        if (kinds % 2).any():  # the lowest bit marks a split on categories
            return first != second
        cuts = np.sort([*thresholds, np.inf])  # NaN sorts past the last
        return cuts.searchsorted(first) != cuts.searchsorted(second)


class WhatIf:
    """What trees would predict for some rows, had one column held other values."""

    def __init__(self, trees: Trees, matrix: np.ndarray) -> None:
        self.trees, self.matrix = trees, np.ascontiguousarray(matrix)
        self.margins = trees.predict(self.matrix)

    def holding(self, position: int, values: np.ndarray) -> np.ndarray:
        """Only the rows that could take another path are predicted again."""
        margins = self.margins.copy()
        if len(rows := np.flatnonzero(self.trees.tells_apart(position, self.matrix[:, position], values))):
            changed = self.matrix[rows]
            changed[:, position] = values[rows]
            margins[rows] = self.trees.predict(changed)
        return margins

    def shuffled(self, position: int) -> np.ndarray:
        return self.holding(position, permuted(self.matrix[:, position]))


def permuted(values: np.ndarray) -> np.ndarray:
    """Dealt to the wrong rows. A sample is as good as shuffled, so one cut of the pack is enough."""
    return np.roll(values, len(values) // 2)
