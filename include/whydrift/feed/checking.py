"""Each day's intake against those of the days before it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from whydrift.base.findings import Finding
from whydrift.feed.duplicates import Duplicates
from whydrift.feed.intake import FeedBaseline, Intake
from whydrift.feed.labels import Labels
from whydrift.feed.volume import Volume
from whydrift.monitor import Monitor


@dataclass(frozen=True)
class FeedCheck:
    findings: tuple[Finding, ...] = ()
    rows_due: bool = False


def check_feed(
    monitor: Monitor, intakes: Mapping[date, Intake], delays: Mapping[date, int], first: date
) -> dict[date, FeedCheck]:
    """For the days from `first` on. `delays` holds how many days late a day's labels came, where a night saw it."""
    checks = {day: FeedCheck() for day in sorted(intakes) if day >= first}
    for baseline in {intakes[day].baseline for day in checks}:
        if baseline:
            own = [day for day in checks if intakes[day].baseline == baseline]
            followed = _follow(monitor, baseline, {d: intakes[d] for d in sorted(intakes) if d <= own[-1]}, delays)
            checks |= {day: followed[day] for day in own}
    return checks


def _follow(
    monitor: Monitor, baseline: FeedBaseline, intakes: Mapping[date, Intake], delays: Mapping[date, int]
) -> dict[date, FeedCheck]:
    volume, duplicates = Volume(baseline, monitor.timestamp), Duplicates(baseline, monitor.id)
    labels, checks = Labels(baseline, monitor, delays), {}
    # The days up to the reference's end are either in it, or were left behind by it.
    known_until = baseline.last_day if baseline.is_of_log and baseline.last_day else date.min
    for day, intake in intakes.items():
        due, findings = volume.is_due(day), duplicates.check(intake)
        if day > known_until and not findings:
            findings = volume.check(day, intake)
        checks[day] = FeedCheck((*findings, *labels.check(day, intake)), due)
    return checks
