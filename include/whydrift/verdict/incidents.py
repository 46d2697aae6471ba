"""One problem over many days is one incident. It opens with a page, and is resolved when the problem has gone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from whydrift.findings import PAGES, Action, Cause
from whydrift.verdict.records import Verdict


@dataclass(frozen=True)
class Incident:
    """The action, cause and summary are those of its latest page, on `last_day`."""

    model: str
    day: date
    state: Literal["opened", "ongoing", "resolved"]
    action: Action
    cause: Cause
    summary: str
    last_day: date
    resolved_day: date | None = None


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
