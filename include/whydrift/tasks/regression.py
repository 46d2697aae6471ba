"""Models that predict a number."""

import math

import numpy as np
import pyarrow as pa

from whydrift.rows import NUMERIC
from whydrift.tasks.base import Fitted, Outcome, Supervised
from whydrift.tasks.intervals import Metric, powers


class Regression(Supervised):
    prediction_column = target_column = NUMERIC
    metric_names = ("rmse", "mse", "mae", "r2", "bias")
    loss_name = "mse"
    objective = {"objective": "regression"}

    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None]

    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        return (scores - outcomes)[:, 0] ** 2

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        return margins

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        # Labels are summed about this centre, or a large mean would swallow their variance.
        values = np.concatenate([self.labels(reference), self.scores(reference)[:, 0]])
        finite = values[np.isfinite(values)]
        return {"centre": np.array(np.median(finite) if len(finite) else 0.0)}

    def tally_labelled(self, scores: np.ndarray, labels: np.ndarray, fitted: Fitted, resolution: int) -> Outcome:
        error = scores[:, 0] - labels
        parts = {"bias": error, "mse": error**2, "mae": np.abs(error), "label": labels - fitted.get("centre", 0)}
        return Outcome(len(labels), {name: powers(values) for name, values in parts.items()})

    def metrics(self, outcome: Outcome) -> list[Metric]:
        count, sums = outcome.count, outcome.sums
        mse = Metric.mean("mse", sums["mse"], count)
        mean, square = sums["label"] / count
        variance = float(square - mean**2)
        r2 = Metric("r2", reason="the labels do not vary")
        if variance > 1e-12 * square:
            r2 = mse.mapped("r2", lambda error: 1 - error / variance)
        bias = Metric.mean("bias", sums["bias"], count, least=-math.inf)
        return [mse.mapped("rmse", math.sqrt), mse, Metric.mean("mae", sums["mae"], count), r2, bias]
