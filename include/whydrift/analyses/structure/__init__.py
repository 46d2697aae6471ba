"""What accuracy cannot show: feature importance, correlations, clusters and components.

The tables say what changed, so the tests for a change are here. `clusters.changes` and `rank_changes` also word their
findings.
"""
