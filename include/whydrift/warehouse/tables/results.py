"""What the analyses find for each day. docs/tables.md describes every column."""

from sqlalchemy import Boolean, Integer

from whydrift.warehouse.tables.base import columns, counts, daily, figures, key, texts

feature_drift = daily(
    "feature_drift",
    key("feature"),
    *texts("role"),
    *figures("psi"),
    *texts("band"),
    *figures("p_value jensen_shannon wasserstein kolmogorov_smirnov importance impact"),
    *columns(Boolean, "unusual"),
    *texts("reason"),
)
target_drift = daily(
    "target_drift", *figures("psi"), *texts("band"), *figures("p_value jensen_shannon wasserstein kolmogorov_smirnov")
)


def _binned() -> list:
    counted = *counts("reference_count row_count"), *figures("psi_part")
    return [key("position", Integer), *texts("label"), *figures("lower upper"), *counted]


feature_bins = daily("feature_bins", key("feature"), *_binned())
target_bins = daily("target_bins", *_binned())


def _described(prefix: str) -> list:
    def named(names: str) -> str:
        return " ".join(prefix + name for name in names.split())

    return [
        *counts(named("row_count null_count infinite_count special_count")),
        *figures(named("mean variance minimum maximum p01 p05 p25 median p75 p95 p99")),
        *texts(named("commonest commonest_unseen")),
    ]


feature_stats = daily(
    "feature_stats",
    key("feature"),
    *texts("kind"),
    *_described(""),
    *counts("unseen_count out_of_range_count"),
    *_described("reference_"),
    *texts("reason"),
)
performance = daily(
    "performance",
    key("segment"),
    key("metric"),
    *figures("value lower upper estimate estimate_lower estimate_upper reference_value usual_lower usual_upper"),
    *counts("row_count scored_count"),
    *texts("segment_values model_version reason"),
)
calibration = daily("calibration", key("position", Integer), *counts("row_count"), *figures("mean_score positive_rate"))
confusion = daily("confusion", key("actual"), key("predicted"), *counts("row_count"), *figures("share reference_share"))
class_performance = daily(
    "class_performance",
    key("class_name"),
    key("metric"),
    *figures("value lower upper reference_value"),
    *texts("reason"),
)
data_problems = daily("data_problems", key("column_name"), key("kind"), *counts("row_count out_of"), *texts("example"))
loss_changes = daily(
    "loss_changes", *texts("metric"), *figures("reference_loss loss change mix rate usual_spread"), *counts("row_count")
)
suspect_segments = daily(
    "suspect_segments",
    key("rank", Integer),
    *texts("conditions description"),
    *counts("row_count"),
    *figures("row_share"),
    *texts("metric"),
    *figures("value reference_value loss_share"),
)
