"""What the verdict reads and gives."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from whydrift.base.findings import Action, Cause, Finding, Movement, Row

LOOK_BACK_DAYS = 60
IncidentState = Literal["opened", "ongoing", "resolved"]


@dataclass(frozen=True)
class Evidence:
    """What a day showed by itself. It depends on the source and the reference, never on other results."""

    reference_version: str
    row_count: int
    pooled_days: int
    judged: bool
    labelled: bool
    findings: tuple[Finding, ...]
    movements: tuple[Movement, ...]
    notes: tuple[str, ...]
    segments: tuple[Row, ...] | None = None  # of `suspect_segments`; None in format 0001, which kept them only there
    headline: str = ""


@dataclass(frozen=True)
class Verdict:
    model: str
    day: date
    action: Action
    cause: Cause
    summary: str
    since: date | None  # the day on which what it reports began
    incident_day: date | None  # the day on which its incident opened
    incident_state: IncidentState | None
    reference_version: str
    retrain_gain: float | None = None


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
