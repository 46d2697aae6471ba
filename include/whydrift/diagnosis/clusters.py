"""A clustering's day: the changes in its clusters, and the team's rules on its metrics."""

from whydrift.analyses.analysis import Day
from whydrift.analyses.performance import measure_segments, performance_results
from whydrift.analyses.structure.clusters.examination import describe_clusters
from whydrift.base.findings import Results
from whydrift.diagnosis.alerts import metric_alerts
from whydrift.reference.fitted import FEWEST_ROWS, Reference


def examine_clusters(reference: Reference, day: Day) -> Results:
    described, (id_column,) = describe_clusters(reference, day), reference.monitor.prediction_columns
    judged = described.judgement.period.id_count >= FEWEST_ROWS
    tables = {
        "clusters": described.cluster_rows,
        "cluster_centroids": list(described.centroid_rows()),
        "cluster_distributions": list(described.distribution_rows()),
    }
    findings = list(described.judgement.findings(id_column)) if judged else []
    records = [described.completed(record) for record in measure_segments(reference, day.scan)]
    own = Results(tables | described.drift_tables(reference, day.scan), findings, judged=judged)
    return Results.join(
        [own, performance_results(reference, day, records), metric_alerts(reference, day.scan, records)]
    )
