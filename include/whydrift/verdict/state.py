"""What one day's verdict hands to the next."""

from dataclasses import dataclass
from datetime import date

from whydrift.analyses.challenger import Gain
from whydrift.base.findings import Action, Finding, Row
from whydrift.diagnosis.probes import Probe


@dataclass(frozen=True)
class Page:
    day: date
    action: Action
    summary: str


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, followed by its probe. With none, it lasts for as long as days show its finding."""

    finding: Finding
    since: date
    last_seen: date
    measured: tuple[date, date]  # the days that the finding's figures are of
    probe: Probe | None = None
    segments: tuple[Row, ...] = ()
    rise: float = 0.0  # in the loss when it was found, as a share of the usual
    days: int = 0  # that showed it
    support: float = 0.0  # the evidence that it is real, as a CUSUM
    calm_days: int = 0  # in a row that showed it gone
    absent_days: int = 0  # in a row that had rows, and none in its segment
    recovery: float = 0.0  # the log-likelihood ratio that it has gone, as a CUSUM
    gain: Gain | None = None
    helps: bool = True  # whether retraining is worth it, as far as is known
    weighed_on: date | None = None  # when that was last measured
    incident: date | None = None
    page: Page | None = None  # the latest
    ended: bool = False


@dataclass(frozen=True)
class State:
    problems: tuple[Problem, ...] = ()  # with those that ended on that day
    faulty: tuple[date, ...] = ()  # the recent days of incidents that are over, which no baseline learns from
    changed_on: date | None = None  # the first day after a long incident
    released_on: date | None = None  # the first day of the latest sound release
    labelled_on: date | None = None  # the latest day whose loss was judged
    rebaselined_on: date | None = None
    sampled: bool = False  # whether the day was judged with its sample at hand
