"""What accuracy cannot show: feature importance, correlations, clusters and components."""

from whydrift.analyses.study import Analysis

ANALYSES: tuple[Analysis, ...] = ()
