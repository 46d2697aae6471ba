"""What whydrift keeps for itself."""

from sqlalchemy import Column, Date, DateTime, Integer, LargeBinary, Table

from whydrift.warehouse.tables.base import columns, counts, daily, figures, key, metadata, texts

days = daily(
    "days",
    *texts("task reference_version"),
    *counts("row_count labelled_count"),
    *figures("labelled_share"),
    *columns(Integer, "pooled_days"),
    *texts("label_fingerprint evidence intake provenance metric"),
)
reference_versions = Table(
    "reference_versions",
    metadata,
    key("model"),
    key("version"),
    *columns(Date, "first_day last_day"),
    *counts("row_count"),
    *texts("settings"),
    *counts("labelled_count"),
    *texts("successor"),
)
reference_parts = Table(
    "reference_parts", metadata, key("model"), key("version"), key("part"), Column("payload", LargeBinary)
)
# From `day` on, the model is judged against the days from `first_day` to `last_day`.
baselines = daily("baselines", *columns(Date, "first_day last_day"), *texts("in_place_of"), written_by=None)
label_delays = daily("label_delays", *columns(Integer, "delay_days"), written_by=None)
monitor_files = Table("monitor_files", metadata, key("model"), *texts("file"))
# What one Airflow task leaves for the next.
working_data = Table(
    "working_data",
    metadata,
    key("model"),
    key("run"),
    key("part"),
    Column("payload", LargeBinary),
    Column("written_at", DateTime),
)
