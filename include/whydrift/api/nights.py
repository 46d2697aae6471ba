"""The Python functions that take a monitor file."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path

from pydantic import TypeAdapter

from whydrift.base.days import DayRange
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, limits, load_monitor
from whydrift.monitor.fleet import load_monitors
from whydrift.monitor.section import IsoDate
from whydrift.pipeline.night import broken_night, night, run_backfill
from whydrift.verdict import Verdict
from whydrift.warehouse import open_warehouse


def run(monitor: str | Path | Monitor, day: date | str | None = None, *, warehouse: str | None = None) -> Verdict:
    """Judge one day, by default yesterday, and store the results. May notify and request retraining.

    `warehouse` is a SQLAlchemy URL. It defaults to WHYDRIFT_WAREHOUSE, and then to a local SQLite file.
    """
    asked = as_day(day) if day else None
    if not isinstance(monitor, Monitor):
        sound, broken = load_monitors([file := Path(monitor)])
        if broken:
            broken_night(broken[0], warehouse, asked)
            raise WhydriftError(broken[0].problem)
        monitor = sound[file]
    return night(monitor, warehouse, asked)


def backfill(
    monitor: str | Path | Monitor,
    start: date | str,
    end: date | str,
    *,
    warehouse: str | None = None,
    on_day: Callable[[date], None] = lambda day: None,
    fork: bool = False,
) -> list[Verdict]:
    """Judge the days from `start` to `end`, inclusive. Never notifies or requests retraining.

    With `fork`, days are analysed in forked processes on Linux, which is faster. It is off by default, since a fork is
    unsafe in a program whose other threads are at work.
    """
    days = day_range(start, end)
    return run_backfill(_loaded(monitor), open_warehouse(warehouse), days, on_day, fork)


def as_day(value: date | str) -> date:
    """By the rule for a day in a monitor file."""
    try:
        return TypeAdapter(IsoDate).validate_python(value.date() if isinstance(value, datetime) else value)
    except ValueError:
        raise WhydriftError(f"{value} is not a day. Write it as YYYY-MM-DD, such as 2024-01-31.") from None


def day_range(start: date | str, end: date | str) -> DayRange:
    days = DayRange(as_day(start), as_day(end))
    if not days:
        raise WhydriftError(f"The start, {days.start}, is after the end, {days.end}. Swap them.")
    if len(days) > limits.DAYS:
        raise WhydriftError(f"{days} is over the limit of {limits.DAYS:,} days. Give a shorter range.")
    return days


def _loaded(monitor: str | Path | Monitor) -> Monitor:
    return monitor if isinstance(monitor, Monitor) else load_monitor(monitor)
