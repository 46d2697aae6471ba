"""A night and a backfill, for one monitor."""

from collections.abc import Callable
from datetime import date

from whydrift.days import DayRange
from whydrift.monitor import Monitor
from whydrift.pipeline.references import References
from whydrift.pipeline.stages import process, relabelled_days
from whydrift.verdict import Verdict
from whydrift.warehouse import Warehouse
from whydrift.warehouse.history import read_verdicts


def run_night(monitor: Monitor, warehouse: Warehouse, day: date) -> Verdict:
    """The day, and the earlier days whose labels changed."""
    references = References(monitor, warehouse)
    process(references, relabelled_days(references, day))
    process(references, [day])
    with warehouse.reading() as connection:
        return read_verdicts(connection, monitor.name, DayRange(day, day))[0]


def run_backfill(
    monitor: Monitor, warehouse: Warehouse, days: DayRange, on_day: Callable[[date], None] = lambda day: None
) -> list[Verdict]:
    """The same results as a night for each day, with no request and no notification."""
    process(References(monitor, warehouse), days, on_day)
    with warehouse.reading() as connection:
        return read_verdicts(connection, monitor.name, days)
