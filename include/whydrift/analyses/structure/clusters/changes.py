"""Name the clusters that appeared, vanished, split, merged, moved, spread, grew or shrank.

Each change must be large enough to matter, and beyond what the reference's own periods show.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whydrift.analyses.structure.clusters.cohesion import partedness
from whydrift.analyses.structure.clusters.matching import Matching, match, radius
from whydrift.analyses.structure.clusters.partition import Partition
from whydrift.analyses.structure.clusters.reference import ReferenceClusters, debiased_distance
from whydrift.analyses.structure.common import MOST_NAMED, UNUSUAL_Z, axis_names, in_words, leading, suspects_of
from whydrift.base.caching import cached_property
from whydrift.base.findings import Finding, Suspect
from whydrift.base.phrases import percent
from whydrift.reference.baseline import Baseline
from whydrift.tasks.clustering import Clusters
from whydrift.tasks.space import Space

LEAST_CLUSTER_SHARE, FEWEST_CLUSTER_ROWS = 0.02, 15
LEAST_SHARE_RATIO, LEAST_SHARE_CHANGE, GRAVE_NOISE_RISE = 1.5, 0.05, 0.1
LEAST_RADII, LEAST_DEVIATIONS = 0.5, 1.5  # a move of either size matters; with many axes the second is the smaller
LEAST_SPREADING = np.log(1.5)
PARTED = 0.8
REMNANT = 0.2  # of its usual share: a few strays still land in a cluster whose own rows have gone
LEAST_SEPARATION, LOST_SEPARATION = 0.2, 0.1
RESIZED = ("grew", "shrank")


@dataclass(frozen=True)
class ClusterChange:
    kind: str
    sentence: str
    now: tuple[int, ...] = ()  # positions among the period's clusters
    before: tuple[int, ...] = ()  # and among the reference's
    parts: np.ndarray | None = None  # each axis's part in it


@dataclass(frozen=True)
class ClusterChanges:
    space: Space
    reference: ReferenceClusters
    period: Partition
    weekday: int

    @property
    def _now(self) -> Clusters:
        return self.period.clusters

    @property
    def _before(self) -> Clusters:
        return self.reference.clusters

    @cached_property
    def matching(self) -> Matching:
        return match(self._now, self._before)

    @cached_property
    def _remoteness(self) -> np.ndarray:
        return self.period.remoteness(radius(self._before))

    @cached_property
    def changes(self) -> list[ClusterChange]:
        found = [*self._new(), *self._lost()]
        told = {position for change in found for position in change.now}
        pairs = [pair for pair in self.matching.partners.items() if pair[0] not in told]
        return found + [change for pair in pairs if (change := self._reshaped(*pair) or self._resized(*pair))]

    def _share_z_score(self, usual: Baseline, share: float) -> float:
        likelier = max(p * (1 - p) for p in (share, usual.centres[self.weekday]))
        return usual.z_score(share, likelier / self.period.id_count, self.weekday)

    def _along(self, parts: np.ndarray) -> str:
        return f", mostly in {in_words(names)}" if (names := axis_names(self.space, leading(parts))) else ""

    def _new(self) -> Iterator[ClusterChange]:
        now, before, matching = self._now, self._before, self.matching
        new = [position for position in range(len(now)) if position not in matching.partners]
        unusual = self._share_z_score(self.reference.novelty, float(now.shares[new].sum())) > UNUSUAL_Z
        partner_of = {j: i for i, j in matching.partners.items()}
        for position in new:
            name, size, centroid = now.names[position], f"{now.shares[position]:.0%} of rows", now.centroids[position]
            news, whole = unusual and self._is_sizeable(position), matching.split_from.get(position)
            # A piece too small to be news is still the reason why the rest is not what it was.
            if whole in partner_of and (news or self._reshaped(partner_of[whole], whole)):
                parts = (centroid - now.centroids[partner_of[whole]]) ** 2
                sentence = f"Cluster {before.names[whole]} split{self._along(parts)}: {size} are now cluster {name}."
                yield ClusterChange("split", sentence, (position, partner_of[whole]), (whole,), parts)
            elif news:
                parts = min((centroid - before.centroids) ** 2, key=np.sum)
                sentence = f"Cluster {name} appeared with {size}, apart from the nearest{self._along(parts)}."
                yield ClusterChange("appeared", sentence, (position,), (), parts)

    def _lost(self) -> Iterator[ClusterChange]:
        before, partners = self._before, self.matching.partners
        for position in sorted(set(range(len(before))) - set(partners.values())):
            usual, name = self.reference.usual[position].share, before.names[position]
            share, whole = usual.centres[self.weekday], self.matching.merged_into.get(position)
            news = share >= LEAST_CLUSTER_SHARE and self._share_z_score(usual, 0) < -UNUSUAL_Z
            if whole in partners and (news or self._reshaped(whole, partners[whole])):
                other = partners[whole]
                parts = (before.centroids[position] - before.centroids[other]) ** 2
                sentence = f"Clusters {before.names[other]} and {name} merged; they lay apart{self._along(parts)}."
                yield ClusterChange("merged", sentence, (whole,), (other, position), parts)
            elif news:
                sentence = f"Cluster {name} vanished; it usually holds {share:.0%} of rows."
                yield ClusterChange("vanished", sentence, (), (position,))

    def _is_sizeable(self, position: int) -> bool:
        return self._now.shares[position] >= LEAST_CLUSTER_SHARE and self._now.counts[position] >= FEWEST_CLUSTER_ROWS

    def _reshaped(self, i: int, j: int) -> ClusterChange | None:
        now, before, rows = self._now, self._before, np.flatnonzero(self.period.positions == i)
        if not self._is_sizeable(i) or len(rows) < FEWEST_CLUSTER_ROWS:
            return None
        points, shift = self.period.points[rows], now.centroids[i] - before.centroids[j]
        moved, spread = self._moved(i, j, shift, points), self._spread(j, rows)
        subject, widening = f"Cluster {before.names[j]}", now.variances[i] - before.variances[j]
        if (moved or spread) and partedness(points) >= PARTED > self.reference.usual[j].partedness:
            return ClusterChange(
                "split", f"{subject} split in two under one id{self._along(widening)}.", (i,), (j,), widening
            )
        if moved:
            radii = np.linalg.norm(shift) / radius(before)
            sentence = f"{subject} moved by {radii:.1f} cluster radii{self._along(shift**2)}."
            return ClusterChange("moved", sentence, (i,), (j,), shift**2)
        if spread:
            figures = f"squared error per row is {now.variances[i].sum():.3g}, usually {before.variances[j].sum():.3g}"
            return ClusterChange(
                "spread", f"{subject} spread out{self._along(widening)}: its {figures}.", (i,), (j,), widening
            )
        return None

    def _moved(self, i: int, j: int, shift: np.ndarray, points: np.ndarray) -> bool:
        now, before, usual = self._now, self._before, self.reference.usual[j].distance
        scale = 1 / now.counts[i] + 1 / before.counts[j]
        distance, sampling = debiased_distance(shift, np.maximum(now.variances[i], before.variances[j]) * scale)
        if not usual or distance < radius(before) * min(LEAST_RADII, LEAST_DEVIATIONS / np.sqrt(len(shift))):
            return False
        along = np.var(points @ shift) / (shift @ shift) * scale  # larger where features move together
        return usual.z_score(float(distance), float(max(sampling, along)), self.weekday) > UNUSUAL_Z

    def _spread(self, j: int, rows: np.ndarray) -> bool:
        usual, remoteness = self.reference.usual[j], self._remoteness[rows]
        if not usual.remoteness or remoteness.mean() - usual.remoteness.centres[self.weekday] < LEAST_SPREADING:
            return False
        sampling = max(remoteness.var(), usual.remoteness_variance) / len(rows)
        return usual.remoteness.z_score(remoteness.mean(), sampling, self.weekday) > UNUSUAL_Z

    def _resized(self, i: int, j: int) -> ClusterChange | None:
        usual, share = self.reference.usual[j].share, self._now.shares[i]
        smaller, larger = sorted((share, centre := usual.centres[self.weekday]))
        if larger < max(LEAST_SHARE_RATIO * smaller, smaller + LEAST_SHARE_CHANGE):
            return None
        if abs(self._share_z_score(usual, share)) <= UNUSUAL_Z:
            return None
        subject, sizes = f"Cluster {self._before.names[j]}", f"from {percent(centre)} to {percent(share)} of rows"
        if share < REMNANT * centre:
            return ClusterChange("vanished", f"{subject} all but vanished, {sizes}.", (i,), (j,))
        kind = RESIZED[int(share < centre)]
        return ClusterChange(kind, f"{subject} {kind} {sizes}.", (i,), (j,))

    def findings(self, id_column: str) -> Iterator[Finding]:
        if self._ids_are_adrift():
            evidence = f"the ids in {id_column} no longer follow the features: every cluster has the same centroid"
            yield Finding(
                "cluster_ids", "data", "now", f"{evidence[0].upper()}{evidence[1:]}.", (Suspect(id_column, evidence),)
            )
            return
        if changes := sorted(self.changes, key=lambda change: change.kind in RESIZED):
            parts = [
                c.parts.clip(0) / c.parts.clip(0).sum() for c in changes if c.parts is not None and c.parts.max() > 0
            ]
            more = f" {len(changes) - MOST_NAMED} more changed." if len(changes) > MOST_NAMED else ""
            yield Finding(
                "clusters",
                "population",
                "never" if changes[0].kind in RESIZED or self.reference.restless else "lasting",
                " ".join(change.sentence for change in changes[:MOST_NAMED]) + more,
                suspects_of(self.space, np.sum(parts, axis=0), "the change in the clusters") if parts else (),
            )
        usual = self.reference.noise
        share, centre = self.period.outside[0] / self.period.id_count, usual.centres[self.weekday]
        if share - centre >= LEAST_SHARE_CHANGE and self._share_z_score(usual, share) > UNUSUAL_Z:
            summary = f"{share:.0%} of rows are noise, in no cluster; usually {centre:.0%} are."
            yield Finding("noise", "population", "lasting" if share - centre >= GRAVE_NOISE_RISE else "never", summary)

    def _ids_are_adrift(self) -> bool:
        """As when ids are joined to the wrong rows. Retraining would not mend that."""
        usual = _separation(self._before)
        enough = len(self._now) > 1 and np.sort(self._now.shares)[-2] >= LEAST_CLUSTER_SHARE
        return bool(enough and usual >= LEAST_SEPARATION and _separation(self._now) < LOST_SEPARATION * usual)


def _separation(clusters: Clusters) -> float:
    """The largest share of an axis's variance that lies between the clusters."""
    return float((clusters.between / (clusters.between + clusters.within + 1e-12)).max())
