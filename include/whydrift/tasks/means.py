"""Metrics that are a function of the means of some row values, as money and most ratios are.

Sums of products of those values merge exactly, and give the interval by the delta method.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import ANY, Better, Metric, Terms
from whydrift.tasks.totals import Totals, Weights

MOST_LEFT_OUT = 0.05  # of the rows that add anything: more would make a total read too low


def of_means(
    name: str,
    words: str,
    better: Better,
    terms: Terms,
    combine: Callable[..., float] = float,
    limits: tuple[float, float] = ANY,
    **more: Any,
) -> Metric:
    """`combine` takes the mean of each of the terms."""

    def measure(totals: Totals) -> Figure:
        if (products := totals.sums.get(f"products:{name}")) is None:
            return Figure(reason="it was not measured on these rows")
        unknown, adding = totals.sums[f"unknown:{name}"]
        if unknown > MOST_LEFT_OUT * (unknown + adding):
            return Figure(reason=f"{unknown:,} rows lack a value that it needs")
        means = products[0, 1:] / products[0, 0]
        centring = np.column_stack([-means, np.eye(len(means))])
        covariance = centring @ totals.squares.sums[f"products:{name}"] @ centring.T / products[0, 0] ** 2
        steps = np.sqrt(covariance.diagonal().clip(0)) / 100
        with np.errstate(all="ignore"):
            value = float(combine(*means))
            rises = np.array([combine(*means + step) - combine(*means - step) for step in np.diag(steps)])
            slopes = np.where(steps > 0, rises / (2 * steps), 0)
        if not math.isfinite(value):
            return Figure(reason="it is not defined for these rows")
        return Figure.around(value, slopes @ covariance @ slopes if totals.count > 1 else math.inf, *limits)

    return replace(Metric(name, words, better, limits, measure, estimable=False, terms=terms), **more)


def tally_terms(name: str, values: np.ndarray | Sequence[np.ndarray], weights: Weights) -> dict[str, np.ndarray]:
    terms = np.atleast_2d(np.asarray(values, float))
    known = np.isfinite(terms).all(axis=0)
    terms = np.vstack([np.ones(known.sum()), terms[:, known]])
    return {
        f"products:{name}": np.einsum("ik,jk", terms if weights is None else terms * weights[known], terms),
        f"unknown:{name}": np.array([len(known) - known.sum(), terms[1:].any(axis=0).sum()]),
    }
