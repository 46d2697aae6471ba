"""Models that give each row a cluster id."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import CATEGORICAL, categories
from whydrift.base.stored import Array
from whydrift.errors import WhydriftError
from whydrift.tasks.base import Fitted, Totals
from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import POSITIVE, SHARE, Metric
from whydrift.tasks.space import Space, Unsupervised

MOST_CLUSTERS = 2_000
NOISE, NO_CLUSTER = -1, -2  # in place of a cluster's position
GOLD_METRICS = ("purity", "adjusted_rand")
_CLUSTER, _GOLD = "cluster:", "gold:"  # keys of an outcome's sums
_NOISE_IDS = ("-1", "-1.0")
_RESAMPLES = 200


@dataclass(frozen=True)
class Clusters:
    """Exact sums over the points of each cluster."""

    names: tuple[str, ...]
    counts: Array
    sums: Array  # clusters × axes
    squares: Array

    @classmethod
    def of_points(cls, names: tuple[str, ...], positions: np.ndarray, points: np.ndarray) -> Self:
        shifted = positions - NO_CLUSTER

        def total(values: np.ndarray | None) -> np.ndarray:
            return np.bincount(shifted, values, len(names) - NO_CLUSTER)[-NO_CLUSTER:]

        sums, squares = (np.column_stack([total(axis**power) for axis in points.T]) for power in (1, 2))
        return cls(names, total(None), sums, squares)

    @classmethod
    def of_totals(cls, totals: Totals, axes: int = 0) -> Self:
        """`axes` gives the shape where there may be no cluster."""
        names = _in_order([key.removeprefix(_CLUSTER) for key in totals.sums if key.startswith(_CLUSTER)])
        rows = np.array([totals.sums[_CLUSTER + name] for name in names]) if names else np.empty((0, 1 + 2 * axes))
        sums, squares = np.split(rows[:, 1:], 2, axis=1)
        return cls(names, rows[:, 0].astype(np.int64), sums, squares)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.counts / max(self.counts.sum(), 1)

    @cached_property
    def centroids(self) -> np.ndarray:
        return self.sums / self.counts[:, None].clip(1)

    @cached_property
    def variances(self) -> np.ndarray:
        return (self.squares / self.counts[:, None].clip(1) - self.centroids**2).clip(0)

    @cached_property
    def within(self) -> np.ndarray:
        """Each axis's variance about the centroids. Their sum is the squared error per row."""
        return self.shares @ self.variances

    @cached_property
    def between(self) -> np.ndarray:
        """The rest of each axis's variance."""
        return self.shares @ (self.centroids - self.shares @ self.centroids) ** 2


def _in_order(names: list[str]) -> tuple[str, ...]:
    return tuple(sorted(names, key=lambda name: (len(name), name)))  # 2 comes before 10


def gold_counts(totals: Totals) -> dict[tuple[str, str], int]:
    """Rows by cluster and gold label."""
    keys = sorted(key for key in totals.sums if key.startswith(_GOLD))
    return {tuple(json.loads(key.removeprefix(_GOLD))): int(totals.sums[key][0]) for key in keys}


def _pairwise(totals: Totals) -> Figure:
    """No tally holds pairs of rows, so the analysis of clusters measures these on the sample."""
    return Figure(reason="measured for the whole day only")


def _sse_per_row(totals: Totals) -> Figure:
    clusters = Clusters.of_totals(totals)
    return Figure(float(clusters.within.sum())) if len(clusters) else Figure(reason="no row is in a cluster")


def _noise_share(totals: Totals) -> Figure:
    return Figure.proportion(totals.count - Clusters.of_totals(totals).counts.sum(), totals.count)


def _against_gold(measure: Callable[[np.ndarray, np.ndarray, np.ndarray], Figure]) -> Callable[[Totals], Figure]:
    """`measure` takes each cell's rows, cluster and label."""

    def of_totals(totals: Totals) -> Figure:
        if sum((cells := gold_counts(totals)).values()) < 2:
            return Figure(reason="fewer than two clustered rows have a gold label")
        clusters, labels = (np.unique(side, return_inverse=True)[1] for side in zip(*cells, strict=True))
        return measure(np.array(list(cells.values())), clusters, labels)

    return of_totals


def _purity(counts: np.ndarray, clusters: np.ndarray, labels: np.ndarray) -> Figure:
    commonest = np.zeros(clusters.max() + 1)
    np.maximum.at(commonest, clusters, counts)
    return Figure.proportion(commonest.sum(), counts.sum())


def _adjusted_rand(counts: np.ndarray, clusters: np.ndarray, labels: np.ndarray) -> Figure:
    total, draws = int(counts.sum()), np.random.default_rng(0)

    def index(counts: np.ndarray) -> float:
        """Hubert and Arabie (1985), from the pairs that share a cell, a cluster and a label."""
        margins = np.bincount(clusters, counts), np.bincount(labels, counts)
        both, by_cluster, by_label = (float(sizes @ (sizes - 1.0)) for sizes in (counts, *margins))
        chance = by_cluster * by_label / (total * (total - 1))
        room = (by_cluster + by_label) / 2 - chance
        return (both - chance) / room if room else 1.0

    variance = float(np.var([index(draws.multinomial(total, counts / total)) for _ in range(_RESAMPLES)]))
    return Figure.around(index(counts), variance, least=-0.5, most=1)


class Clustering(Unsupervised):
    prediction_column = CATEGORICAL
    abilities = frozenset({"clusters"})
    own_metrics = (
        Metric("silhouette", "silhouette", "higher", (-1, 1), _pairwise),
        Metric("stability", "stability", "higher", SHARE, _pairwise),
        Metric("sse_per_row", "SSE per row", "lower", POSITIVE, _sse_per_row),
        Metric("cluster_count", "cluster count", None, POSITIVE, lambda sums: Figure(len(Clusters.of_totals(sums)))),
        Metric("noise_share", "noise share", "lower", SHARE, _noise_share),
        Metric("purity", "purity", "higher", SHARE, _against_gold(_purity)),
        Metric("adjusted_rand", "adjusted Rand", "higher", (-0.5, 1), _against_gold(_adjusted_rand)),
    )

    @property
    def steady_predictions(self) -> tuple[str, ...]:
        return ()

    def memberships(self, rows: pa.Table) -> tuple[tuple[str, ...], np.ndarray]:
        """The ids that are present, and each row's position among them, or NOISE, or NO_CLUSTER."""
        (column,) = self.monitor.prediction_columns
        codes, ids = categories(rows, column)
        present = np.flatnonzero(np.bincount(codes, minlength=len(ids) + 1)[:-1])
        if len(present) > MOST_CLUSTERS:
            raise WhydriftError(
                f"`{column}` holds more than {MOST_CLUSTERS:,} different cluster ids. "
                "Set `prediction` to the column that holds each row's cluster."
            )
        found = ids.take(present).to_pylist()
        names = _in_order([name for name in found if name not in _NOISE_IDS])
        place = {name: position for position, name in enumerate(names)}
        positions = np.full(len(ids) + 1, NO_CLUSTER)
        positions[present] = [place.get(name, NOISE) for name in found]
        return names, positions[codes]

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        if not self.memberships(reference)[0]:
            raise WhydriftError(
                f"`{self.monitor.prediction}` is absent, null or -1 in every row of the reference. "
                "Set `prediction` to the column of cluster ids, or choose another reference."
            )
        return super().fit(reference)

    def tally(self, rows: pa.Table, fitted: Fitted, resolution: int) -> Totals:
        names, positions = self.memberships(rows)
        if not (count := int(np.count_nonzero(positions != NO_CLUSTER))):
            return Totals()
        clusters = Clusters.of_points(names, positions, Space.of(fitted).points(self.monitor, rows))
        by_cluster = np.column_stack([clusters.counts, clusters.sums, clusters.squares])
        sums = {_CLUSTER + name: row for name, row in zip(names, by_cluster, strict=True)}
        if self.monitor.target:
            codes, gold = categories(rows, self.monitor.target)
            known = (positions >= 0) & (codes < len(gold))
            cells, counts = np.unique(positions[known] * len(gold) + codes[known], return_counts=True)
            for cell, rows_in_cell in zip(cells.tolist(), counts, strict=True):
                cluster, label = divmod(cell, len(gold))
                sums[_GOLD + json.dumps([names[cluster], gold[label].as_py()])] = np.array([rows_in_cell])
        return Totals(count, sums)
