"""What models that predict a number share: errors that may grow with the level, as those of demand and prices do.

Their typical size is taken to be proportional to the forecast plus an offset. The offset is 0 where errors are a steady
percentage, and about the mean forecast for Poisson counts. The line is fitted as in Glejser (1969), by weighted least
squares on the absolute errors.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import CATEGORICAL, NUMERIC, Column
from whydrift.tasks.base import Supervised
from whydrift.tasks.means import of_means
from whydrift.tasks.metric import POSITIVE, Metric, Terms

FEWEST_FORECASTS = 200
CERTAIN = 4.0  # standard errors
ELASTICITIES = 0.25, 4  # of the errors' size to the level: less does not matter, and more is due to something else
LEAST_OFFSET = 0.02  # of the mean forecast, so that a forecast of zero has a scale too
MOST_RELATIVE_OFFSET = 0.1  # the same, for a team that watches WAPE or MAPE


def relative_errors(point: Callable[[np.ndarray], np.ndarray] = np.asarray) -> tuple[Metric, Metric]:
    """WAPE and MAPE, as shares. `point` gives the forecast from the scores. MAPE leaves out a label of 0."""

    def sizes(labels: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
        return [np.abs(point(scores) - labels), np.abs(labels)]

    def shares(labels: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
        errors, actual = sizes(labels, scores)
        return [errors / np.where(actual > 0, actual, np.inf), actual > 0]

    return (
        of_means("wape", "WAPE", "lower", Terms(sizes), np.divide, POSITIVE),
        of_means("mape", "MAPE", "lower", Terms(shares), np.divide, POSITIVE),
    )


def scaled(loss: Metric, terms: Terms) -> Metric:
    return of_means(f"scaled_{loss.name}", f"scaled {loss.words}", "lower", terms, limits=POSITIVE)


def _fit_growth(forecasts: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """The mean forecast, and the offset as a share of it where the errors grow."""
    known = np.isfinite(forecasts) & np.isfinite(labels)
    forecasts, sizes = forecasts[known], np.abs(labels - forecasts)[known]
    if len(sizes) < FEWEST_FORECASTS or np.quantile(forecasts, 0.05) < 0 or not (level := np.abs(forecasts).mean()):
        return {}
    found = {"level": np.array(level)}
    if not sizes.any() or (levels := np.abs(forecasts) / level).std() < 1e-6:
        return found
    offset = 1.0
    for _ in range(3):
        scales = levels + offset
        relative = sizes / scales
        relative = relative.clip(max=np.quantile(relative[relative > 0], 0.995))  # a wild label is no trend
        (slope, middle), covariance = np.polyfit(levels - 1, relative * scales, 1, w=1 / scales, cov=True)
        if slope <= CERTAIN * covariance[0, 0] ** 0.5 or not ELASTICITIES[0] < slope / middle < ELASTICITIES[1]:
            return found
        # A narrow range of levels says little of the intercept, and its noise would count for much in another season.
        intercept, error = middle - slope, (covariance.trace() - 2 * covariance[0, 1]) ** 0.5
        offset = max(intercept / slope if intercept > CERTAIN * error else 0, LEAST_OFFSET)
    return found | {"offset": np.array(offset)}


class Numeric(Supervised):
    """Scores are in the target's units."""

    prediction_column = target_column = NUMERIC
    objective = {"objective": "regression"}
    plain_loss: Metric  # where errors keep their size

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        return _fit_growth(self.scores(reference).mean(axis=1), self.labels(reference))

    @property
    def columns(self) -> dict[str, Column]:
        """A series is a name, even where it is written as a number."""
        series = self.monitor.series
        return ({series: CATEGORICAL} if series and series not in self.monitor.feature_names else {}) | super().columns

    @cached_property
    def offset(self) -> float | None:
        """None where errors keep their size. A team that watches a relative error has said that they do not."""
        fitted = self.fitted
        if "level" in fitted and self.monitor.metric in ("wape", "mape"):
            return float(fitted["level"] * min(fitted.get("offset", np.inf), MOST_RELATIVE_OFFSET))
        return float(fitted["level"] * fitted["offset"]) if "offset" in fitted else None

    def error_scale(self, scores: np.ndarray) -> np.ndarray | float:
        return 1.0 if self.offset is None else np.abs(scores.mean(axis=1, keepdims=True)) + self.offset

    @cached_property
    def loss_name(self) -> str:
        return (*self.scaled_metrics(), self.plain_loss)[0].name

    def scaled_metrics(self) -> tuple[Metric, ...]:
        terms = Terms(lambda labels, scores: self.losses(scores.reshape(len(labels), -1), self.outcomes(labels)))
        return () if self.offset is None else (scaled(self.plain_loss, terms),)

    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None].repeat(len(self.monitor.prediction_columns), axis=1)

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        return margins
