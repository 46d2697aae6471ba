"""Rows that were loaded more than once."""

from statistics import median

from whydrift.base.findings import Finding, Suspect
from whydrift.base.phrases import percent
from whydrift.feed.intake import FeedBaseline, Intake

MANY_REPEATED, NEARLY_ALL = 0.1, 0.95  # of the distinct rows
FEWEST_REPEATED = 10
LEARNING_DAYS = 3  # of the log, where the reference cannot tell what is usual


class Duplicates:
    """Give it the days in order."""

    def __init__(self, baseline: FeedBaseline, id: str | None) -> None:
        self.id, self.usual = id, baseline.repeated_share
        self.first_days: list[float] = []

    def check(self, intake: Intake) -> list[Finding]:
        if (share := intake.repeated_share) is None:
            return []
        if self.usual is None:
            self.first_days.append(share)
            self.usual = median(self.first_days) if len(self.first_days) == LEARNING_DAYS else None
            return []
        # Where rows repeat as a rule, their share swings with the traffic. Only a second load repeats them all.
        bar = min(MANY_REPEATED + 5 * self.usual, NEARLY_ALL) if self.id else NEARLY_ALL
        if share < bar or self.usual > NEARLY_ALL / 2 or share * intake.rows < 2 * FEWEST_REPEATED:
            return []
        what = f"the values of {self.id}" if self.id else "the distinct rows"
        evidence = f"{percent(share)} of {what} have duplicates, usually {percent(self.usual)}"
        suspects = (Suspect(self.id, evidence),) if self.id else ()
        return [Finding("duplicates", "data", "now", f"{evidence}. The day may have been loaded twice.", suspects)]
