"""Models that give class probabilities."""

import numpy as np
from scipy.special import expit, logit, softmax

from whydrift.base.rows import Column
from whydrift.monitor import Monitor
from whydrift.tasks.base import Fitted, Totals
from whydrift.tasks.class_metrics import BINARY, MULTICLASS
from whydrift.tasks.estimable import Estimable
from whydrift.tasks.intervals import powers
from whydrift.tasks.ranks import Ranks

CALIBRATION_BINS = 10
_EPSILON = float(np.finfo(float).eps)  # scikit-learn's floor, so that the log loss agrees with it
_SURE = 1e-5  # in the analyses, a score nearer to 0 or 1 than this counts as this near


def _bands(score: np.ndarray, positive: np.ndarray) -> np.ndarray:
    band = np.minimum((score * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    return np.array([np.bincount(band, weights, CALIBRATION_BINS) for weights in (None, score, positive)])


def _expected_powers(chances: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Both are rows × classes."""
    return np.array([np.einsum("ij,ij", chances, values), np.einsum("ij,ij,ij", chances, values, values)])


def _expected_ranks(score: np.ndarray, chance: np.ndarray) -> Ranks:
    """Each row counts as a positive by its chance, and as a negative by the rest."""
    _, cell, counts = np.unique(score, return_inverse=True, return_counts=True)
    positives = np.bincount(cell, chance)
    return Ranks(np.arange(len(counts)), positives, counts - positives, 0, len(counts))


class Classifier(Estimable):
    prediction_column = Column("probability")
    abilities = Estimable.abilities | {"classes"}
    loss_name = "log_loss"

    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """Also right for outcomes that are probabilities: it is then the expected loss."""
        return -np.einsum("ij,ij->i", self.by_class(outcomes), np.log(self.by_class(scores).clip(_SURE)))

    def by_class(self, scores: np.ndarray) -> np.ndarray:
        """A column for every class."""
        return scores


class Binary(Classifier):
    own_metrics = BINARY
    metric_names = tuple(metric.name for metric in BINARY)

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self.target_column = Column("binary", () if monitor.positive is None else (monitor.positive,))
        self.objective = {"objective": "binary"}

    def by_class(self, scores: np.ndarray) -> np.ndarray:
        return np.hstack([1 - scores, scores])

    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None]

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return logit(scores.clip(_SURE, 1 - _SURE))

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        return expit(margins)

    def tally_labelled(self, scores: np.ndarray, labels: np.ndarray, fitted: Fitted, resolution: int) -> Totals:
        score, positive = scores[:, 0], labels == 1
        sums = {
            "log_loss": powers(-np.log(np.abs(1 - labels - score).clip(_EPSILON))),
            "brier": powers((labels - score) ** 2),
            "confusion": np.bincount(2 * positive + (score >= self.monitor.threshold), minlength=4),
            "calibration": _bands(score, labels),
        }
        return Totals(len(labels), sums, (Ranks.of(score, positive, resolution),))

    def tally_expected(self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, fitted: Fitted) -> Totals:
        score, chance = scores[:, 0], outcomes[:, 0]
        given, chances = self.by_class(scores), self.by_class(outcomes)
        sums = {
            "log_loss": _expected_powers(chances, -np.log(given.clip(_EPSILON))),
            "brier": _expected_powers(chances, (1 - given) ** 2),
            "confusion": np.concatenate([np.bincount(score >= self.monitor.threshold, each, 2) for each in chances.T]),
            "calibration": _bands(score, chance),
        }
        return Totals(len(score), sums, (_expected_ranks(score, chance),))


class Multiclass(Classifier):
    own_metrics = MULTICLASS

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        assert isinstance(monitor.prediction, dict)
        self.target_column = Column("class", tuple(monitor.prediction))
        self.objective = {"objective": "multiclass", "num_class": len(monitor.prediction)}

    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        return np.eye(len(self.target_column.choices))[labels.astype(np.intp)]

    def margins(self, scores: np.ndarray) -> np.ndarray:
        logs = np.log(scores.clip(_SURE))
        return logs - logs.mean(axis=1, keepdims=True)

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        return softmax(margins, axis=1)

    def tally_labelled(self, scores: np.ndarray, labels: np.ndarray, fitted: Fitted, resolution: int) -> Totals:
        truth, guess, classes = labels.astype(np.intp), scores.argmax(axis=1), scores.shape[1]
        sums = {
            "log_loss": powers(-np.log(scores[np.arange(len(truth)), truth].clip(_EPSILON))),
            "classes": np.array(
                [np.bincount(rows, minlength=classes) for rows in (truth[truth == guess], truth, guess)]
            ),
        }
        return Totals(len(truth), sums, tuple(Ranks.of(scores[:, k], truth == k, resolution) for k in range(classes)))

    def tally_expected(self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, fitted: Fitted) -> Totals:
        guessed = self.outcomes(scores.argmax(axis=1))
        sums = {
            "log_loss": _expected_powers(outcomes, -np.log(scores.clip(_EPSILON))),
            "classes": np.array([part.sum(axis=0) for part in (guessed * outcomes, outcomes, guessed)]),
        }
        return Totals(len(scores), sums, tuple(map(_expected_ranks, scores.T, outcomes.T)))
