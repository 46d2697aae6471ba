"""Models that give class probabilities."""

from dataclasses import astuple
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit, softmax

from whydrift.base.caching import cached_property
from whydrift.base.rows import KEY, NUMERIC, Column, numbers, row_weights
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.tasks.base import Fitted
from whydrift.tasks.class_metrics import BINARY, MULTICLASS, at_alert_rate, of_named_class
from whydrift.tasks.decision_rates import APPROVAL, DECISION_METRICS, tally_decisions
from whydrift.tasks.estimable import Estimable
from whydrift.tasks.intervals import Figure, powers
from whydrift.tasks.metric import Metric
from whydrift.tasks.money import cost_metric
from whydrift.tasks.ranks import Ranks
from whydrift.tasks.scale import Scale
from whydrift.tasks.totals import Totals, Weights

CALIBRATION_BINS = 10
MOST_CONFUSED = 50  # classes: past that, a confusion matrix for every segment would cost too much memory
_EPSILON = float(np.finfo(float).eps)  # scikit-learn's floor, so that the log loss agrees with it
_SURE = 1e-5  # in the analyses, a score nearer to 0 or 1 than this counts as this near


def _bands(score: np.ndarray, positive: np.ndarray, weights: Weights = None) -> np.ndarray:
    band = np.minimum((score * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    parts = (None, score, positive) if weights is None else (weights, score * weights, positive * weights)
    return np.array([np.bincount(band, part, CALIBRATION_BINS) for part in parts])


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

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.target_column.choices

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        """Each row's predicted class."""
        return scores.argmax(axis=1)

    def standing_metrics(self) -> tuple[Metric, ...]:
        if not self.monitor.cost:
            return self.own_metrics
        return (*self.own_metrics, cost_metric(self.monitor.cost.prices(self.class_names), self.decisions))


class Binary(Classifier):
    own_metrics = BINARY

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self.target_column = Column("binary", () if monitor.positive is None else (monitor.positive,))
        self.objective = {"objective": "binary"}

    @property
    def class_names(self) -> tuple[str, ...]:
        return "negative", "positive"

    @cached_property
    def scale(self) -> Scale:
        return Scale(*self.fitted["scale"].tolist()) if "scale" in self.fitted else Scale()

    @cached_property
    def threshold(self) -> float:
        cutoff = self.monitor.cutoff
        return self.monitor.threshold if cutoff is None else self.scale.chance_at(cutoff)

    @property
    def columns(self) -> dict[str, Column]:
        """Any number may be a score, until the reference has shown it to be a probability."""
        is_probability = "scale" in self.fitted and self.scale.is_probability
        return super().columns | ({} if is_probability else dict.fromkeys(self.monitor.prediction_columns, NUMERIC))

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        scores = self._as_logged(reference)[:, 0]
        scale, scores = Scale.fit(scores, self.labels(reference), numbers(reference, KEY)), scores[np.isfinite(scores)]
        if (cutoff := self.monitor.cutoff) is not None and len(scores) and not scores.min() <= cutoff <= scores.max():
            raise WhydriftError(
                f"`cutoff` is {cutoff:g}, and the reference's scores run from {scores.min():g} to {scores.max():g}. "
                "Give it in the units of the score."
            )
        return {"scale": np.array(astuple(scale))}

    def _as_logged(self, rows: pa.Table) -> np.ndarray:
        """A special code, such as 9999 for an applicant who could not be scored, is no score."""
        scores, settings = super().scores(rows), self.monitor.settings_for(self.monitor.prediction_columns[0])
        codes = [code for code in settings.special if isinstance(code, float) and not 0 <= code <= 1]
        return np.where(np.isin(scores, codes), np.nan, scores) if codes else scores

    def scores(self, rows: pa.Table) -> np.ndarray:
        return self.scale.chances(self._as_logged(rows))

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        return scores.ravel() >= self.threshold

    def standing_metrics(self) -> tuple[Metric, ...]:
        asked = any(metric.name in self.monitor.named_metrics for metric in DECISION_METRICS)
        return super().standing_metrics() + (DECISION_METRICS if asked or self.monitor.cutoff is not None else ())

    @classmethod
    def metric_named(cls, name: str) -> Metric | None:
        return next((each for each in (*BINARY, *DECISION_METRICS) if each.name == name), None) or at_alert_rate(name)

    def tally(self, rows: pa.Table, fitted: Fitted, resolution: int) -> Totals:
        totals = super().tally(rows, fitted, resolution)
        if APPROVAL.name not in self.metrics:
            return totals
        weights = row_weights(rows, self.monitor.weight)
        return totals.merge(tally_decisions(self.scores(rows)[:, 0], self.threshold, weights))

    def measure(self, totals: Totals) -> dict[str, Figure]:
        if self.scale.is_known:
            return super().measure(totals)
        return dict.fromkeys(self.metrics, Figure(reason=f"the score is {self.scale.words}"))

    def by_class(self, scores: np.ndarray) -> np.ndarray:
        return np.hstack([1 - scores, scores])

    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None]

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return logit(scores.clip(_SURE, 1 - _SURE))

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        return expit(margins)

    def tally_labelled(
        self, scores: np.ndarray, labels: np.ndarray, weights: Weights, fitted: Fitted, resolution: int
    ) -> Totals:
        score, positive = scores[:, 0], labels == 1
        sums = {
            "log_loss": powers(-np.log(np.abs(1 - labels - score).clip(_EPSILON)), weights),
            "brier": powers((labels - score) ** 2, weights),
            "confusion": np.bincount(2 * positive + (score >= self.threshold), weights, 4),
            "calibration": _bands(score, labels, weights),
        }
        return Totals(len(labels), sums, (Ranks.of(score, positive, resolution, weights),))

    def tally_expected(self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, fitted: Fitted) -> Totals:
        score, chance = scores[:, 0], outcomes[:, 0]
        given, chances = self.by_class(scores), self.by_class(outcomes)
        sums = {
            "log_loss": _expected_powers(chances, -np.log(given.clip(_EPSILON))),
            "brier": _expected_powers(chances, (1 - given) ** 2),
            "confusion": np.concatenate([np.bincount(score >= self.threshold, each, 2) for each in chances.T]),
            "calibration": _bands(score, chance),
        }
        return Totals(len(score), sums, (_expected_ranks(score, chance),))


class Multiclass(Classifier):
    own_metrics: ClassVar[tuple[Metric, ...]] = MULTICLASS

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        if isinstance(monitor.prediction, dict):
            self.target_column = Column("class", tuple(monitor.prediction))

    @cached_property
    def objective(self) -> dict[str, Any]:
        return {"objective": "multiclass", "num_class": len(self.class_names)}

    def standing_metrics(self) -> tuple[Metric, ...]:
        names = {name: name.partition(":")[2] for name in self.monitor.named_metrics}
        classes = self.class_names
        asked = [of_named_class(name, classes.index(label)) for name, label in names.items() if label in classes]
        return (*super().standing_metrics(), *filter(None, asked))

    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        return np.eye(len(self.class_names))[labels.astype(np.intp)]

    def margins(self, scores: np.ndarray) -> np.ndarray:
        logs = np.log(scores.clip(_SURE))
        return logs - logs.mean(axis=1, keepdims=True)

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        return softmax(margins, axis=1)

    def tally_labelled(
        self, scores: np.ndarray, labels: np.ndarray, weights: Weights, fitted: Fitted, resolution: int
    ) -> Totals:
        truth, guess, classes = labels.astype(np.intp), self.decisions(scores), scores.shape[1]
        hits = (truth == guess) * (1 if weights is None else weights)
        parts = (truth, hits), (truth, weights), (guess, weights)
        sums = {
            "log_loss": powers(-np.log(scores[np.arange(len(truth)), truth].clip(_EPSILON)), weights),
            "classes": np.array([np.bincount(rows, each, classes) for rows, each in parts]),
        }
        if classes <= MOST_CONFUSED:
            sums["confusion"] = np.bincount(truth * classes + guess, weights, classes**2)
        ranked = range(classes) if "auc" in self.metrics else ()
        ranks = tuple(Ranks.of(scores[:, k], truth == k, resolution, weights) for k in ranked)
        return Totals(len(truth), sums, ranks)

    def tally_expected(self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, fitted: Fitted) -> Totals:
        guessed = self.outcomes(scores.argmax(axis=1))
        sums = {
            "log_loss": _expected_powers(outcomes, -np.log(scores.clip(_EPSILON))),
            "classes": np.array([part.sum(axis=0) for part in (guessed * outcomes, outcomes, guessed)]),
        }
        return Totals(len(scores), sums, tuple(map(_expected_ranks, scores.T, outcomes.T)))
