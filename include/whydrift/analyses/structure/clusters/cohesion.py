"""Figures that need pairs of rows. They come from a bounded sample, so their cost does not grow with the day."""

import warnings
from dataclasses import dataclass, field
from importlib import import_module
from threading import Lock
from typing import Any

import numpy as np

from whydrift.analyses.structure.clusters.partition import Partition
from whydrift.errors import WhydriftError
from whydrift.monitor.structure import CLUSTERERS, Stability
from whydrift.tasks.intervals import Figure

SILHOUETTE_ROWS, STABILITY_ROWS, CLUSTER_SHAPE_ROWS = 5_000, 1_000, 500
WORKING_MEGABYTES = 32
LEAST_SIDE = 0.1
_RECLUSTERING = Lock()  # the filters of warnings are shared by all threads


@dataclass(frozen=True)
class Measured:
    """A value for each sampled row or pair, and the position of its cluster."""

    whole: Figure
    row_count: int = 0
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    positions: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    def within(self, position: int) -> np.ndarray:
        return self.values[self.positions == position]


def mean_silhouette(values: np.ndarray) -> Figure:
    if not len(values):
        return Figure(reason="none of its rows was measured")
    # A row is also a neighbour in every other row's figure, which about doubles the variance of their mean.
    variance = 2 * values.var(ddof=1) / len(values) if len(values) > 1 else np.inf
    return Figure.around(values.mean(), variance, least=-1, most=1)


def silhouettes(partition: Partition) -> Measured:
    from sklearn import config_context
    from sklearn.metrics import silhouette_samples

    rows = np.flatnonzero(partition.positions >= 0)[:SILHOUETTE_ROWS]
    positions = partition.positions[rows]
    if not 1 < len(np.unique(positions)) < len(rows):
        return Measured(Figure(reason="it needs two clusters, and more rows than clusters"))
    with config_context(working_memory=WORKING_MEGABYTES):
        values = silhouette_samples(partition.points[rows], positions)
    return Measured(mean_silhouette(values), len(rows), values, positions)


def stability(partition: Partition, settings: Stability) -> Measured:
    """For random pairs of rows that share a cluster, how often they share one when a resample is clustered again."""
    draws = np.random.default_rng(0)
    rows = np.flatnonzero(partition.positions >= -1)[:STABILITY_ROWS]
    points, positions = partition.points[rows], partition.positions[rows]
    order = np.argsort(positions, kind="stable")  # the sample is shuffled, so neighbours in this order are random pairs
    paired = (positions[order[1:]] == positions[order[:-1]]) & (positions[order[1:]] >= 0)
    first, second = order[:-1][paired], order[1:][paired]
    count = len(np.unique(positions[positions >= 0]))
    # A row drawn twice is kept once, or its copy would pass for a dense neighbourhood.
    resamples = [np.unique(draws.integers(len(rows) or 1, size=len(rows))) for _ in range(settings.resamples)]
    if len(first) < 10 or min(map(len, resamples)) < max(2 * count, 20):
        return Measured(Figure(reason="too few clustered rows to resample"))
    together = np.full((len(resamples), len(first)), np.nan)
    try:
        for outcome, resample, found in zip(
            together, resamples, _recluster(points, resamples, count, settings), strict=True
        ):
            labels = np.full(len(rows), np.nan)
            labels[resample] = found
            drawn = ~np.isnan(labels[first] + labels[second])
            outcome[drawn] = ((labels[first] == labels[second]) & (labels[first] >= 0))[drawn]
    except ValueError as error:
        return Measured(Figure(reason=f"{settings.clusterer} failed: {str(error)[:200]}"))
    seen = ~np.isnan(together)
    by_pair = np.nanmean(together[:, seen.any(axis=0)], axis=0)
    by_resample = np.nanmean(together[seen.any(axis=1)], axis=1)
    variance = by_pair.var() / len(by_pair) + by_resample.var() / len(by_resample)
    whole = Figure.around(by_pair.mean(), variance, most=1)
    return Measured(whole, len(rows), by_pair, positions[first][seen.any(axis=0)])


def _recluster(points: np.ndarray, resamples: list[np.ndarray], count: int, settings: Stability) -> list[np.ndarray]:
    from threadpoolctl import threadpool_limits

    kind = getattr(import_module(CLUSTERERS[settings.clusterer]), settings.clusterer)
    accepted = kind().get_params()
    found = []
    # One thread keeps the result repeatable, and is faster on so few rows.
    with _RECLUSTERING, warnings.catch_warnings(action="ignore"), threadpool_limits(1, "openmp"):
        for seed, resample in enumerate(resamples):
            offered: dict[str, Any] = {"n_clusters": count, "n_components": count, "random_state": seed}
            parameters = {name: value for name, value in offered.items() if name in accepted} | settings.parameters
            try:
                found.append(kind(**parameters).fit_predict(points[resample]))
            except TypeError as error:  # scikit-learn's error for a wrong value is one too
                raise WhydriftError(f"`stability.parameters`: {error} Correct or remove that parameter.") from None
    return found


def partedness(points: np.ndarray) -> float:
    """The share of the variance along the longest axis that one cut explains: 0.64 for a bell, near 1 for two heaps."""
    if len(points := points[:CLUSTER_SHAPE_ROWS]) < 2 / LEAST_SIDE:
        return 0.0
    centred = points - points.mean(axis=0)
    along = np.sort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0])
    least = int(LEAST_SIDE * len(along))
    below = np.arange(least, len(along) - least + 1)
    between = along.cumsum()[below - 1] ** 2 / (below * (len(along) - below))
    return float(between.max() / (along.var() or 1))
