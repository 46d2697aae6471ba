"""Start a new reference from a given day."""

from dataclasses import dataclass
from datetime import date
from itertools import groupby

from sqlalchemy import Connection, select

from whydrift.base.days import ONE_DAY, DayRange, yesterday
from whydrift.base.rows import fingerprint
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.monitor.schema import ReferenceSettings
from whydrift.pipeline.claims import refuse_copy
from whydrift.pipeline.references import References
from whydrift.pipeline.runs import process
from whydrift.pipeline.scanning import label_fingerprints
from whydrift.retraining.requesting import broken_days
from whydrift.retraining.requests import read_requests, supersede
from whydrift.tasks import task_of
from whydrift.warehouse import Warehouse
from whydrift.warehouse.history import read_verdicts
from whydrift.warehouse.tables.results import performance
from whydrift.warehouse.tables.state import baselines, days

SHORTEST_CHOSEN, LONGEST_CHOSEN = 7, 28  # of a reference that is chosen for the user: every weekday must be in it


@dataclass(frozen=True)
class Rebaseline:
    """From `day` on, the model is judged against the days from `first_day` to `last_day`."""

    model: str
    day: date
    first_day: date
    last_day: date
    version: str
    row_count: int
    rejudged: int  # published days from `day` on


def start_reference(monitor: Monitor, warehouse: Warehouse, day: date, chosen: DayRange | None) -> Rebaseline:
    """Fits the reference first, so that nothing changes unless it can be fitted."""
    refuse_copy(warehouse, monitor)
    model, chosen = monitor.name, chosen or _choose_days(monitor, warehouse, day)
    _check(monitor, warehouse, chosen)
    references = References(monitor, warehouse)
    reference = references.refresh(ReferenceSettings(start=chosen.start, end=chosen.end))
    with warehouse.writing(model) as connection:
        connection.execute(baselines.delete().where(baselines.c.model == model, baselines.c.day == day))
        row = {"first_day": chosen.start, "last_day": chosen.end, "in_place_of": references.written_reference}
        connection.execute(baselines.insert().values(model=model, day=day, **row))
        supersede(connection, model, day, f"A new reference started on {day}.")
        published = list(_labelled_shares(connection, model, DayRange(day, date.max)))
    process(References(monitor, warehouse), published)
    return Rebaseline(model, day, chosen.start, chosen.end, reference.version, reference.scan.row_count, len(published))


def _check(monitor: Monitor, warehouse: Warehouse, chosen: DayRange) -> None:
    if chosen.end > (latest := yesterday(monitor.timezone)):
        raise WhydriftError(f"The new reference ends on {chosen.end}, which is not over yet. End it by {latest}.")
    if not (logged := _logged_days(monitor, chosen)):
        raise WhydriftError(f"The source has no rows for {chosen}. Give --start and --end of days that it holds.")
    if _expects_labels(monitor, warehouse) and not any(logged.values()):
        raise WhydriftError(f"No row of {chosen} has a label yet. Wait for them, or give an earlier --start and --end.")


def _choose_days(monitor: Monitor, warehouse: Warehouse, day: date) -> DayRange:
    """The latest sound stretch of the four weeks from the day, or of those before it if the log ends there."""
    latest = yesterday(monitor.timezone)
    span = DayRange(day, min(day + (LONGEST_CHOSEN - 1) * ONE_DAY, latest))
    if looks_back := not (logged := _logged_days(monitor, span) if span else {}):
        span = DayRange.ending(min(day - ONE_DAY, latest), LONGEST_CHOSEN)
        logged = _logged_days(monitor, span)
    with warehouse.reading() as connection:
        changes = [span.start, *_new_versions(connection, monitor.name, span)]
        changes += _changes(connection, monitor.name, span) if looks_back else []
        unsound = {*broken_days(connection, monitor.name, span), *(each for each in span if each < max(changes))}
        shares = _labelled_shares(connection, monitor.name, span)
    if _expects_labels(monitor, warehouse):
        unsound |= {each for each, labelled in logged.items() if not labelled}
        unsound |= {each for each, share in shares.items() if share < max(shares.values()) / 2}
    runs = [list(run) for is_unsound, run in groupby(logged, unsound.__contains__) if not is_unsound]
    if not (stretches := [each for run in runs if len(each := DayRange(run[0], run[-1])) >= SHORTEST_CHOSEN]):
        raise WhydriftError(
            f"A new reference needs {SHORTEST_CHOSEN} days in a row of the model as it is now, with sound data and any "
            f"labels in, and {span} does not have them. Try again later, or name its days with --start and --end."
        )
    return stretches[-1]


def _changes(connection: Connection, model: str, within: DayRange) -> list[date]:
    """The days on which an incident's trouble began, and the first on which each retrained model can have served."""
    troubles = [each.since for each in read_verdicts(connection, model, within) if each.incident_day and each.since]
    retrained = [each for each in read_requests(connection, model) if each.state in ("running", "promoted")]
    return troubles + [each.day + ONE_DAY for each in retrained if each.day <= within.end]


def _logged_days(monitor: Monitor, within: DayRange) -> dict[date, bool]:
    """The days that have rows, and whether any of them has a label."""
    digests = label_fingerprints(monitor, task_of(monitor).target_column, within)
    return {day: digest != fingerprint(0) for day, digest in digests.items()}


def _labelled_shares(connection: Connection, model: str, within: DayRange) -> dict[date, float]:
    query = select(days.c.day, days.c.labelled_share).where(
        days.c.model == model, days.c.day.between(within.start, within.end)
    )
    return {day: share or 0 for day, share in connection.execute(query)}


def _expects_labels(monitor: Monitor, warehouse: Warehouse) -> bool:
    labelled = select(days.c.day).where(days.c.model == monitor.name, days.c.labelled_count > 0).limit(1)
    with warehouse.reading() as connection:
        return bool(monitor.target and connection.scalar(labelled))


def _new_versions(connection: Connection, model: str, within: DayRange) -> list[date]:
    """The day after each one on which a version served that has since been retired."""
    column = performance.c
    query = select(column.day, column.model_version).distinct()
    query = query.where(column.model == model, column.day.between(within.start, within.end))
    served = connection.execute(query.where(column.model_version.is_not(None), column.scored_count > 0)).all()
    last = max((day for day, _ in served), default=None)
    serving = {version for day, version in served if day == last}
    return [day + ONE_DAY for day, version in served if version not in serving]
