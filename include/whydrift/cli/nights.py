"""The commands that fill the warehouse."""

import gc
from datetime import date
from typing import TYPE_CHECKING, Annotated

from whydrift.base.starting import quick_imports
from whydrift.cli.failures import Failures
from whydrift.cli.options import Json, MonitorFile, MonitorPaths, day_option
from whydrift.cli.terminal import out, print_json, progress
from whydrift.report.text.verdicts import headline, timeline

if TYPE_CHECKING:
    from whydrift.monitor import Monitor
    from whydrift.verdict import Verdict


def run(
    monitors: MonitorPaths,
    day: Annotated[date | None, day_option("The day to judge. Default: yesterday, in the monitor's time zone.")] = None,
    json: Json = False,
) -> None:
    """Judge one day. Fits the reference on first use, and may notify and request retraining."""
    with quick_imports():
        from whydrift.cli.workers import started
        from whydrift.notifications.outbox import Part, deliver
        from whydrift.pipeline.night import broken_night, night, warn
        from whydrift.warehouse import open_warehouse

    failures, verdicts, recipients = Failures(), [], {}
    sound, broken = failures.load(monitors)
    for each in broken:
        broken_night(each, None, day)
    first: Part = "own" if len(sound) > 1 else "all"

    def one_night(monitor: "Monitor") -> "Verdict":
        if len(sound) > 1:
            gc.collect()  # the last monitor's samples, which the collector would seldom come to
        return night(monitor, None, day, limited=True, part=first)

    with started(one_night, list(sound.values())) as judge:
        for file, monitor in sound.items():
            with failures.reported(file):
                with progress(monitor.name):
                    verdicts.append(judge(monitor))
                recipients[monitor.name] = monitor.notify
                if not json:
                    out.print(headline(verdicts[-1]), soft_wrap=True)
    if first == "own" and recipients:
        with failures.reported():
            warn(deliver(open_warehouse(), recipients, "shared"))
    if json:
        print_json(verdicts)
    failures.exit()


def backfill(
    monitors: MonitorPaths,
    start: Annotated[date, day_option("The first day.")],
    end: Annotated[date, day_option("The last day, inclusive.")],
    json: Json = False,
) -> None:
    """Judge a range of days, with the same results as nightly runs. Never notifies or requests retraining."""
    with quick_imports():
        from whydrift.api import nights

    days = nights.day_range(start, end)

    def fill(monitor: "Monitor") -> list["Verdict"]:
        with progress(monitor.name, len(days)) as advance:
            verdicts = nights.backfill(monitor, start, end, on_day=advance, fork=True)
        if not json:
            out.print(timeline(verdicts), "")
        return verdicts

    failures = Failures()
    filled = failures.each_monitor(monitors, fill)
    if json:
        print_json([verdict for verdicts in filled for verdict in verdicts])
    failures.exit()


def rebaseline(
    monitor: MonitorFile,
    day: Annotated[date, day_option("The first day that the new reference judges.")],
    start: Annotated[date | None, day_option("The new reference's first day. Default: chosen for you.")] = None,
    end: Annotated[date | None, day_option("The new reference's last day.")] = None,
    json: Json = False,
) -> None:
    """Start a new reference, such as after retraining. Earlier days keep the one that judged them."""
    from whydrift.api import retraining

    with progress("Fitting the reference"):
        new = retraining.rebaseline(monitor, day, start=start, end=end)
    if json:
        print_json(new)
    else:
        out.print(
            f"{new.model}: from {new.day} on, the reference is {new.first_day} to {new.last_day} "
            f"({new.row_count:,} rows, version {new.version}). Days judged again: {new.rejudged}.",
            soft_wrap=True,
        )
