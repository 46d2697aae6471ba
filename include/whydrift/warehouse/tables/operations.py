"""Retraining requests, notifications, acknowledgements and failed runs. Times are in UTC."""

from datetime import UTC, datetime

from sqlalchemy import Date, DateTime, Integer, Table

from whydrift.warehouse.tables.base import columns, daily, key, metadata, texts

# `day` is that of the verdict. Suspects, segments and excluded days are JSON.
retrain_requests = daily(
    "retrain_requests",
    *columns(Date, "incident_day since"),
    *texts("cause reason suspects segments"),
    *columns(Date, "window_start window_end"),
    *texts("excluded_days state taken_by note"),
    *columns(DateTime, "requested_at announced_at updated_at"),
    written_by=None,
)
# The outbox. A recipient is a short digest of an entry in `notify`, since the entry may hold a secret.
notifications = Table(
    "notifications",
    metadata,
    key("model"),
    key("recipient"),
    key("number", Integer),
    *columns(Date, "day"),
    *texts("kind action title body"),
    *columns(DateTime, "queued_at delivered_at"),
    *columns(Integer, "attempts"),
    *texts("last_error"),
    *columns(Date, "incident_day"),
    *texts("feature"),
)
acknowledgements = Table(
    "acknowledgements",
    metadata,
    key("model"),
    key("incident_day", Date),
    key("number", Integer),
    *texts("kind given_by note"),
    *columns(Date, "until as_of"),
    *columns(DateTime, "given_at"),
    *columns(Date, "ended_day"),
    *texts("ended_because"),
)
failures = daily("failures", *texts("kind cause file"), *columns(DateTime, "failed_at cleared_at"), written_by=None)


def now() -> datetime:
    """Without a zone, so that a database has none to convert."""
    return datetime.now(UTC).replace(tzinfo=None)
