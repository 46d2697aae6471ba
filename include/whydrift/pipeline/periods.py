"""A month or a quarter, measured as one against the reference."""

import re
from calendar import monthrange
from datetime import date

from sqlalchemy import select

from whydrift.analyses.analysis import Day
from whydrift.base.days import DayRange, yesterday
from whydrift.base.findings import PAGES, Row
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.pipeline.catalog import analyse, components_needed
from whydrift.pipeline.references import References
from whydrift.pipeline.scanning import scan_log
from whydrift.pipeline.stages import about_day
from whydrift.scan import day_sample_size
from whydrift.warehouse import Warehouse
from whydrift.warehouse.reading import read_day
from whydrift.warehouse.tables import metadata
from whydrift.warehouse.tables.verdicts import verdicts
from whydrift.warehouse.writing import complete_rows


def days_of_period(text: str, timezone: str) -> DayRange:
    """Those that are over."""
    if not (parts := re.fullmatch(r"([12]\d{3})(?:-(0?[1-9]|1[0-2])|-?Q([1-4]))?", text.strip(), re.I)):
        raise WhydriftError(
            f"{text[:40]!r} is not a period. Write a month, a quarter or a year: 2024-03, 2024-Q1, 2024."
        )
    year, month, quarter = (int(part or 0) for part in parts.groups())
    first, last = (3 * quarter - 2, 3 * quarter) if quarter else (month or 1, month or 12)
    days = DayRange(date(year, first, 1), min(date(year, last, monthrange(year, last)[1]), yesterday(timezone)))
    if not days:
        raise WhydriftError(f"No day of {text} is over yet. Choose an earlier --period.")
    return days


def period_tables(monitor: Monitor, warehouse: Warehouse, days: DayRange) -> dict[str, list[Row]]:
    """The figures are of the merged tallies of all its rows, since the Gini of a month is not the mean of its days'."""
    references = References(monitor.on_night(yesterday(monitor.timezone)), warehouse)
    reference = references.reference_on(days.end)
    scan = scan_log(reference.task, reference.plan, day_sample_size(reference.plan.columns), days).get(None)
    if scan is None or not scan.row_count:
        raise WhydriftError(f"The source has no rows from {days}. Choose another --period.")
    period = Day(days.end, scan)
    references.provide(reference, components_needed(reference, period))
    tables = about_day(reference, period, analyse(reference, period)).tables | _gravest_night(monitor, warehouse, days)
    return {name: complete_rows(metadata.tables[name], rows) for name, rows in tables.items()}


def _gravest_night(monitor: Monitor, warehouse: Warehouse, days: DayRange) -> dict[str, list[Row]]:
    """A day's ordinary range says nothing of a month, so the verdict is the one that a night gave."""
    query = select(verdicts.c.day, verdicts.c.action).where(
        verdicts.c.model == monitor.name, verdicts.c.day.between(days.start, days.end)
    )
    with warehouse.reading() as connection:
        if not (nights := connection.execute(query.order_by(verdicts.c.day)).all()):
            summary = "No night of this period has been run, so it has figures and no verdict."
            return {"verdicts": [{"action": "no_data", "cause": "none", "summary": summary}]}
        gravest = max(nights, key=lambda night: (night.action in PAGES, night.action == "watch", night.action == "ok"))
        stored = read_day(connection, monitor.name, gravest.day, ("verdicts", "suspects", "suspect_segments"))
    tables = {
        name: [{k: v for k, v in row.items() if k not in ("model", "day")} for row in stored[name]] for name in stored
    }
    pages = sum(night.action in PAGES for night in nights)
    opening = f"{len(nights)} of its {len(days)} nights were run, and {pages} called for a person. On {gravest.day}:"
    return tables | {"verdicts": [row | {"summary": f"{opening} {row['summary']}"} for row in tables["verdicts"]]}
