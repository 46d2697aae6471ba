"""What is concluded from a day and the days before it."""

from sqlalchemy import Boolean, Date, Integer

from whydrift.warehouse.tables.base import columns, daily, figures, key, texts

verdicts = daily(
    "verdicts",
    *texts("action cause summary"),
    *columns(Date, "since incident_day"),
    *texts("incident_state reference_version"),
    *figures("retrain_gain"),
    written_by="verdict",
)
verdict_states = daily("verdict_states", *texts("state"), written_by="verdict")
suspects = daily("suspects", key("rank", Integer), *texts("feature evidence"), *figures("share"), written_by="verdict")
findings = daily(
    "findings",
    key("rank", Integer),
    *texts("kind cause action feature summary"),
    *columns(Boolean, "muted"),
    *columns(Date, "incident_day"),
    written_by="verdict",
)
feature_trends = daily(
    "feature_trends",
    key("feature"),
    *texts("trend"),
    *figures("shift slope"),
    *columns(Date, "began"),
    written_by="verdict",
)
# `day` is the day on which the incident opened.
incidents = daily(
    "incidents", *texts("state action cause summary"), *columns(Date, "last_day resolved_day"), written_by=None
)
