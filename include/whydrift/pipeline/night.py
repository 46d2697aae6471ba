"""A night and a backfill, for one monitor."""

import logging
from collections.abc import Callable
from datetime import date

from whydrift.analyses.analysis import Day, Stage
from whydrift.base.days import DayRange
from whydrift.base.findings import Results
from whydrift.monitor import Monitor
from whydrift.notifications.news import cause_of, notify, notify_failure
from whydrift.pipeline import stages
from whydrift.pipeline.catalog import analyse, components_needed
from whydrift.pipeline.references import References
from whydrift.pipeline.runs import process
from whydrift.pipeline.tidying import drop_unused_samples
from whydrift.reference.fitted import Reference
from whydrift.retraining.requesting import request_retraining
from whydrift.verdict import Verdict
from whydrift.warehouse import Warehouse, open_warehouse
from whydrift.warehouse.history import read_verdicts

logger = logging.getLogger(__name__)


class Night:
    """The steps that judge one day. The command takes them one after another, and the DAG gives each a task."""

    def __init__(self, monitor: Monitor, warehouse: Warehouse, day: date) -> None:
        self.day, self.references = day, References(monitor, warehouse)

    @property
    def reference(self) -> Reference:
        return self.references.reference_on(self.day)

    def pull(self) -> Day:
        return stages.pull(self.reference, [self.day])[0]

    def analyse(self, pulled: Day, *only: Stage) -> Results:
        self.references.provide(self.reference, components_needed(self.reference, pulled, *only))
        return analyse(self.reference, pulled, *only)

    def publish(self, pulled: Day, results: Results, nightly: bool = True) -> list[date]:
        """Returns the earlier days that were judged again. A day of a backfill leaves other days alone."""
        process(self.references, revisited := stages.relabelled_days(self.references, self.day) if nightly else [])
        stages.publish(self.references.warehouse, self.reference, [(pulled, results)])
        if nightly:
            drop_unused_samples(self.references, self.day)
        return revisited


def night(monitor: Monitor, warehouse_url: str | None, day: date) -> Verdict:
    """`run_night`, which tells the monitor's recipients if it fails."""
    try:
        return run_night(monitor, open_warehouse(warehouse_url), day)
    except Exception as error:
        _warn(monitor, notify_failure(monitor.name, monitor.notify, warehouse_url, day, cause_of(error)))
        raise


def run_night(monitor: Monitor, warehouse: Warehouse, day: date) -> Verdict:
    """Every step of the night in this process, then any request and notification."""
    steps = Night(monitor, warehouse, day)
    pulled = steps.pull()
    revisited = steps.publish(pulled, steps.analyse(pulled))
    request_retraining(monitor, warehouse, day)
    _warn(monitor, notify(monitor, warehouse, revisited))
    with warehouse.reading() as connection:
        return read_verdicts(connection, monitor.name, DayRange(day, day))[0]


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
