"""What happened along the calendar: incidents, new model versions and new references."""

from itertools import pairwise

from whydrift.base.findings import Row
from whydrift.report.history import History, grouped
from whydrift.report.wording import STATUSES, clipped
from whydrift.verdict import Incident, Verdict, incidents_of


def incidents_in(history: History) -> list[Incident]:
    """As they stood on the report's day, the latest first."""
    standing = history.standing
    verdicts = (Verdict(standing.model, reference_version="", **row) for row in standing.recent.values())
    return incidents_of(verdicts)[::-1]


def incident_marks(history: History) -> list[Row]:
    return [
        {"first": str(each.day), "last": str(each.last_day), "label": f"Incident: {STATUSES[each.action].title}"}
        for each in incidents_in(history)
    ]


def event_marks(history: History) -> list[Row]:
    versions = {
        day: {row["model_version"] for row in rows} for day, rows in grouped(history.past("versions"), "day").items()
    }
    events = [
        {"day": day, "label": clipped(f"model {version}")}
        for before, day in pairwise(versions)
        for version in sorted(versions[day] - versions[before])
    ]
    events += [
        {"day": row["day"], "label": "new reference"}
        for before, row in pairwise(history.past("days"))
        if row["reference_version"] != before["reference_version"]
    ]
    by_day = grouped(events, "day")
    return [
        {"day": str(day), "label": clipped(", ".join(each["label"] for each in by_day[day]))} for day in sorted(by_day)
    ]
