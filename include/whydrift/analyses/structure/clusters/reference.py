"""The reference's clusters, and how they vary from one of its periods to the next."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from whydrift.analyses.structure.clusters.cohesion import partedness, silhouettes, stability
from whydrift.analyses.structure.clusters.matching import radius
from whydrift.analyses.structure.clusters.partition import Partition, pool
from whydrift.analyses.structure.common import reference_periods, usual_figure
from whydrift.base.stored import Array
from whydrift.reference.baseline import FEWEST_PERIODS, Baseline, Periods
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Reference
from whydrift.tasks.clustering import NO_CLUSTER, NOISE, Clusters

STEADY = 0.8  # the stability below which clusters that are found afresh each day are not expected to recur


def debiased_distance(shifts: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A centroid's distance without what chance adds along each axis, and the sampling variance of that."""
    return np.sqrt((shifts**2 - variances).sum(axis=-1).clip(0)), np.sqrt(2 * (variances**2).sum(axis=-1))


@dataclass(frozen=True)
class ClusterBaseline:
    share: Baseline
    distance: Baseline | None = None  # of a period's centroid; None for a cluster that was too seldom seen to tell
    remoteness: Baseline | None = None
    remoteness_variance: float = 0.0
    partedness: float = 0.0


@dataclass(frozen=True)
class ReferenceClusters:
    name: ClassVar[str] = "clusters/1"
    clusters: Clusters
    outside: Array
    renumbered: bool
    usual: tuple[ClusterBaseline, ...]
    noise: Baseline
    novelty: Baseline  # the share of a period's rows in clusters that no other period has
    pairwise: dict[str, float | None]

    @property
    def restless(self) -> bool:
        return self.renumbered and (self.pairwise["stability"] or 1) < STEADY

    @classmethod
    def fit(cls, reference: Reference) -> "ReferenceClusters":
        (whole, renumbered), periods = _partition(reference), reference_periods(reference)
        clusters, positions = whole.clusters, whole.positions
        by_period = [Clusters.of_points(clusters.names, positions[rows], whole.points[rows]) for rows in periods]
        counts = np.array([each.counts for each in by_period]).reshape(-1, len(clusters))
        shifts = np.array([each.centroids - clusters.centroids for each in by_period]).reshape(-1, *clusters.sums.shape)
        distances, sampling = debiased_distance(
            shifts, clusters.variances / np.where(counts, counts, np.nan)[..., None]
        )
        remoteness = whole.remoteness(radius(clusters))
        usual = tuple(
            _usual(whole, periods, remoteness, p, distances[:, p], sampling[:, p]) for p in range(len(clusters))
        )
        passing = np.flatnonzero(((counts > 0).sum(axis=0) == 1) & (len(periods) >= FEWEST_PERIODS))
        measured = {"silhouette": silhouettes(whole), "stability": stability(whole, reference.monitor.stability)}
        return cls(
            clusters,
            whole.outside,
            renumbered,
            usual,
            _usual_share(periods, positions == NOISE, positions != NO_CLUSTER),
            _usual_share(periods, np.isin(positions, passing), positions >= 0),
            {name: each.whole.value for name, each in measured.items()},
        )


def _partition(reference: Reference) -> tuple[Partition, bool]:
    """Exact where the ids hold throughout the reference. Otherwise its sample is pooled day by day."""
    scan = reference.scan
    whole, days = Partition.of_scan(reference, scan), days_of(scan.sample.rows)
    by_day = sorted((np.flatnonzero(days == day) for day in np.unique(days)), key=len, reverse=True)
    pooled, renumbered = pool([whole.part(rows) for rows in by_day])
    if not renumbered:
        return whole, False
    positions = np.empty_like(whole.positions)
    positions[np.concatenate(by_day)] = pooled.positions
    return replace(pooled, points=whole.points, positions=positions), True


def _usual_share(periods: Periods, rows: np.ndarray, among: np.ndarray) -> Baseline:
    return periods.usual_mean(rows.astype(float), among if among.any() else None)


def _usual(
    whole: Partition,
    periods: Periods,
    remoteness: np.ndarray,
    position: int,
    distances: np.ndarray,
    sampling: np.ndarray,
) -> ClusterBaseline:
    inside = whole.positions == position
    share = _usual_share(periods, inside, whole.positions >= 0)
    if not inside.any() or np.isfinite(distances).sum() < min(FEWEST_PERIODS, len(periods)):
        return ClusterBaseline(share)
    return ClusterBaseline(
        share,
        usual_figure(periods, distances, sampling, 0.0),
        periods.usual_mean(remoteness, inside),
        float(remoteness[inside].var()),
        partedness(whole.points[inside]),
    )
