"""The Python functions that take a monitor file."""

from datetime import date
from pathlib import Path

from whydrift.days import DayRange, yesterday
from whydrift.monitor import load_monitor
from whydrift.pipeline.night import run_backfill, run_night
from whydrift.verdict import Verdict
from whydrift.warehouse import open_warehouse


def run(monitor: str | Path, day: date | str | None = None, *, warehouse: str | None = None) -> Verdict:
    loaded = load_monitor(monitor)
    return run_night(loaded, open_warehouse(warehouse), date.fromisoformat(str(day or yesterday(loaded.timezone))))


def backfill(monitor: str | Path, start: date | str, end: date | str, *, warehouse: str | None = None) -> list[Verdict]:
    days = DayRange(date.fromisoformat(str(start)), date.fromisoformat(str(end)))
    return run_backfill(load_monitor(monitor), open_warehouse(warehouse), days)
