"""Add columns and tables."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for distance in ("jensen_shannon", "wasserstein", "kolmogorov_smirnov"):
        op.add_column("feature_drift", sa.Column(distance, sa.Double(), nullable=True))
    op.create_table(
        "target_drift",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("psi", sa.Double(), nullable=True),
        sa.Column("band", sa.Text(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("jensen_shannon", sa.Double(), nullable=True),
        sa.Column("wasserstein", sa.Double(), nullable=True),
        sa.Column("kolmogorov_smirnov", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("model", "day", name=op.f("pk_target_drift")),
    )
    op.create_table(
        "target_bins",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("lower", sa.Double(), nullable=True),
        sa.Column("upper", sa.Double(), nullable=True),
        sa.Column("reference_count", sa.BigInteger(), nullable=True),
        sa.Column("row_count", sa.BigInteger(), nullable=True),
        sa.Column("psi_part", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("model", "day", "position", name=op.f("pk_target_bins")),
    )
    op.add_column("notifications", sa.Column("incident_day", sa.Date(), nullable=True))
    op.add_column("notifications", sa.Column("feature", sa.Text(), nullable=True))
    # A model had one incident at a time, so a message was about the latest.
    op.execute(
        "UPDATE notifications SET incident_day = (SELECT max(day) FROM incidents "
        "WHERE incidents.model = notifications.model AND incidents.day <= notifications.day) WHERE kind <> 'failed'"
    )
    op.create_table(
        "acknowledgements",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("incident_day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("given_by", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("until", sa.Date(), nullable=True),
        sa.Column("as_of", sa.Date(), nullable=True),
        sa.Column("given_at", sa.DateTime(), nullable=True),
        sa.Column("ended_day", sa.Date(), nullable=True),
        sa.Column("ended_because", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("model", "incident_day", "number", name=op.f("pk_acknowledgements")),
    )
    op.create_table(
        "failures",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("failed_at", sa.DateTime(), nullable=True),
        sa.Column("cleared_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("model", "day", name=op.f("pk_failures")),
    )
    op.add_column("days", sa.Column("intake", sa.Text(), nullable=True))
    op.add_column("days", sa.Column("provenance", sa.Text(), nullable=True))
    op.add_column("reference_versions", sa.Column("labelled_count", sa.BigInteger(), nullable=True))
    op.add_column("reference_versions", sa.Column("successor", sa.Text(), nullable=True))
    op.add_column("baselines", sa.Column("in_place_of", sa.Text(), nullable=True))
    op.create_table(
        "label_delays",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("delay_days", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("model", "day", name=op.f("pk_label_delays")),
    )
    op.create_table(
        "monitor_files",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("model", name=op.f("pk_monitor_files")),
    )
    op.add_column("days", sa.Column("metric", sa.Text(), nullable=True))
    op.create_table(
        "confusion",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("actual", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("predicted", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("row_count", sa.BigInteger(), nullable=True),
        sa.Column("share", sa.Double(), nullable=True),
        sa.Column("reference_share", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("model", "day", "actual", "predicted", name=op.f("pk_confusion")),
    )
    op.create_table(
        "class_performance",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("class_name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("metric", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("lower", sa.Double(), nullable=True),
        sa.Column("upper", sa.Double(), nullable=True),
        sa.Column("reference_value", sa.Double(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("model", "day", "class_name", "metric", name=op.f("pk_class_performance")),
    )
    op.add_column("verdicts", sa.Column("retrain_gain", sa.Double(), nullable=True))
    op.add_column("findings", sa.Column("incident_day", sa.Date(), nullable=True))
    op.create_table(
        "verdict_states",
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("state", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("model", "day", name=op.f("pk_verdict_states")),
    )
