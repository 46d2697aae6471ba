"""What a classifier's decisions cost."""

from collections.abc import Callable, Mapping

import numpy as np

from whydrift.base.phrases import figure, percent
from whydrift.base.privacy import FEWEST_HOLDERS
from whydrift.tasks.means import of_means
from whydrift.tasks.metric import Metric, Terms
from whydrift.tasks.totals import Totals

Prices = Mapping[tuple[int, int], float | str]  # by actual and predicted class: an amount, or its column


def cost_metric(prices: Prices, decide: Callable[[np.ndarray], np.ndarray]) -> Metric:
    """`decide` turns scores into the predicted class's position."""
    names = tuple(dict.fromkeys(price for price in prices.values() if isinstance(price, str)))

    def costs(labels: np.ndarray, scores: np.ndarray, *columns: np.ndarray) -> np.ndarray:
        """The cost; then for each column, whether it prices the row, and its part of the cost."""
        predicted, found = decide(scores), np.zeros((1 + 2 * len(names), len(labels)))
        for (actual, guess), price in prices.items():
            rows = (labels == actual) & (predicted == guess)
            if isinstance(price, str):
                at = names.index(price)
                found[1 + 2 * at, rows] = 1
                found[2 + 2 * at, rows] = columns[at][rows]
            found[0, rows] = columns[names.index(price)][rows] if isinstance(price, str) else price
        return found

    def parts(now: Totals, before: Totals) -> str:
        """More errors call for another model, and dearer ones for another threshold."""
        sentences = []
        for name, *sides in zip(names, _priced(now), _priced(before), strict=False):  # an old tally holds none
            (share, price, rows), (usual_share, usual_price, usual_rows) = sides
            if min(rows, usual_rows) >= FEWEST_HOLDERS:
                sentences.append(
                    f"Decisions that are priced by {name} are {percent(share)} of rows, usually "
                    f"{percent(usual_share)}, at {figure(price)} each, usually {figure(usual_price)}."
                )
        return " ".join(sentences)

    return of_means("cost", "cost", "lower", Terms(costs, names), lambda cost, *_: cost, is_total=True, parts=parts)


def _priced(totals: Totals) -> np.ndarray:
    """For each column: the share of the rows that it prices, their mean price, and their effective number."""
    sums, squares = (each.sums["products:cost"][0] for each in (totals, totals.squares))
    weights, costs = sums[2::2], sums[3::2]
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(np.column_stack([weights / sums[0], costs / weights, weights**2 / squares[2::2]]))
