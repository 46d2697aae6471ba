"""Models that predict a number."""

import math

import numpy as np
import pyarrow as pa
from scipy.special import ndtr

from whydrift.tasks.base import Fitted
from whydrift.tasks.estimable import Estimable
from whydrift.tasks.intervals import Figure, powers
from whydrift.tasks.metric import ANY, POSITIVE, Metric
from whydrift.tasks.numeric import Numeric, relative_errors
from whydrift.tasks.totals import Totals, Weights

_GROSS = 100  # standard deviations: a label further from its expected value is a mistake, which no day should expect


def _expected_products(
    labels: np.ndarray, bias: np.ndarray, deviations: np.ndarray, skew: float, kurtosis: float
) -> np.ndarray:
    """The expected sums of products of 1, the label, its square and the squared error.

    Each of the four is a mean, plus multiples of the standardised noise z and of z² - 1.
    """
    variances, zero = deviations**2, np.zeros_like(bias)
    means = np.array([zero + 1, labels, labels**2 + variances, bias**2 + variances])
    linear = deviations * np.array([zero, zero + 1, 2 * labels, -2 * bias])
    square = np.array([zero, zero, variances, variances])
    mixed = skew * linear @ square.T
    return means @ means.T + linear @ linear.T + mixed + mixed.T + (kurtosis - 1) * square @ square.T


def _r2(totals: Totals) -> Figure:
    mean, square = totals.sums["label"] / totals.weight
    if not (variance := float(square - mean**2)) > 1e-12 * square:
        return Figure(reason="the labels do not vary")
    r2 = totals.mean("mse").mapped(lambda error: 1 - error / variance)
    if totals.count <= 2 or r2.value is None:
        return r2
    # The labels' variance is as uncertain as the error. These factors give a row's pull on their ratio.
    pull = np.append((r2.value - 1) * np.array([mean**2, -2 * mean, 1]), 1) / variance
    return Figure.around(r2.value, pull @ totals.squares.sums["products"] @ pull / totals.weight**2, -math.inf, 1)


_MSE = Metric("mse", "MSE", "lower", POSITIVE, lambda totals: totals.mean("mse"))


class Regression(Numeric, Estimable):
    own_metrics = (
        Metric("rmse", "RMSE", "lower", POSITIVE, lambda totals: totals.mean("mse").mapped(math.sqrt)),
        _MSE,
        Metric("mae", "MAE", "lower", POSITIVE, lambda totals: totals.mean("mae")),
        Metric("r2", "R²", "higher", (-math.inf, 1), _r2),
        Metric("bias", "bias", "zero", ANY, lambda totals: totals.mean("bias", least=-math.inf)),
        *relative_errors(),
    )
    plain_loss = _MSE

    def standing_metrics(self) -> tuple[Metric, ...]:
        return *self.own_metrics, *self.scaled_metrics()

    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        return self.residuals(scores, outcomes)[:, 0] ** 2

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        # Labels are summed about this centre, or a large mean would swallow their variance.
        values = np.concatenate([self.labels(reference), self.scores(reference)[:, 0]])
        finite = values[np.isfinite(values)]
        return super().fit(reference) | {"centre": np.array(np.median(finite) if len(finite) else 0.0)}

    def tally_labelled(
        self, scores: np.ndarray, labels: np.ndarray, weights: Weights, fitted: Fitted, resolution: int
    ) -> Totals:
        error = scores[:, 0] - labels
        parts = {"bias": error, "mse": error**2, "mae": np.abs(error), "label": labels - fitted.get("centre", 0)}
        terms = np.array([np.ones(len(labels)), parts["label"], parts["label"] ** 2, parts["mse"]])
        sums = {name: powers(values, weights) for name, values in parts.items()}
        return Totals(
            len(labels), sums | {"products": np.einsum("ik,jk", terms if weights is None else terms * weights, terms)}
        )

    def fit_noise(
        self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, labels: np.ndarray
    ) -> dict[str, np.ndarray]:
        deviations, noise = self._deviations(scores, outcomes, losses), labels - outcomes[:, 0]
        shape = np.divide(noise, deviations, out=np.zeros_like(noise), where=deviations > 0).clip(-_GROSS, _GROSS)
        shape -= shape.mean()
        # For a bias of so many deviations, what the noise adds to the absolute error. It falls to 0 at both ends.
        biases = np.union1d(np.quantile(shape, ndtr(np.linspace(-5, 5, 101))), [0])
        added = np.array([np.abs(bias - shape).mean() - abs(bias) for bias in biases])
        moments = [((shape * deviations) ** power).sum() / ((deviations**power).sum() or 1) for power in (3, 4)]
        return {"biases": biases, "added": added, "moments": np.array(moments)}

    def tally_expected(self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray, fitted: Fitted) -> Totals:
        bias, deviations = (scores - outcomes)[:, 0], self._deviations(scores, outcomes, losses)
        variances, relative = deviations**2, np.divide(bias, deviations, out=np.zeros_like(bias), where=deviations > 0)
        sizes = np.abs(bias) + deviations * np.interp(relative, fitted["biases"], fitted["added"], 0, 0)
        losses = bias**2 + variances  # in the target's own units
        skew, kurtosis = fitted["moments"]
        fourth = losses**2 + variances * (4 * bias * (bias - skew * deviations) + (kurtosis - 1) * variances)
        labels = outcomes[:, 0] - fitted["centre"]
        sums = {
            "bias": np.array([bias.sum(), losses.sum()]),
            "mse": np.array([losses.sum(), fourth.sum()]),
            "mae": np.array([sizes.sum(), losses.sum()]),
            "label": powers(labels) + [0, variances.sum()],
            "products": _expected_products(labels, bias, deviations, skew, kurtosis),
        }
        return Totals(len(bias), sums)

    def _deviations(self, scores: np.ndarray, outcomes: np.ndarray, losses: np.ndarray) -> np.ndarray:
        return np.sqrt((losses - self.losses(scores, outcomes)).clip(0)) * np.ravel(self.error_scale(scores))
