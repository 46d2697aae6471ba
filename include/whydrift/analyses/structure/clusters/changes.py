"""Name the clusters that appeared, vanished, split, merged, moved, spread, grew or shrank.

Each change must be large enough to matter, and beyond what the reference's own periods show.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whydrift.analyses.structure.clusters.cohesion import partedness
from whydrift.analyses.structure.clusters.matching import Matching, match, radius
from whydrift.analyses.structure.clusters.partition import Partition
from whydrift.analyses.structure.clusters.reference import ReferenceClusters
from whydrift.analyses.structure.common import MOST_NAMED, SURPRISE, in_words, leading, names_of, suspects_of
from whydrift.analyses.usual import Usual
from whydrift.findings import Finding, Suspect
from whydrift.tasks.clustering import Clusters
from whydrift.tasks.space import Space

LEAST_SHARE, FEWEST_CLUSTER_ROWS = 0.02, 15
LEAST_SHARE_RATIO, LEAST_SHARE_CHANGE, GRAVE_NOISE_RISE = 1.5, 0.05, 0.1
LEAST_RADII, LEAST_DEVIATIONS = 0.5, 1.5  # a move of either size matters; with many axes the second is the smaller
LEAST_SPREADING = np.log(1.5)
PARTED = 0.8
LEAST_SEPARATION, LOST_SEPARATION = 0.2, 0.1
RESIZED = ("grew", "shrank")


@dataclass(frozen=True)
class Change:
    kind: str
    sentence: str
    now: tuple[int, ...] = ()  # positions among the period's clusters
    before: tuple[int, ...] = ()  # and among the reference's
    parts: np.ndarray | None = None  # each axis's part in it


@dataclass(frozen=True)
class Judgement:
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
    def changes(self) -> list[Change]:
        found = [*self._new(), *self._lost()]
        told = {position for change in found for position in change.now}
        pairs = [pair for pair in self.matching.partners.items() if pair[0] not in told]
        return found + [change for pair in pairs if (change := self._reshaped(*pair) or self._resized(*pair))]

    def _share_surprise(self, usual: Usual, share: float, rows: int) -> float:
        likelier = max(p * (1 - p) for p in (share, usual.centres[self.weekday]))
        return usual.surprise(share, likelier / max(rows, 1), self.weekday)

    def _along(self, parts: np.ndarray) -> str:
        return f", mostly in {in_words(names)}" if (names := names_of(self.space, leading(parts))) else ""

    def _new(self) -> Iterator[Change]:
        now, before, matching = self._now, self._before, self.matching
        new = [position for position in range(len(now)) if position not in matching.partners]
        share, rows = float(now.shares[new].sum()), int(now.counts.sum())
        if self._share_surprise(self.reference.novelty, share, rows) <= SURPRISE:
            return
        partner_of = {j: i for i, j in matching.partners.items()}
        for position in new:
            if now.shares[position] < LEAST_SHARE or now.counts[position] < FEWEST_CLUSTER_ROWS:
                continue
            name, size, centroid = now.names[position], f"{now.shares[position]:.0%} of rows", now.centroids[position]
            if (whole := matching.split_from.get(position)) in partner_of:
                parts = (centroid - now.centroids[partner_of[whole]]) ** 2
                sentence = f"Cluster {before.names[whole]} split{self._along(parts)}: {size} are now cluster {name}."
                yield Change("split", sentence, (position, partner_of[whole]), (whole,), parts)
            else:
                parts = min((centroid - before.centroids) ** 2, key=np.sum)
                sentence = f"Cluster {name} appeared with {size}, apart from the nearest{self._along(parts)}."
                yield Change("appeared", sentence, (position,), (), parts)

    def _lost(self) -> Iterator[Change]:
        before, partners = self._before, self.matching.partners
        for position in sorted(set(range(len(before))) - set(partners.values())):
            usual, name = self.reference.usual[position].share, before.names[position]
            share = usual.centres[self.weekday]
            if share < LEAST_SHARE or self._share_surprise(usual, 0, int(self._now.counts.sum())) >= -SURPRISE:
                continue
            if (whole := self.matching.merged_into.get(position)) in partners:
                other = partners[whole]
                parts = (before.centroids[position] - before.centroids[other]) ** 2
                sentence = f"Clusters {before.names[other]} and {name} merged; they differed{self._along(parts)[1:]}."
                yield Change("merged", sentence, (whole,), (other, position), parts)
            else:
                yield Change(
                    "vanished", f"Cluster {name} vanished; it usually holds {share:.0%} of rows.", (), (position,)
                )

    def _reshaped(self, i: int, j: int) -> Change | None:
        now, before, usual = self._now, self._before, self.reference.usual[j]
        if (
            not (usual.distance and usual.remoteness)
            or now.shares[i] < LEAST_SHARE
            or now.counts[i] < FEWEST_CLUSTER_ROWS
        ):
            return None
        unit, shift = radius(before), (now.centroids[i] - before.centroids[j]) ** 2
        distance, variances = float(np.sqrt(shift.sum())), (now.variances[i].sum(), before.variances[j].sum())
        sampling = max(variances) / now.counts[i] + variances[1] / before.counts[j]
        moved = distance >= unit * min(LEAST_RADII, LEAST_DEVIATIONS / np.sqrt(len(shift)))
        moved = moved and usual.distance.surprise(distance, sampling, self.weekday) > SURPRISE

        spread = False
        if len(rows := np.flatnonzero(self.period.positions == i)) >= FEWEST_CLUSTER_ROWS:
            remoteness = self._remoteness[rows]
            sampling = max(remoteness.var(), usual.remoteness_variance) / len(rows)
            spread = remoteness.mean() - usual.remoteness.centres[self.weekday] >= LEAST_SPREADING
            spread = spread and usual.remoteness.surprise(remoteness.mean(), sampling, self.weekday) > SURPRISE

        subject, widening = f"Cluster {before.names[j]}", now.variances[i] - before.variances[j]
        if (moved or spread) and partedness(self.period.points[rows]) >= PARTED > usual.partedness:
            return Change("split", f"{subject} split in two under one id{self._along(widening)}.", (i,), (j,), widening)
        if moved:
            sentence = f"{subject} moved by {distance / unit:.1f} cluster radii{self._along(shift)}."
            return Change("moved", sentence, (i,), (j,), shift)
        if spread:
            figures = f"its squared error per row is {variances[0]:.3g}, usually {variances[1]:.3g}"
            return Change("spread", f"{subject} spread out{self._along(widening)}: {figures}.", (i,), (j,), widening)
        return None

    def _resized(self, i: int, j: int) -> Change | None:
        usual, share = self.reference.usual[j].share, self._now.shares[i]
        smaller, larger = sorted((share, centre := usual.centres[self.weekday]))
        if larger < max(LEAST_SHARE_RATIO * smaller, smaller + LEAST_SHARE_CHANGE):
            return None
        if abs(self._share_surprise(usual, share, int(self._now.counts.sum()))) <= SURPRISE:
            return None
        kind = RESIZED[int(share < centre)]
        return Change(
            kind, f"Cluster {self._before.names[j]} {kind} from {centre:.0%} to {share:.0%} of rows.", (i,), (j,)
        )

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
                "never" if changes[0].kind in RESIZED else "lasting",
                " ".join(change.sentence for change in changes[:MOST_NAMED]) + more,
                suspects_of(self.space, np.sum(parts, axis=0), "the change in the clusters") if parts else (),
            )
        usual, rows = self.reference.noise, self.period.id_count
        share, centre = self.period.outside[0] / rows, usual.centres[self.weekday]
        if share - centre >= LEAST_SHARE_CHANGE and self._share_surprise(usual, share, rows) > SURPRISE:
            summary = f"{share:.0%} of rows are noise, in no cluster; usually {centre:.0%} are."
            yield Finding("noise", "population", "lasting" if share - centre >= GRAVE_NOISE_RISE else "never", summary)

    def _ids_are_adrift(self) -> bool:
        """As when ids are joined to the wrong rows. Retraining would not mend that."""
        usual = _separation(self._before)
        enough = len(self._now) > 1 and np.sort(self._now.shares)[-2] >= LEAST_SHARE
        return bool(enough and usual >= LEAST_SEPARATION and _separation(self._now) < LOST_SEPARATION * usual)


def _separation(clusters: Clusters) -> float:
    """The largest share of an axis's variance that lies between the clusters."""
    return float((clusters.between / (clusters.between + clusters.within + 1e-12)).max())
