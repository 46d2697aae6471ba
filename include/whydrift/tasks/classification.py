"""Models that give class probabilities."""

import numpy as np
from scipy.special import expit, logit, softmax

from whydrift.base.rows import Column
from whydrift.monitor import Monitor
from whydrift.tasks.base import Fitted, Totals
from whydrift.tasks.estimable import Estimable
from whydrift.tasks.intervals import Metric, powers
from whydrift.tasks.ranks import Ranks

CALIBRATION_BINS = 10
ONE_CLASS = "all labelled rows are of one class"
_EPSILON = float(np.finfo(float).eps)  # scikit-learn's floor, so that the log loss agrees with it
_SURE = 1e-5  # in the analyses, a score nearer to 0 or 1 than this counts as this near


def _f1(hits: np.ndarray, misses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F1 and its variance, from true positives and from false positives and negatives together."""
    total = 2.0 * hits + misses
    return 2 * hits / total, 4.0 * hits * misses * (hits + misses) / total**4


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
    loss_name = "log_loss"

    def limits(self, metric: str) -> tuple[float, float]:
        return -1 if metric == "gini" else 0, np.inf if metric == "log_loss" else 1

    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """Also right for outcomes that are probabilities: it is then the expected loss."""
        return -np.einsum("ij,ij->i", self.by_class(outcomes), np.log(self.by_class(scores).clip(_SURE)))

    def by_class(self, scores: np.ndarray) -> np.ndarray:
        """A column for every class."""
        return scores


class Binary(Classifier):
    metric_names = (
        "auc", "gini", "ks", "log_loss", "brier", "calibration_error", "accuracy", "precision", "recall", "f1"
    )  # fmt: skip
    not_estimable = ("calibration_error",)  # an estimate assumes the very thing that it measures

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

    def metrics(self, totals: Totals) -> list[Metric]:
        count, sums, (ranks,) = totals.count, totals.sums, totals.ranks
        true_no, false_yes, false_no, true_yes = sums["confusion"]
        auc, ks = (
            Metric.share(name, *measure(), ranks.smaller_class)
            if ranks.has_both_classes
            else Metric(name, reason=ONE_CLASS)
            for name, measure in (("auc", ranks.auc), ("ks", ranks.ks))
        )
        f1 = Metric("f1", reason="no row is positive or predicted positive")
        if true_no < count:
            f1 = Metric.share("f1", *map(float, _f1(true_yes, false_yes + false_no)), count - true_no)  # type: ignore[call-arg]
        return [
            auc,
            auc.mapped("gini", lambda area: 2 * area - 1),
            ks,
            Metric.mean("log_loss", sums["log_loss"], count),
            Metric.mean("brier", sums["brier"], count),
            Metric.calibration_error(sums["calibration"], sums["brier"][0] / count**2),
            Metric.proportion("accuracy", true_yes + true_no, count),
            Metric.proportion("precision", true_yes, true_yes + false_yes, "no row is predicted positive"),
            Metric.proportion("recall", true_yes, true_yes + false_no, "no row is positive"),
            f1,
        ]


class Multiclass(Classifier):
    metric_names = ("accuracy", "log_loss", "auc", "f1")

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

    def metrics(self, totals: Totals) -> list[Metric]:
        """AUC and F1 are macro averages over the classes that occur."""
        hits, actual, guessed = totals.sums["classes"]
        occurs = actual + guessed > 0
        f1, f1_variance = _f1(hits[occurs], (actual + guessed - 2 * hits)[occurs])
        areas = np.array([ranks.auc() for ranks in totals.ranks if ranks.has_both_classes])
        auc = Metric("auc", reason=ONE_CLASS)
        # Classes share rows, so their errors are taken to move together: that can only widen the interval.
        if len(areas):
            auc = Metric.around("auc", areas[:, 0].mean(), np.sqrt(areas[:, 1]).mean() ** 2, most=1)
        return [
            Metric.proportion("accuracy", hits.sum(), totals.count),
            Metric.mean("log_loss", totals.sums["log_loss"], totals.count),
            auc,
            Metric.around("f1", f1.mean(), np.sqrt(f1_variance).mean() ** 2, most=1),
        ]
