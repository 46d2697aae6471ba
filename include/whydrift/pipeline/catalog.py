"""Every analysis of a night."""

from collections.abc import Iterator
from datetime import date
from typing import get_args

from whydrift.analyses.analysis import Analysis, Day, Stage, always
from whydrift.analyses.classes import measure_classes
from whydrift.analyses.distances import ReferenceDistributions, measure_distances
from whydrift.analyses.drift import measure_drift
from whydrift.analyses.early_labels import days_for_events, events_need
from whydrift.analyses.folding import fold
from whydrift.analyses.leading_metric import days_for_metric, metric_needs
from whydrift.analyses.performance import ReferencePerformance, measure_performance, performance_needs
from whydrift.analyses.statistics import ReferenceStatistics, summarise
from whydrift.analyses.structure.clusters.reference import ReferenceClusters
from whydrift.analyses.structure.common import one_period, two_periods
from whydrift.analyses.structure.correlations import Correlations
from whydrift.analyses.structure.importance import days_for_importance, examine_importance, rankings_needed
from whydrift.analyses.structure.projection import ProjectionBaseline
from whydrift.analyses.target_drift import measure_target_drift
from whydrift.base.cores import serial_algebra
from whydrift.base.findings import Results
from whydrift.diagnosis.alerts import alerts_need, check_alerts
from whydrift.diagnosis.clusters import examine_clusters
from whydrift.diagnosis.correlations import examine_correlations
from whydrift.diagnosis.day import diagnose, diagnosis_needs
from whydrift.diagnosis.early_labels import examine_events
from whydrift.diagnosis.leading_metric import examine_leading_metric
from whydrift.diagnosis.projection import examine_projection
from whydrift.diagnosis.weights import check_weights
from whydrift.reference.fitted import Component, Reference

# Of findings that weigh the same, the verdict leads with the first.
ANALYSES = (
    Analysis("psi", measure_drift),
    Analysis("psi", measure_distances, always(ReferenceDistributions)),
    Analysis("psi", measure_target_drift),
    Analysis("summary_statistics", summarise, always(ReferenceStatistics)),
    Analysis("performance", measure_performance, performance_needs, "metrics"),
    Analysis("performance", check_weights, ability="metrics"),
    Analysis("error_model", diagnose, diagnosis_needs, days_needed=lambda reference, day: reference.pooled_days),
    Analysis("error_model", examine_events, events_need, "loss", days_for_events),
    Analysis("performance", measure_classes, ability="classes"),
    Analysis("performance", check_alerts, alerts_need),
    Analysis("performance", examine_leading_metric, metric_needs, "metrics", days_for_metric),
    Analysis("error_model", examine_clusters, always(ReferenceClusters, ReferencePerformance), "clusters", two_periods),
    Analysis("error_model", examine_projection, always(ProjectionBaseline), "components", two_periods),
    Analysis("error_model", examine_correlations, always(Correlations), None, one_period),
    Analysis("error_model", examine_importance, rankings_needed, "loss", days_for_importance),
)


def _for_task(reference: Reference, *stages: Stage) -> list[Analysis]:
    """In the order of the stages, so that the DAG, which runs them apart, gives the same results."""
    chosen = [analysis for analysis in ANALYSES if analysis.ability in {None, *reference.task.abilities}]
    chosen = [analysis for analysis in chosen if not stages or analysis.stage in stages]
    return sorted(chosen, key=lambda analysis: get_args(Stage).index(analysis.stage))


def days_needed(reference: Reference, day: date) -> int:
    """How many days, ending with this one, must be read to analyse it."""
    return max(analysis.days_needed(reference, day) for analysis in _for_task(reference))


def components_needed(reference: Reference, day: Day, *stages: Stage) -> Iterator[type[Component]]:
    """For `Reference.provide`. One by one, since whether a component is needed can depend on an earlier one."""
    for analysis in _for_task(reference, *stages) if day.scan.row_count else ():
        yield from analysis.needs(reference, day)


@serial_algebra
def analyse(reference: Reference, day: Day, *stages: Stage) -> Results:
    """Run the named stages, or all of them."""
    if not day.scan.row_count:
        return Results()
    return fold(reference.monitor, Results.join(each.examine(reference, day) for each in _for_task(reference, *stages)))
