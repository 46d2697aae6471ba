"""Forecasts that give one or more quantiles of a number."""

import numpy as np
from scipy.special import ndtr

from whydrift.base.caching import cached_property
from whydrift.monitor import Monitor
from whydrift.tasks.base import Fitted
from whydrift.tasks.intervals import powers
from whydrift.tasks.metric import ANY, POSITIVE, SHARE, Metric
from whydrift.tasks.numeric import Numeric, relative_errors
from whydrift.tasks.totals import Totals, Weights


def _share(name: str, words: str) -> Metric:
    """Neither way is better: it should match the levels of the quantiles."""
    return Metric(name, words, None, SHARE, lambda totals: totals.share(lambda each: (each.sums[name][0], each.weight)))


_PINBALL = Metric("pinball_loss", "pinball loss", "lower", POSITIVE, lambda totals: totals.mean("pinball_loss"))
_OF_INTERVAL = (
    _share("coverage", "coverage"),
    Metric("interval_width", "interval width", None, ANY, lambda totals: totals.mean("interval_width", -np.inf)),
)


class Quantiles(Numeric):
    """Scores have a column for each quantile. The interval is from the lowest to the highest."""

    abilities = Numeric.abilities | {"terms"}
    own_metrics = (_PINBALL, *_OF_INTERVAL)
    plain_loss = _PINBALL

    @classmethod
    def suits(cls, monitor: Monitor) -> bool:
        return bool(monitor.quantiles)

    @cached_property
    def levels(self) -> np.ndarray:
        return np.array(self.monitor.quantiles)

    @cached_property
    def _below(self) -> list[Metric]:
        return [_share(f"coverage@{level:g}", f"coverage of the {level:g} quantile") for level in self.levels]

    def standing_metrics(self) -> tuple[Metric, ...]:
        middle = np.flatnonzero(self.levels == 0.5)
        of_median = relative_errors(lambda scores: scores.reshape(len(scores), -1)[:, middle[0]]) if len(middle) else ()
        interval = _OF_INTERVAL if len(self.levels) > 1 else ()
        return _PINBALL, *interval, *self._below, *of_median, *self.scaled_metrics()

    def _pinball(self, errors: np.ndarray) -> np.ndarray:
        return np.maximum(self.levels * errors, (self.levels - 1) * errors).mean(axis=1)

    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        return self._pinball(self.residuals(scores, outcomes))

    def expected_losses(self, scores: np.ndarray, outcomes: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """As if the scatter were normal. What that misses is the same in the reference."""
        means, deviations = self.residuals(scores, outcomes), np.sqrt(variances)[:, None].clip(1e-150)
        z = (means / deviations).clip(-40, 40)
        return (means * (self.levels - ndtr(-z)) + deviations * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)).mean(axis=1)

    def tally_labelled(
        self, scores: np.ndarray, labels: np.ndarray, weights: Weights, fitted: Fitted, resolution: int
    ) -> Totals:
        low, high = scores[:, self.levels.argmin()], scores[:, self.levels.argmax()]
        values = {
            "pinball_loss": self._pinball(labels[:, None] - scores),
            "coverage": (low <= labels) & (labels <= high),
            "interval_width": high - low,
        } | {metric.name: labels <= column for metric, column in zip(self._below, scores.T, strict=True)}
        return Totals(len(labels), {name: powers(each.astype(float), weights) for name, each in values.items()})
