"""A night and a backfill, for one monitor."""

import logging
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import get_args

from whydrift.analyses.analysis import Day, Stage
from whydrift.base.cores import in_threads, serial_algebra
from whydrift.base.days import DayRange, yesterday
from whydrift.base.findings import Results
from whydrift.monitor import Monitor
from whydrift.monitor.fleet import BrokenFile, salvage
from whydrift.notifications.failures import cause_of, failure_of, notify_failure
from whydrift.notifications.news import notify
from whydrift.notifications.outbox import Part
from whydrift.pipeline import stages
from whydrift.pipeline.catalog import analyse, components_needed
from whydrift.pipeline.claims import NameClash, refuse_copy
from whydrift.pipeline.references import References
from whydrift.pipeline.revisiting import days_to_revisit, open_days
from whydrift.pipeline.runs import process
from whydrift.pipeline.tidying import drop_unused_samples
from whydrift.reference.fitted import Reference
from whydrift.retraining.requesting import request_retraining
from whydrift.verdict import Verdict
from whydrift.warehouse import Warehouse, open_warehouse
from whydrift.warehouse.failures import Failure
from whydrift.warehouse.history import read_verdicts

logger = logging.getLogger(__name__)


class Night:
    """The steps that judge one day. The command takes them one after another, and the DAG gives each a task.

    `replacing` is for a day that a person named, whose stored results then give way even to poorer ones.
    """

    def __init__(self, monitor: Monitor, warehouse: Warehouse, day: date, replacing: bool) -> None:
        self.day, self.replacing, self.references = day, replacing, References(monitor.on_night(day), warehouse)

    @property
    def reference(self) -> Reference:
        return self.references.reference_on(self.day)

    def pull(self) -> Day:
        references = self.references
        reference = references.refresh(references.settings_on(self.day), open_days(references, self.day).start)
        return stages.pull(reference, [self.day])[0]

    @serial_algebra
    def analyse(self, pulled: Day, *stages: Stage) -> Results:
        """The named stages, or all, side by side. Each fits what it needs on first use."""
        reference = self.reference

        def one(stage: Stage) -> Results:
            self.references.provide(reference, components_needed(reference, pulled, stage))
            return analyse(reference, pulled, stage)

        # The longest come last, and should start first.
        return Results.join(reversed(list(in_threads(one, reversed(stages or get_args(Stage))))))

    def publish(self, pulled: Day, results: Results, nightly: bool = True) -> list[date]:
        """Returns the earlier days that were judged again. A day of a backfill leaves other days alone."""
        revisited = days_to_revisit(self.references, self.day) if nightly else []
        process(self.references, revisited, night=self.day)
        stages.publish(self.references, self.reference, [(pulled, results)], self.replacing)
        if nightly:
            drop_unused_samples(self.references, self.day)
        return revisited


def night(
    monitor: Monitor, warehouse_url: str | None, asked: date | None, limited: bool = False, part: Part = "all"
) -> Verdict:
    """Every step of the night in this process, then any request and notification, or else news of its failure.

    It judges yesterday, unless another day is `asked` for. A `limited` night has the monitor's time limit, for which
    it leaves the caller's thread. `part` says which messages to deliver now.
    """
    day = asked or yesterday(monitor.timezone)

    def judge() -> tuple[Warehouse, list[date]]:
        refuse_copy(warehouse := open_warehouse(warehouse_url), monitor)
        steps = Night(monitor, warehouse, day, replacing=bool(asked))
        pulled = steps.pull()
        revisited = steps.publish(pulled, steps.analyse(pulled))
        request_retraining(monitor, warehouse, day)
        return warehouse, revisited

    try:
        warehouse, revisited = monitor.schedule.in_time(judge) if limited else judge()
        warn(notify(monitor, warehouse, revisited, part))
    except NameClash as clash:  # the model of that name has not failed
        broken_night(salvage(monitor.source.file or Path(), str(clash), [monitor.name]), warehouse_url, day)
        raise
    except Exception as error:
        warn(notify_failure(Failure(monitor.name, day, "run", cause_of(error)), monitor.notify, warehouse_url))
        raise
    with warehouse.reading() as connection:
        return read_verdicts(connection, monitor.name, DayRange(day, day))[0]


def broken_night(broken: BrokenFile, warehouse_url: str | None, day: date | None) -> None:
    """A path that was merely mistyped is no model's failure."""
    if broken.file.exists():
        warn(notify_failure(failure_of(broken, day or yesterday("UTC")), broken.notify, warehouse_url))


def run_backfill(
    monitor: Monitor, warehouse: Warehouse, days: DayRange, on_day: Callable[[date], None], fork: bool
) -> list[Verdict]:
    """The same results as a night for each day, with no request and no notification."""
    refuse_copy(warehouse, monitor)
    references = References(monitor, warehouse)
    for settings in dict.fromkeys(map(references.settings_on, days)):
        references.refresh(settings)
    process(references, days, on_day, fork, replacing=True)
    with warehouse.reading() as connection:
        return read_verdicts(connection, monitor.name, days)


def warn(problems: list[str]) -> None:
    for problem in problems:
        logger.warning("%s", problem)
