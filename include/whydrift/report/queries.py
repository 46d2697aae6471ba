"""From the warehouse to what a page is drawn from."""

from datetime import UTC, date, datetime

from sqlalchemy import ColumnElement, Connection, Table, func, select

from whydrift.base.days import DayRange
from whydrift.base.findings import Row
from whydrift.report.history import History
from whydrift.report.model_status import Standing
from whydrift.report.performance import LINES, chosen_segments
from whydrift.warehouse.reading import read_day
from whydrift.warehouse.tables import metadata
from whydrift.warehouse.tables.operations import retrain_requests
from whydrift.warehouse.tables.results import feature_drift, loss_changes, performance
from whydrift.warehouse.tables.state import days, reference_versions
from whydrift.warehouse.tables.structure import components, feature_importance, reconstruction
from whydrift.warehouse.tables.verdicts import verdicts

HISTORY_DAYS = 365
DAILY_TABLES = [name for name, table in metadata.tables.items() if table.info.get("written_by")]


def read_standing(connection: Connection, model: str, day: date | None) -> Standing:
    """On the day, or else on the model's latest."""
    latest = connection.scalar(select(func.max(verdicts.c.day)).where(verdicts.c.model == model))
    if latest is None:
        return Standing(model, day, None)
    age, day = (0, day) if day else ((datetime.now(UTC).date() - latest).days, latest)
    recent = {
        row["day"]: row
        for row in _up_to(connection, model, day, verdicts, "action cause summary since incident_day incident_state")
    }
    suspects = read_day(connection, model, day, ["suspects"])["suspects"]
    return Standing(model, day, recent.get(day), suspects, recent, latest, age)


def read_history(connection: Connection, model: str, day: date | None) -> History:
    standing = read_standing(connection, model, day)
    if not (last := standing.day) or not standing.recent:
        return History(standing, {})

    def past(table: Table, names: str, *conditions: ColumnElement[bool]) -> list[Row]:
        return _up_to(connection, model, last, table, names, *conditions)

    today = read_day(connection, model, last, DAILY_TABLES)
    over_time = {
        "days": past(days, "task reference_version row_count"),
        "feature_drift": past(feature_drift, "feature psi band"),
        "loss_changes": past(loss_changes, "metric mix rate"),
        "versions": past(performance, "model_version", performance.c.model_version.is_not(None)),
        "components": past(components, "method component cosine"),
        "reconstruction": past(reconstruction, "method error"),
        "retrain_requests": past(retrain_requests, "incident_day state"),
        "feature_importance": past(
            feature_importance, "feature rank share reference_rank basis change counterpart reason"
        ),
    }
    shown = performance.c.segment.in_(["all", *chosen_segments(History(standing, today))])
    over_time["performance"] = past(performance, " ".join(["segment metric", *LINES]), shown)
    reference = select(*reference_versions.c["first_day", "last_day"]).where(
        reference_versions.c.model == model,
        reference_versions.c.version.in_([row["reference_version"] for row in today["days"]]),
    )
    today["reference_versions"] = [row._asdict() for row in connection.execute(reference)]
    return History(standing, today, over_time)


def _up_to(
    connection: Connection, model: str, day: date, table: Table, names: str, *conditions: ColumnElement[bool]
) -> list[Row]:
    columns = ["day", *names.split()]
    first = DayRange.ending(day, min(HISTORY_DAYS, day.toordinal())).start
    query = select(*table.c[*columns]).where(table.c.model == model, table.c.day.between(first, day), *conditions)
    rows = connection.execute(query.distinct().order_by(table.c.day))
    return [dict(zip(columns, row, strict=True)) for row in rows]
