"""Labels that are overdue, or have stopped joining."""

from collections import deque
from collections.abc import Mapping
from datetime import date, timedelta

from whydrift.base.findings import Finding, Suspect
from whydrift.feed.intake import WEEKS, FeedBaseline, Intake
from whydrift.monitor import Monitor

FEWEST_DELAYS = 7  # that nights have seen, before they are trusted over `wait_days`
GRACE_DAYS = 7  # beyond twice the usual delay, so that a labelling team can take a week off
FEWEST_EXPECTED = 20  # overdue labels, so that sparse ones are not missed by chance


def has_labels(intake: Intake) -> bool:
    """At least half as many as usual."""
    usual = intake.baseline.labelled_share if intake.baseline else 0
    return intake.labelled > 0 and intake.labelled >= usual * intake.rows / 2


class Labels:
    """Give it the days in order. Labels count from the night that found them, so their return erases no incident."""

    def __init__(self, baseline: FeedBaseline, monitor: Monitor, delays: Mapping[date, int]) -> None:
        self.monitor, self.delays, self.usual_share = monitor, delays, baseline.labelled_share or 1
        self.waiting: dict[date, Intake] = {}  # the days after the latest that has its labels
        self.seen: deque[int] = deque(maxlen=7 * WEEKS)

    def check(self, day: date, intake: Intake) -> list[Finding]:
        monitor = self.monitor
        if not monitor.target or monitor.labels.absent_means is not None:
            return []
        if intake.rows:
            self.waiting[day] = intake
        self._take_delivered(day)
        usual = sorted(self.seen)[len(self.seen) * 9 // 10] if len(self.seen) >= FEWEST_DELAYS else None
        wait = monitor.labels.wait_days
        patience = wait if usual is None else min(wait, 2 * usual + GRACE_DAYS)
        overdue = {each: counts for each, counts in self.waiting.items() if (day - each).days > patience}
        if sum(counts.rows for counts in overdue.values()) * self.usual_share < FEWEST_EXPECTED:
            return []
        evidence = f"{monitor.target} has few labels or none for the days since {min(overdue)}"
        due = f"`labels.wait_days` is {wait}" if patience == wait else f"they usually come within {usual} days"
        advice = "Check the job that delivers them"
        if monitor.labels.source:
            advice += f", and that they still join: {monitor.id} must be spelt alike in the log and the labels"
        if patience == wait:
            advice += ". If they take longer, raise `labels.wait_days`"
        summary = f"Labels are overdue: {evidence}, and {due}. {advice}."
        return [Finding("overdue_labels", "data", "now", summary, (Suspect(monitor.target, evidence),))]

    def _take_delivered(self, day: date) -> None:
        came = [each for each, counts in self.waiting.items() if has_labels(counts)]
        if came := [each for each in came if each + timedelta(self.delays.get(each, 0)) <= day]:
            self.seen.extend(self.delays[each] for each in came if each in self.delays)
            self.waiting = {each: counts for each, counts in self.waiting.items() if each > came[-1]}
