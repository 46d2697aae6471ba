"""What a classifier's decisions cost."""

from collections.abc import Callable, Mapping

import numpy as np

from whydrift.tasks.means import of_means
from whydrift.tasks.metric import Metric, Terms

Prices = Mapping[tuple[int, int], float | str]  # by actual and predicted class: an amount, or its column


def cost_metric(prices: Prices, decide: Callable[[np.ndarray], np.ndarray]) -> Metric:
    """`decide` turns scores into the predicted class's position."""
    names = tuple(dict.fromkeys(price for price in prices.values() if isinstance(price, str)))

    def costs(labels: np.ndarray, scores: np.ndarray, *columns: np.ndarray) -> np.ndarray:
        predicted, found = decide(scores), np.zeros(len(labels))
        for (actual, guess), price in prices.items():
            rows = (labels == actual) & (predicted == guess)
            found[rows] = columns[names.index(price)][rows] if isinstance(price, str) else price
        return found

    return of_means("cost", "cost", "lower", Terms(costs, names), is_total=True)
