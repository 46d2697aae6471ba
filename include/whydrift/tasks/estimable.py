"""What a task must answer for its metrics to be estimated before the labels arrive."""

from abc import abstractmethod

import numpy as np

from whydrift.tasks.base import Fitted, Supervised, Totals


class Estimable(Supervised):
    """`outcomes` and `losses` are those that each row is expected to have."""

    abilities = Supervised.abilities | {"estimates", "terms"}

    def fit_noise(
        self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, labels: np.ndarray
    ) -> dict[str, np.ndarray]:
        """What `tally_expected` needs to know of how the reference's labels scatter about their expected values."""
        return {}

    @abstractmethod
    def tally_expected(self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, fitted: Fitted) -> Totals:
        """The mean of `tally_labelled` over the labels that the rows may turn out to have. It does not merge."""
