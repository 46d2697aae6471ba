"""A day's clusters as rows of tables. Figures are the day's own; where days are thin, changes are judged pooled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.drift import Drift, as_tables
from whydrift.analyses.performance import Performance
from whydrift.analyses.structure.clusters.changes import ClusterChange, ClusterChanges
from whydrift.analyses.structure.clusters.cohesion import Measured, mean_silhouette, silhouettes, stability
from whydrift.analyses.structure.clusters.matching import match, radius
from whydrift.analyses.structure.clusters.partition import Partition, pool
from whydrift.analyses.structure.clusters.reference import ReferenceClusters
from whydrift.analyses.structure.common import as_json, axis_names, earlier_scans, leading
from whydrift.base.caching import cached_property
from whydrift.base.findings import Row
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.scan import Scan
from whydrift.tasks.clustering import GOLD_METRICS, Clusters, gold_counts
from whydrift.tasks.intervals import Figure
from whydrift.tasks.space import Space

_DISTANCE_EDGES = np.array([0, 0.05, 0.1, 0.25, 0.5, 1, 2, np.inf])
_EDGES = {"silhouette": np.arange(-10, 11) / 10, "stability": np.arange(11) / 10}


def describe_clusters(reference: Reference, day: Day) -> "Description":
    days, baseline = reference.pooled_days, reference[ReferenceClusters]

    def partitions(least_age: int, most_age: int) -> list[Partition]:
        return [Partition.of_scan(reference, scan) for scan in earlier_scans(day, least_age, most_age)]

    today = Partition.of_scan(reference, day.scan)
    period, before = pool([today, *partitions(1, days - 1)])[0], partitions(days, 2 * days - 1)
    judgement = ClusterChanges(Space.of(reference.plan.fitted), baseline, period, day.date.weekday())
    return Description(
        judgement,
        judgement.changes if period.id_count >= FEWEST_ROWS else [],
        today,
        pool(before)[0].clusters if before else None,
        silhouettes(today),
        stability(today, reference.monitor.stability),
    )


@dataclass(frozen=True)
class Description:
    judgement: ClusterChanges  # of the pooled period, whose first clusters are the day's own
    changes: list[ClusterChange]
    today: Partition
    previous: Clusters | None
    silhouettes: Measured
    stability: Measured

    @property
    def _pairwise(self) -> dict[str, Measured]:
        return {"silhouette": self.silhouettes, "stability": self.stability}

    @property
    def _partners(self) -> dict[int, int]:
        return {i: j for i, j in self.judgement.matching.partners.items() if i < len(self.today.clusters)}

    @cached_property
    def cluster_rows(self) -> list[Row]:
        now, before = self.today.clusters, self.judgement.reference.clusters
        unit, centroids, errors = radius(before), now.centroids, now.variances.sum(axis=1)
        rows = [self._own_row(position) for position in range(len(now))]
        for i, j in self._partners.items():
            distance = np.linalg.norm(centroids[i] - before.centroids[j]) / unit
            interval = Figure.around(distance, errors[i] / (now.counts[i] - 1 or np.nan) / unit**2)
            rows[i] |= {"reference_cluster": before.names[j], "reference_share": before.shares[j]}
            rows[i] |= {"distance": distance, "distance_lower": interval.lower, "distance_upper": interval.upper}
        for i, j in match(now, self.previous).partners.items() if self.previous else ():
            assert self.previous
            distance = np.linalg.norm(centroids[i] - self.previous.centroids[j]) / unit
            rows[i] |= {"previous_cluster": self.previous.names[j], "previous_distance": distance}
        absent = {
            j: {"reference_cluster": before.names[j], "reference_share": before.shares[j], "row_count": 0, "share": 0}
            for j in sorted(set(range(len(before))) - set(self._partners.values()))
        }
        for change in self.changes:
            told = [rows[i] for i in change.now if i < len(rows)] + [absent[j] for j in change.before if j in absent]
            for row in told:
                related = [name for j in change.before if (name := before.names[j]) != row.get("reference_cluster")]
                row |= {"change": change.kind, "related_cluster": next(iter(related), None)}
                if change.parts is not None:
                    row["moved_features"] = as_json(axis_names(self.judgement.space, leading(change.parts)))
        return [row | {"position": position} for position, row in enumerate([*rows, *absent.values()])]

    def _own_row(self, position: int) -> Row:
        now, together = self.today.clusters, self.stability.within(position)
        silhouette = mean_silhouette(self.silhouettes.within(position))
        return {
            "cluster": now.names[position],
            "row_count": int(now.counts[position]),
            "share": now.shares[position],
            "sse_per_row": now.variances[position].sum(),
            "silhouette": silhouette.value,
            "silhouette_lower": silhouette.lower,
            "silhouette_upper": silhouette.upper,
            "stability": together.mean() if len(together) else None,
        }

    def centroid_rows(self) -> Iterator[Row]:
        """In the features' own units."""
        space, now, before = self.judgement.space, self.today.clusters, self.judgement.reference.clusters
        deviations, partners = np.sqrt(np.where(before.within > 1e-12, before.within, np.nan)), self._partners
        for position, (name, centroid) in enumerate(zip(now.names, now.centroids, strict=True)):
            usual = before.centroids[partners[position]] if position in partners else np.full_like(centroid, np.nan)
            figures = (
                *(point * space.scales + space.centres for point in (centroid, usual)),
                (centroid - usual) / deviations,
            )
            for feature, value, reference_value, shift in zip(space.names, *figures, strict=True):
                yield {
                    "cluster": name,
                    "feature": feature,
                    "value": value,
                    "reference_value": reference_value,
                    "shift": shift,
                }

    def distribution_rows(self) -> Iterator[Row]:
        for measure, measured in self._pairwise.items():
            yield from _histogram(measure, None, measured.values, _EDGES[measure])
            for position, name in enumerate(self.today.clusters.names):
                yield from _histogram(measure, name, measured.within(position), _EDGES[measure])
        for measure in ("distance", "previous_distance"):
            distances = np.array([row[measure] for row in self.cluster_rows if measure in row])
            yield from _histogram(measure, None, distances, _DISTANCE_EDGES)

    def completed(self, record: Performance) -> Performance:
        """With what the tally could not give."""
        reference, name = self.judgement.reference, record.metric.name
        if name in self._pairwise and not record.segment.conditions:
            measured, usual = self._pairwise[name], reference.pairwise[name]
            return replace(record, figure=measured.whole, row_count=measured.row_count, reference_value=usual)
        if name in GOLD_METRICS:
            record = replace(record, row_count=sum(gold_counts(record.segment.totals).values()))
        matched = {"sse_per_row": reference.clusters.within.sum(), "cluster_count": len(reference.clusters)}
        if reference.renumbered and name in (*matched, *GOLD_METRICS):  # its tally added up unrelated clusters
            return replace(record, reference_value=None if record.segment.conditions else matched.get(name))
        return record

    def drift_tables(self, reference: Reference, scan: Scan) -> dict[str, list[Row]]:
        """The PSI of the ids, over matched clusters."""
        (column,), baseline = reference.monitor.prediction_columns, self.judgement.reference
        drift = Drift(column, "prediction")
        if scan.lacks(column):
            return as_tables([replace(drift, reason="absent from the day")])
        names, counts, partners = baseline.clusters.names, self.today.clusters.counts, self._partners
        places = np.array([partners.get(position, len(names)) for position in range(len(counts))], int)
        before = np.array([*baseline.clusters.counts, 0, *baseline.outside])
        after = np.array([*np.bincount(places, counts, len(names) + 1), *self.today.outside], np.int64)
        return as_tables([drift.between(reference.monitor, before, after, [*names, "(new)", "(noise)", "null"])])


def _histogram(measure: str, cluster: str | None, values: np.ndarray, edges: np.ndarray) -> Iterator[Row]:
    counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
    about = {"measure": measure, "scope": "all" if cluster is None else f"cluster={cluster}", "cluster": cluster}
    for position in np.flatnonzero(counts).tolist():
        figures = {"lower": edges[position], "upper": edges[position + 1], "share": counts[position] / len(values)}
        yield about | figures | {"position": position, "item_count": int(counts[position])}
