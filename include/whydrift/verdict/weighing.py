"""What each finding calls for, given how long it has lasted."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from whydrift.base.findings import PAGES, Action, Cause, Finding
from whydrift.monitor import Monitor
from whydrift.verdict.records import Evidence

# In order of precedence. Broken data comes first, which is how it blocks retraining.
ACTING: dict[Cause, Action] = {
    "data": "fix_data",
    "concept": "retrain",
    "unexplained": "investigate",
    "population": "retrain",
    "none": "watch",
}
# The days for which a `lasting` finding must last. Retraining costs more than a look, and populations come and go.
USUAL_PATIENCE, PATIENCE = 3, {"unexplained": 2, "harder_cases": 7, "shift": 7}
LULL_DAYS = 2  # that do not restart the count while an incident is open


@dataclass(frozen=True)
class Weighed:
    finding: Finding
    action: Action
    since: date
    muted: bool

    @property
    def precedence(self) -> tuple[bool, bool, bool, bool, int]:
        """Lower comes first. What explains the loss goes before what is seen in the inputs alone."""
        finding = self.finding
        is_aside = not finding.from_labels and self.action != "fix_data"
        return (
            self.muted,
            self.action not in PAGES,
            finding.urgency == "never",
            is_aside,
            list(ACTING).index(finding.cause),
        )


def is_muted(monitor: Monitor, day: date, finding: Finding) -> bool:
    return any(mute.covers(day) and mute.feature in (None, finding.subject) for mute in monitor.mute)


def weigh(monitor: Monitor, day: date, finding: Finding, recent: Mapping[date, Evidence], in_incident: bool) -> Weighed:
    since, lasted, same, lull = day, 1, 1, 0
    for earlier in sorted((each for each in recent if each < day), reverse=True):
        if finding.from_labels and not recent[earlier].labelled:
            continue
        others = [
            other for other in recent[earlier].findings if (other.urgency == "never") == (finding.urgency == "never")
        ]
        if any(_is_same(finding, other) for other in others):
            since, lasted, same, lull = earlier, lasted + 1, same + 1, 0
        elif finding.from_labels and any(other.from_labels and other.cause == "unexplained" for other in others):
            since, lasted, lull = earlier, lasted + 1, 0  # the same trouble, on a day when it could not be placed
        elif (lull := lull + 1) > (LULL_DAYS if in_incident else 0):
            break
    # Pooled days overlap, so one bad day is seen on several.
    needed = PATIENCE.get(finding.kind, USUAL_PATIENCE) + (recent[day].pooled_days - 1 if day in recent else 0)
    acts = finding.urgency == "now" or (finding.urgency == "lasting" and lasted >= needed and 2 * same > lasted)
    return Weighed(finding, ACTING[finding.cause] if acts else "watch", since, is_muted(monitor, day, finding))


def _is_same(finding: Finding, other: Finding) -> bool:
    """Of one kind, and the first suspect of one is among the first three of the other."""
    mine, theirs = ({suspect.feature for suspect in each.suspects[:3]} for each in (finding, other))
    return finding.kind == other.kind and (finding.subject in theirs or other.subject in mine or not (mine or theirs))
