"""A night and a backfill, for one monitor."""

import logging
from collections.abc import Callable
from datetime import date

from whydrift.base.days import DayRange
from whydrift.monitor import Monitor
from whydrift.notifications.news import cause_of, notify, notify_failure
from whydrift.pipeline.references import References
from whydrift.pipeline.runs import process
from whydrift.pipeline.stages import relabelled_days
from whydrift.pipeline.tidying import drop_unused_samples
from whydrift.retraining.requesting import request_retraining
from whydrift.verdict import Verdict
from whydrift.warehouse import Warehouse, open_warehouse
from whydrift.warehouse.history import read_verdicts

logger = logging.getLogger(__name__)


def night(monitor: Monitor, warehouse_url: str | None, day: date) -> Verdict:
    """`run_night`, which tells the monitor's recipients if it fails."""
    try:
        return run_night(monitor, open_warehouse(warehouse_url), day)
    except Exception as error:
        _warn(monitor, notify_failure(monitor.name, monitor.notify, warehouse_url, day, cause_of(error)))
        raise


def run_night(monitor: Monitor, warehouse: Warehouse, day: date) -> Verdict:
    """The day and the earlier days whose labels changed, then any request and notification."""
    references = References(monitor, warehouse)
    revisited = revisit(references, day)
    process(references, [day])
    drop_unused_samples(references, day)
    request_retraining(monitor, warehouse, day)
    _warn(monitor, notify(monitor, warehouse, revisited))
    with warehouse.reading() as connection:
        return read_verdicts(connection, monitor.name, DayRange(day, day))[0]


def revisit(references: References, before: date) -> list[date]:
    process(references, days := relabelled_days(references, before))
    return days


def run_backfill(
    monitor: Monitor, warehouse: Warehouse, days: DayRange, on_day: Callable[[date], None], fork: bool
) -> list[Verdict]:
    """The same results as a night for each day, with no request and no notification."""
    process(References(monitor, warehouse), days, on_day, fork)
    with warehouse.reading() as connection:
        return read_verdicts(connection, monitor.name, days)


def _warn(monitor: Monitor, problems: list[str]) -> None:
    for problem in problems:
        logger.warning("%s: %s", monitor.name, problem)
