"""What accuracy cannot show: feature importance, correlations, clusters and components."""

from whydrift.analyses.analysis import Analysis, always
from whydrift.analyses.performance import ReferencePerformance
from whydrift.analyses.structure.clusters.examination import examine_clusters
from whydrift.analyses.structure.clusters.reference import ReferenceClusters
from whydrift.analyses.structure.common import one_period, two_periods
from whydrift.analyses.structure.correlations import Correlations, examine_correlations
from whydrift.analyses.structure.importance import days_for_importance, examine_importance, rankings_needed
from whydrift.analyses.structure.projection import ProjectionBaseline, examine_projection

# Of findings that weigh the same, the verdict leads with the first.
ANALYSES = (
    Analysis("error_model", examine_clusters, always(ReferenceClusters, ReferencePerformance), "clusters", two_periods),
    Analysis("error_model", examine_projection, always(ProjectionBaseline), "components", two_periods),
    Analysis("error_model", examine_correlations, always(Correlations), None, one_period),
    Analysis("error_model", examine_importance, rankings_needed, "loss", days_for_importance),
)
