"""An acknowledged incident pages again when its time is up, or when it is much worse than whoever knew of it saw."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from sqlalchemy import ColumnElement, Connection, Row, Table, select

from whydrift.base.phrases import figure
from whydrift.notifications.digest import column_of
from whydrift.verdict import Incident
from whydrift.warehouse.acknowledgements import end, in_force, latest_day
from whydrift.warehouse.tables.results import feature_drift, loss_changes
from whydrift.warehouse.tables.verdicts import verdicts

MUCH_WORSE = 2  # times the worst that it had been
# Twice a trifle is a trifle, and noise can double one. So it must also grow by a major drift, or by this much loss.
LEAST_PSI, LEAST_SHARE_OF_LOSS, LEAST_SPREADS = 0.25, 0.1, 3


def end_acknowledgements(connection: Connection, model: str, incidents: Mapping[date, Incident]) -> dict[date, str]:
    """By incident, why its acknowledgement has ended tonight."""
    ended = {}
    for opened, given in in_force(connection, model).items():
        if (incident := incidents.get(opened)) and incident.state != "resolved":
            day = latest_day(connection, model) or given.as_of
            expired = f"It was acknowledged until {given.until}." if given.until and day > given.until else None
            if reason := _worsening(connection, incident, given.as_of) or expired:
                end(connection, given, day, reason)
                ended[opened] = reason
    return ended


def _worsening(connection: Connection, incident: Incident, as_of: date) -> str | None:
    for name, sizes in _measures(connection, incident):
        if known := [size for day, size, _ in sizes if day <= as_of]:
            worst = max(*known, 0)
            for day, size, least in sizes:
                if size > max(MUCH_WORSE * worst, worst + least):
                    change = f"{name} is {figure(size)} on {day}, and was at most {figure(worst)}"
                    return f"It is much worse than when it was acknowledged: {change}."
    return None


def _measures(connection: Connection, incident: Incident) -> Iterator[tuple[str, list[tuple[date, float, float]]]]:
    """For each day, the size of this problem and the least growth that counts. Another problem pages by itself."""

    def rows(table: Table, *conditions: ColumnElement[bool]) -> Sequence[Row]:
        query = select(table).where(table.c.model == incident.model, table.c.day >= incident.day, *conditions)
        return connection.execute(query.order_by(table.c.day)).all()

    column = column_of(connection, incident)
    if column and incident.cause in ("data", "model", "population"):
        drifts = rows(feature_drift, feature_drift.c.feature == column, feature_drift.c.psi.is_not(None))
        yield f"the PSI of {column}", [(row.day, row.psi, LEAST_PSI) for row in drifts]
    if not (column and incident.cause == "data"):
        led = [row.day for row in rows(verdicts, verdicts.c.incident_day == incident.day)]
        losses = rows(loss_changes, loss_changes.c.day.in_(led), loss_changes.c.change.is_not(None))
        yield "the rise in loss", [(row.day, row.change, _least_rise(row)) for row in losses]


def _least_rise(loss: Row) -> float:
    return max(LEAST_SHARE_OF_LOSS * abs(loss.reference_loss or 0), LEAST_SPREADS * (loss.usual_spread or 0))
