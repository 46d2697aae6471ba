"""Feature importance, correlations, clusters and components. docs/tables.md describes every column."""

from sqlalchemy import Boolean, Integer

from whydrift.warehouse.tables.base import columns, counts, daily, figures, key, texts

feature_importance = daily(
    "feature_importance",
    key("feature"),
    *columns(Integer, "rank reference_rank"),
    *figures("share lower upper reference_share coefficient standard_error"),
    *texts("basis change counterpart"),
    *counts("row_count"),
    *texts("reason"),
)
correlation_changes = daily(
    "correlation_changes",
    key("rank", Integer),
    *texts("feature other_feature"),
    *figures("correlation lower upper reference_correlation"),
    *counts("row_count"),
    *columns(Boolean, "unusual"),
)
components = daily(
    "components",
    key("method"),
    key("component", Integer),
    *figures("cosine lower upper previous_cosine explained_share reference_explained_share"),
    *texts("tied_with features moved_features"),
    *columns(Boolean, "unusual"),
)
reconstruction = daily(
    "reconstruction",
    key("method"),
    *counts("component_count row_count"),
    *figures("error lower upper reference_error explained_share reference_explained_share"),
    *columns(Boolean, "unusual"),
    *texts("reason"),
)
reconstruction_parts = daily(
    "reconstruction_parts", key("method"), key("feature"), *figures("error reference_error share")
)
clusters = daily(
    "clusters",
    key("position", Integer),
    *texts("cluster reference_cluster previous_cluster"),
    *counts("row_count"),
    *figures("share reference_share sse_per_row silhouette silhouette_lower silhouette_upper"),
    *figures("distance distance_lower distance_upper previous_distance stability"),
    *texts("change related_cluster moved_features"),
)
cluster_centroids = daily("cluster_centroids", key("cluster"), key("feature"), *figures("value reference_value shift"))
cluster_distributions = daily(
    "cluster_distributions",
    key("measure"),
    key("scope"),
    key("position", Integer),
    *texts("cluster"),
    *figures("lower upper share"),
    *counts("item_count"),
)
