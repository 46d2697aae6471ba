"""The questions that a kind of model must answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import NUMERIC, WEIGHT, Column, numbers, row_weights
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.monitor.section import suggestion
from whydrift.tasks.custom import installed_metric
from whydrift.tasks.intervals import Figure
from whydrift.tasks.means import tally_terms
from whydrift.tasks.metric import Metric
from whydrift.tasks.totals import Totals, Weights

Fitted = Mapping[str, np.ndarray]
Ability = Literal[
    "metrics",  # its tallies give all its metrics
    "loss",  # it is `Supervised`
    "terms",  # it tallies the `Terms` of any metric, such as a team's own
    "estimates",  # it is `Estimable`
    "classes",  # its outcomes are the chances of classes, not numbers
    "clusters",
    "components",
]


class Task(ABC):
    prediction_column: Column
    target_column: Column
    abilities: ClassVar[frozenset[Ability]]  # these choose its analyses
    own_metrics: ClassVar[tuple[Metric, ...]]  # the first is the one that sentences quote

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.fitted: Fitted = {}

    @classmethod
    def suits(cls, monitor: Monitor) -> bool:
        """For a variant of a task: whether this monitor's output is of its kind."""
        return False

    def knowing(self, fitted: Fitted) -> Self:
        """The task once its reference is fitted. A `Reference` holds this one, and so does the scan when it tallies."""
        task = type(self)(self.monitor)
        task.fitted = fitted
        return task

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """All that this monitor measures, by name."""
        metrics = {metric.name: metric for metric in self.standing_metrics()}
        for name in self.monitor.named_metrics:
            if not (metric := metrics.get(name) or self.metric_named(name) or self.custom_metric(name)):
                raise WhydriftError(
                    f"This {self.monitor.task} monitor has no metric `{name}` (docs/metrics.md lists them all); "
                    f"{suggestion(name, metrics)}"
                )
            metrics[name] = metric
        return metrics

    def standing_metrics(self) -> tuple[Metric, ...]:
        """Those that it measures without being asked by name."""
        return self.own_metrics

    @classmethod
    def metric_named(cls, name: str) -> Metric | None:
        """Any that this kind of model can have, such as one whose name holds a parameter."""
        return next((metric for metric in cls.own_metrics if metric.name == name), None)

    def custom_metric(self, name: str) -> Metric | None:
        return installed_metric(name) if "terms" in self.abilities else None

    @property
    def term_columns(self) -> list[str]:
        return [name for metric in self.metrics.values() if metric.terms for name in metric.terms.columns]

    @property
    def columns(self) -> dict[str, Column]:
        """How to read the prediction, the target, and what else the metrics need."""
        target = {self.monitor.target: self.target_column} if self.monitor.target else {}
        weight = {self.monitor.weight: WEIGHT} if self.monitor.weight else {}
        predictions = dict.fromkeys(self.monitor.prediction_columns, self.prediction_column)
        return dict.fromkeys(self.term_columns, NUMERIC) | predictions | target | weight

    @property
    def steady_predictions(self) -> tuple[str, ...]:
        """The prediction columns whose values mean the same on every day."""
        return self.monitor.prediction_columns

    @property
    def tally_columns(self) -> list[str]:
        return list(self.columns)

    def derive(self, rows: pa.Table) -> pa.Table:
        """With any columns that the scan must work out while all the rows of a query are at hand."""
        return rows

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        """What `tally` needs to know of the reference, from a sample of it."""
        return {}

    @abstractmethod
    def tally(self, rows: pa.Table, fitted: Fitted, resolution: int) -> Totals:
        """`resolution` is the most distinct scores to keep."""

    def measure(self, totals: Totals) -> dict[str, Figure]:
        unlabelled = Figure(reason="no scored row has a label yet")
        return {
            name: metric.measure(totals) if totals.count or not metric.needs_labels else unlabelled
            for name, metric in self.metrics.items()
        }


class Supervised(Task):
    """A model whose every labelled row has a loss. Scores are an array of rows × outputs."""

    abilities = frozenset({"metrics", "loss"})
    loss_name: str  # the metric that is the mean of `losses`
    objective: dict[str, Any]  # LightGBM's parameters for learning the label

    def scores(self, rows: pa.Table) -> np.ndarray:
        return np.column_stack([numbers(rows, name) for name in self.monitor.prediction_columns])

    def labels(self, rows: pa.Table) -> np.ndarray:
        return numbers(rows, self.monitor.target) if self.monitor.target else np.full(len(rows), np.nan)

    def tally(self, rows: pa.Table, fitted: Fitted, resolution: int) -> Totals:
        scores, labels, weights = self.scores(rows), self.labels(rows), row_weights(rows, self.monitor.weight)
        columns = {name: numbers(rows, name) for name in self.term_columns}
        known = np.isfinite(labels) & np.isfinite(scores).all(axis=1)
        if weights is not None:
            known &= weights > 0
        if not known.any():
            return Totals()
        if not known.all():
            scores, labels, weights = scores[known], labels[known], None if weights is None else weights[known]
            columns = {name: values[known] for name, values in columns.items()}

        def tally(weights: Weights) -> Totals:
            totals = self.tally_labelled(scores, labels, weights, fitted, resolution)
            return self.with_terms(totals, scores, labels, weights, columns)

        return Totals.weighted(tally, weights)

    def with_terms(
        self,
        totals: Totals,
        scores: np.ndarray,
        labels: np.ndarray,
        weights: Weights,
        columns: Mapping[str, np.ndarray],
    ) -> Totals:
        sums, scores = dict(totals.sums), scores[:, 0] if scores.shape[1] == 1 else scores
        for metric in self.metrics.values():
            if terms := metric.terms:
                values = terms.of_rows(labels, scores, *(columns[name] for name in terms.columns))
                sums |= tally_terms(metric.name, values, weights)
        return replace(totals, sums=sums)

    @abstractmethod
    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        """Labels in the shape of scores: what a perfect model would have given."""

    @abstractmethod
    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """Each row's loss."""

    def expected_losses(self, scores: np.ndarray, outcomes: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """For numbers that scatter about these outcomes. The variances are those of the `residuals`."""
        return self.losses(scores, outcomes) + variances

    def error_scale(self, scores: np.ndarray) -> np.ndarray | float:
        """For each row, the unit in which a gap between scores or outcomes is as large on any day."""
        return 1.0

    def residuals(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        return (outcomes - scores) / self.error_scale(scores)

    @abstractmethod
    def margins(self, scores: np.ndarray) -> np.ndarray:
        """Scores on the scale on which effects add up."""

    @abstractmethod
    def from_margins(self, margins: np.ndarray) -> np.ndarray: ...

    def tally_labelled(
        self, scores: np.ndarray, labels: np.ndarray, weights: Weights, fitted: Fitted, resolution: int
    ) -> Totals:
        """A task that needs more of a row than its scores and its label has a `tally` of its own instead."""
        raise NotImplementedError
