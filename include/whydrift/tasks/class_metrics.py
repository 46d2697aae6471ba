"""The metrics of classifiers, from their totals."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import POSITIVE, SHARE, Metric
from whydrift.tasks.ranks import Ranks
from whydrift.tasks.totals import Totals

ONE_CLASS = Figure(reason="all labelled rows are of one class")
TRUE_NO, FALSE_YES, FALSE_NO, TRUE_YES = range(4)  # the cells of a binary model's `confusion`


def _f1(hits: np.ndarray, misses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F1 and its variance, from true positives and from false positives and negatives together."""
    total = 2.0 * hits + misses
    return 2 * hits / total, 4.0 * hits * misses * (hits + misses) / total**4


def _of_ranks(statistic: Callable[[Ranks], tuple[float, float]]) -> Callable[[Totals], Figure]:
    def measure(totals: Totals) -> Figure:
        (ranks,) = totals.ranks
        return Figure.share(*statistic(ranks), ranks.smaller_class) if ranks.has_both_classes else ONE_CLASS

    return measure


def _rate(hits: list[int], misses: list[int], if_empty: str = "no rows") -> Callable[[Totals], Figure]:
    def measure(totals: Totals) -> Figure:
        cells = totals.sums["confusion"]
        return Figure.proportion(cells[hits].sum(), cells[hits + misses].sum(), if_empty)

    return measure


def _accuracy(totals: Totals) -> Figure:
    return Figure.proportion(totals.sums["confusion"][[TRUE_YES, TRUE_NO]].sum(), totals.count)


def _binary_f1(totals: Totals) -> Figure:
    _, false_yes, false_no, true_yes = totals.sums["confusion"]
    if not (count := false_yes + false_no + true_yes):
        return Figure(reason="no row is positive or predicted positive")
    value, variance = _f1(true_yes, false_yes + false_no)
    return Figure.share(float(value), float(variance), count)


def _calibration_error(totals: Totals) -> Figure:
    return Figure.calibration_error(totals.sums["calibration"], totals.sums["brier"][0] / totals.count**2)


# The two averages are over the classes that occur. Classes share rows, so their errors are taken to move together:
# that can only widen the interval.
def _macro_auc(totals: Totals) -> Figure:
    areas = np.array([ranks.auc() for ranks in totals.ranks if ranks.has_both_classes])
    return Figure.around(areas[:, 0].mean(), np.sqrt(areas[:, 1]).mean() ** 2, most=1) if len(areas) else ONE_CLASS


def _macro_f1(totals: Totals) -> Figure:
    hits, actual, guessed = totals.sums["classes"]
    occurs = actual + guessed > 0
    f1, variance = _f1(hits[occurs], (actual + guessed - 2 * hits)[occurs])
    return Figure.around(f1.mean(), np.sqrt(variance).mean() ** 2, most=1)


AUC = Metric("auc", "AUC", "higher", SHARE, _of_ranks(Ranks.auc))
LOG_LOSS = Metric("log_loss", "log loss", "lower", POSITIVE, lambda totals: totals.mean("log_loss"))
ACCURACY = Metric("accuracy", "accuracy", "higher", SHARE, _accuracy)
F1 = Metric("f1", "F1", "higher", SHARE, _binary_f1)
BINARY = (
    AUC,
    Metric("gini", "Gini", "higher", (-1, 1), lambda totals: AUC.measure(totals).mapped(lambda area: 2 * area - 1)),
    Metric("ks", "KS", "higher", SHARE, _of_ranks(Ranks.ks)),
    LOG_LOSS,
    Metric("brier", "Brier", "lower", SHARE, lambda totals: totals.mean("brier")),
    # An estimate assumes the very thing that this measures.
    Metric("calibration_error", "calibration error", "lower", SHARE, _calibration_error, estimable=False),
    ACCURACY,
    Metric("precision", "precision", "higher", SHARE, _rate([TRUE_YES], [FALSE_YES], "no row is predicted positive")),
    Metric("recall", "recall", "higher", SHARE, _rate([TRUE_YES], [FALSE_NO], "no row is positive")),
    F1,
)
MULTICLASS = (
    replace(ACCURACY, measure=lambda totals: Figure.proportion(totals.sums["classes"][0].sum(), totals.count)),
    LOG_LOSS,
    replace(AUC, measure=_macro_auc),
    replace(F1, measure=_macro_f1),
)
