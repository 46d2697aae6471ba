"""One problem over many days is one incident. It opens with a page, and is resolved when the problem has gone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date

from whydrift.base.findings import PAGES, Action, Cause, Finding
from whydrift.monitor import Monitor
from whydrift.verdict.records import Evidence, IncidentState, Verdict
from whydrift.verdict.weighing import is_muted

CALM_DAYS = 3  # without the problem, to resolve an incident
LONGEST_CALM_DAYS = 14


@dataclass(frozen=True)
class Incident:
    """The action, cause and summary are those of its latest page, on `last_day`."""

    model: str
    day: date
    state: IncidentState
    action: Action
    cause: Cause
    summary: str
    last_day: date
    resolved_day: date | None = None


def open_incident(past: Mapping[date, Verdict]) -> date | None:
    """The first day of the incident that the latest verdict left open."""
    latest = past[max(past)] if past else None
    return latest.incident_day if latest and latest.incident_state != "resolved" else None


def follow_incident(
    monitor: Monitor, day: date, action: Action, recent: Mapping[date, Evidence], past: Mapping[date, Verdict]
) -> tuple[date | None, IncidentState | None]:
    """The day on which this day's incident opened, and its state."""
    opened = open_incident(past)
    if action in PAGES:
        return (opened, "ongoing") if opened else (day, "opened")
    if not opened:
        return None, None

    def grave(day: date) -> list[Finding]:
        return [f for f in recent[day].findings if f.urgency != "never" and not is_muted(monitor, day, f)]

    # A page that none of its day's findings explains was for a crawl, and a crawl may pause.
    latest = [each for each in list(recent)[-LONGEST_CALM_DAYS:] if each >= opened and each in past]
    if any(past[each].action in PAGES and not grave(each) for each in latest):
        return opened, "ongoing"

    def is_calm(from_labels: bool) -> bool:
        """Only a day with labels can show that what the labels showed has gone."""
        days = [each for each in recent if each >= opened and (recent[each].labelled or not from_labels)]
        troubled = [any(finding.from_labels == from_labels for finding in grave(each)) for each in days]
        # A problem that has come and gone for long is likely to come again, and should not page anew each time.
        return not any(troubled[-min(max(CALM_DAYS, sum(troubled)), LONGEST_CALM_DAYS) :])

    return opened, "resolved" if day in recent and is_calm(False) and is_calm(True) else "ongoing"


def incidents_of(verdicts: Iterable[Verdict]) -> list[Incident]:
    found: dict[date, Incident] = {}
    for verdict in verdicts:
        opened, state = verdict.incident_day, verdict.incident_state
        if opened is None or state is None:
            continue
        if verdict.action in PAGES:
            found[opened] = Incident(
                verdict.model, opened, state, verdict.action, verdict.cause, verdict.summary, verdict.day
            )
        elif opened in found:
            found[opened] = replace(
                found[opened], state=state, resolved_day=verdict.day if state == "resolved" else None
            )
    return list(found.values())
