"""Feature importance, correlations, clusters and components."""
