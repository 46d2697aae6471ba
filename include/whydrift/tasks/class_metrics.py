"""The metrics of classifiers, from their totals."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import POSITIVE, SHARE, Metric
from whydrift.tasks.ranks import Ranks
from whydrift.tasks.totals import Totals

ONE_CLASS = Figure(reason="all labelled rows are of one class")


def _f1(counts: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F1 and its variance. Both arguments hold the true positives, the positives and the predicted positives."""
    (hits, misses), (hit_squares, miss_squares) = (
        (each[0], each[1] + each[2] - 2 * each[0]) for each in (counts, squares)
    )
    total = 2.0 * hits + misses
    return 2 * hits / total, 4.0 * ((misses / total**2) ** 2 * hit_squares + (hits / total**2) ** 2 * miss_squares)


def _by_class(totals: Totals) -> np.ndarray:
    """For each class, its true positives, its rows, and the rows predicted as it."""
    if "classes" in totals.sums:
        return totals.sums["classes"]
    cells = totals.sums["confusion"].reshape(2, 2)
    return np.array([cells.diagonal(), cells.sum(axis=1), cells.sum(axis=0)])


def _precision(at: int, totals: Totals) -> Figure:
    return totals.share(lambda each: tuple(_by_class(each)[[0, 2], at]), "no row is predicted positive")


def _recall(at: int, totals: Totals) -> Figure:
    return totals.share(lambda each: tuple(_by_class(each)[[0, 1], at]), "no row is positive")


def _class_f1(at: int, totals: Totals) -> Figure:
    counts, squares = (_by_class(each)[:, at] for each in (totals, totals.squares))
    if not (rows := counts @ [-1, 1, 1]):
        return Figure(reason="no row is positive or predicted positive")
    value, variance = _f1(counts, squares)
    return Figure.share(float(value), float(variance), rows * (rows / (squares @ [-1, 1, 1])))


def _of_ranks(statistic: Callable[[Ranks], tuple[float, float]]) -> Callable[[Totals], Figure]:
    def measure(totals: Totals) -> Figure:
        (ranks,) = totals.effective_ranks()
        return Figure.share(*statistic(ranks), ranks.smaller_class) if ranks.has_both_classes else ONE_CLASS

    return measure


def _average_precision(totals: Totals) -> Figure:
    if not (ranks := totals.ranks[0]).has_both_classes:
        return ONE_CLASS
    return Figure.share(*ranks.average_precision(totals.squares.ranks[0]), totals.effective_ranks()[0].smaller_class)


def _accuracy(totals: Totals) -> Figure:
    return totals.share(lambda each: (_by_class(each)[0].sum(), each.weight))


def _calibration_error(totals: Totals) -> Figure:
    squares = totals.squares.sums
    variance = squares["brier"][0] / totals.weight**2
    return Figure.calibration_error(totals.sums["calibration"], squares["calibration"][0], variance)


# The two averages are over the classes that occur. Classes share rows, so their errors are taken to move together:
# that can only widen the interval.
def _macro_auc(totals: Totals) -> Figure:
    areas = np.array([ranks.auc() for ranks in totals.effective_ranks() if ranks.has_both_classes])
    return Figure.around(areas[:, 0].mean(), np.sqrt(areas[:, 1]).mean() ** 2, most=1) if len(areas) else ONE_CLASS


def _macro_f1(totals: Totals) -> Figure:
    occurs = _by_class(totals)[1:].any(axis=0)
    f1, variance = _f1(_by_class(totals)[:, occurs], _by_class(totals.squares)[:, occurs])
    return Figure.around(f1.mean(), np.sqrt(variance).mean() ** 2, most=1)


def of_class(at: int) -> tuple[Metric, ...]:
    """With the class at this position as the positive one."""
    return (
        Metric("precision", "precision", "higher", SHARE, partial(_precision, at)),
        Metric("recall", "recall", "higher", SHARE, partial(_recall, at)),
        Metric("f1", "F1", "higher", SHARE, partial(_class_f1, at)),
    )


def of_named_class(name: str, at: int) -> Metric | None:
    """Such as `recall:cat`."""
    kind, _, label = name.partition(":")
    found = [each for each in of_class(at) if each.name == kind and label]
    return replace(found[0], name=name, words=f"{found[0].words} of {label}") if found else None


def at_alert_rate(name: str) -> Metric | None:
    """`precision@1%` and `recall@1%` are for alerts on the 1% of rows with the highest chance."""
    parts = re.fullmatch(r"(precision|recall)@(\d*\.?\d+)%", name)
    if not parts or not 0 < (rate := float(parts[2]) / 100) <= 1:
        return None

    def measure(totals: Totals) -> Figure:
        ranks, squares = totals.ranks[0], totals.squares.ranks[0]
        flagged, edge = ranks.flagged(rate), ranks.flagged(1.5 * rate) - ranks.flagged(rate / 2)
        # What a positive and a negative row each add to the denominator.
        parts_of = (rate, rate) if parts[1] == "precision" else (1, 0)
        if not (among := parts_of[0] * ranks.positives.sum() + parts_of[1] * ranks.negatives.sum()):
            return Figure(reason="no row is positive")
        value = flagged @ ranks.positives / among
        # By the delta method. One more row among the alerts pushes out a row at their edge, which may be a positive.
        pushed = (flagged - rate) * (edge @ ranks.positives) / (edge @ (ranks.positives + ranks.negatives))
        of_positive, of_negative = flagged - pushed - value * parts_of[0], -pushed - value * parts_of[1]
        variance = (squares.positives @ of_positive**2 + squares.negatives @ of_negative**2) / among**2
        return Figure.share(value, variance, among * totals.effective_count / totals.weight)

    return Metric(name, f"{parts[1]} in the top {parts[2]}%", "higher", SHARE, measure)


AUC = Metric("auc", "AUC", "higher", SHARE, _of_ranks(Ranks.auc))
LOG_LOSS = Metric("log_loss", "log loss", "lower", POSITIVE, lambda totals: totals.mean("log_loss"))
ACCURACY = Metric("accuracy", "accuracy", "higher", SHARE, _accuracy)
BINARY = (
    AUC,
    Metric("gini", "Gini", "higher", (-1, 1), lambda totals: AUC.measure(totals).mapped(lambda area: 2 * area - 1)),
    Metric("ks", "KS", "higher", SHARE, _of_ranks(Ranks.ks)),
    LOG_LOSS,
    Metric("brier", "Brier score", "lower", SHARE, lambda totals: totals.mean("brier")),
    # An estimate assumes the very thing that this measures.
    Metric("calibration_error", "calibration error", "lower", SHARE, _calibration_error, estimable=False),
    ACCURACY,
    *of_class(1),
    Metric("average_precision", "average precision", "higher", SHARE, _average_precision),
)
MULTICLASS = (ACCURACY, LOG_LOSS, replace(AUC, measure=_macro_auc), Metric("f1", "F1", "higher", SHARE, _macro_f1))
