"""Which day a run is for, and how long it waits for it."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from whydrift.base.days import ONE_DAY, yesterday
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor


def day_of_run(timezone: str, asked: str | None, logical_date: datetime | None, run_after: datetime) -> date:
    """The `day` parameter, or else the day of the logical date if it is over, or else yesterday."""
    latest = yesterday(timezone, run_after)
    if not asked:
        return min(logical_date.astimezone(ZoneInfo(timezone)).date(), latest) if logical_date else latest
    if (day := date.fromisoformat(asked)) > latest:
        raise WhydriftError(f"{day} is not over yet in {timezone}. Set `day` to {latest} or earlier.")
    return day


def deadline(monitor: Monitor, day: date) -> datetime:
    """Counted from the day's scheduled run, so that a backfill or a rerun of an old day never waits."""
    due = datetime.combine(day + ONE_DAY, time(monitor.schedule.hour), ZoneInfo(monitor.timezone))
    return due + timedelta(hours=monitor.schedule.wait_hours)
