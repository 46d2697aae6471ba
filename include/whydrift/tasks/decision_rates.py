"""How often a binary model approves, and how often it errs each way. The positive class is the bad outcome."""

import numpy as np

from whydrift.base.phrases import percent
from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import POSITIVE, SHARE, Better, Metric
from whydrift.tasks.totals import Totals, Weights


def tally_decisions(chances: np.ndarray, threshold: float, weights: Weights) -> Totals:
    """Of every scored row, since those that are declined never get a label."""
    scored = np.isfinite(chances)

    def tally(weights: Weights) -> Totals:
        return Totals(sums={"decisions": np.bincount(chances[scored] >= threshold, weights, 2)})

    return (
        tally(None) if weights is None else Totals(0, tally(weights[scored]).sums, squared=tally(weights[scored] ** 2))
    )


def _approval_rate(totals: Totals) -> Figure:
    if "decisions" not in totals.sums:
        return Figure(reason="no row has a score")
    return totals.share(lambda each: (each.sums["decisions"][0], each.sums["decisions"].sum()), "no row has a score")


def _error_rate(name: str, actual: int, if_empty: str) -> Metric:
    def parts(totals: Totals) -> tuple[float, float]:
        row = totals.sums["confusion"].reshape(2, 2)[actual]
        return row[1 - actual], row.sum()

    return Metric(name, name.replace("_", " "), "lower", SHARE, lambda totals: totals.share(parts, if_empty), percent)


def _ratio(rate: Metric, better: Better) -> Metric:
    """No one tally gives it: the analysis compares the groups."""
    name, ungrouped = rate.name.replace("_rate", "_ratio"), Figure(reason="it compares segments of one column")
    words = name.replace("_", " ")
    return Metric(
        name, words, better, POSITIVE, lambda totals: ungrouped, estimable=False, needs_labels=rate.needs_labels
    )


APPROVAL = Metric(
    "approval_rate", "approval rate", None, SHARE, _approval_rate, percent, estimable=False, needs_labels=False
)
RATES = (
    APPROVAL,
    _error_rate("false_positive_rate", 0, "no row is negative"),
    _error_rate("false_negative_rate", 1, "no row is positive"),
)
RATIOS = {rate.name: _ratio(rate, "higher" if rate is APPROVAL else "lower") for rate in RATES}
DECISION_METRICS = (*RATES, *RATIOS.values())
