"""A period's rows by cluster. Days are pooled by where their clusters lie, since ids may change overnight."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whydrift.analyses.structure.clusters.matching import match
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.tasks.clustering import NO_CLUSTER, NOISE, Clustering, Clusters
from whydrift.tasks.space import Space

TIGHTER = 0.9  # ids were renumbered if matching by place cuts some axis's variance within clusters to this


@dataclass(frozen=True)
class Partition:
    clusters: Clusters
    outside: np.ndarray  # the numbers of noise points and of rows with no id
    points: np.ndarray  # a sample
    positions: np.ndarray  # of each sampled row's cluster, or NOISE, or NO_CLUSTER

    @classmethod
    def of_scan(cls, reference: Reference, scan: Scan) -> "Partition":
        task = reference.task_as(Clustering)
        rows, totals = scan.sample.rows, scan.segments[0].totals
        points = Space.of(reference.plan.fitted).points(reference.monitor, rows)
        clusters, (sampled, positions) = Clusters.of_totals(totals, points.shape[1]), task.memberships(rows)
        place = {name: position for position, name in enumerate(clusters.names)}
        outside = np.array([totals.count - clusters.counts.sum(), scan.row_count - totals.count])
        return cls(clusters, outside, points, _moved(positions, [place[name] for name in sampled]))

    def part(self, rows: np.ndarray) -> "Partition":
        """Some of the sampled rows, with sums of their own."""
        positions, points = self.positions[rows], self.points[rows]
        present = np.unique(positions[positions >= 0])
        positions = np.where(positions < 0, positions, np.searchsorted(present, positions))
        clusters = Clusters.of_points(tuple(self.clusters.names[each] for each in present), positions, points)
        return Partition(
            clusters, np.array([np.sum(positions == kind) for kind in (NOISE, NO_CLUSTER)]), points, positions
        )

    @property
    def id_count(self) -> int:
        """The rows that have an id, be it that of noise."""
        return int(self.clusters.counts.sum() + self.outside[0])

    def remoteness(self, radius: float) -> np.ndarray:
        """The log of each sampled row's squared distance to its centroid: one wild row hardly moves its mean."""
        inside, distances = self.positions >= 0, np.zeros(len(self.points))
        distances[inside] = ((self.points[inside] - self.clusters.centroids[self.positions[inside]]) ** 2).sum(axis=1)
        return np.log(distances + 0.1 * radius**2)


def _moved(positions: np.ndarray, places: Sequence[int]) -> np.ndarray:
    return np.array([*places, NO_CLUSTER, NOISE])[positions]


def pool(parts: Sequence[Partition]) -> tuple[Partition, bool]:
    """One partition, in which the first part's clusters keep their names and places; and whether ids changed."""
    if len(parts) == 1:
        return parts[0], False
    by_id, by_place = _pooled(parts, by_place=False), _pooled(parts, by_place=True)
    renumbered = bool((by_place.clusters.within < TIGHTER * by_id.clusters.within - 1e-12).any())
    return by_place if renumbered else by_id, renumbered


def _pooled(parts: Sequence[Partition], by_place: bool) -> Partition:
    whole, positions = parts[0].clusters, [parts[0].positions]
    for part in parts[1:]:
        clusters, names = part.clusters, list(whole.names)
        place = {name: position for position, name in enumerate(names)}
        same_ids = {position: place[name] for position, name in enumerate(clusters.names) if name in place}
        partners = match(clusters, whole).partners if by_place else same_ids
        places = []
        for position, name in enumerate(clusters.names):
            places.append(partners.get(position, len(names)))
            if position not in partners:
                names.append(f"{name} ({len(names) + 1})" if name in place else name)
        totals = []
        for mine, theirs in zip(*((c.counts, c.sums, c.squares) for c in (whole, clusters)), strict=True):
            total = np.concatenate([mine, np.zeros((len(names) - len(mine), *mine.shape[1:]), mine.dtype)])
            total[places] += theirs
            totals.append(total)
        whole = Clusters(tuple(names), *totals)
        positions.append(_moved(part.positions, places))
    outside = np.sum([part.outside for part in parts], axis=0)
    return Partition(whole, outside, np.concatenate([part.points for part in parts]), np.concatenate(positions))
