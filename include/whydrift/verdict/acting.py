"""What each problem calls for today, and which comes first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from whydrift.base.findings import PAGES, Action, Cause, Finding
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.monitor import Monitor
from whydrift.verdict.records import Evidence
from whydrift.verdict.state import Problem

# In order of precedence.
ACTING: dict[Cause, Action] = {
    "data": "fix_data",
    "model": "fix_model",
    "concept": "retrain",
    "unexplained": "investigate",
    "population": "retrain",
    "none": "watch",
}
_BY_KIND: dict[str, Action] = {"doubtful_input": "investigate", "early_labels": "investigate", "no_rows": "no_data"}


@dataclass(frozen=True)
class Acted:
    problem: Problem
    action: Action
    muted: bool
    shown: bool  # whether the day showed it
    lasted: bool  # long enough to act on

    @property
    def pages(self) -> bool:
        return self.action != "watch" and not self.muted


def act(
    monitor: Monitor,
    day: date,
    today: Evidence,
    problems: Sequence[Problem],
    harmless: Sequence[Finding],
    bars: Thresholds,
) -> list[Acted]:
    """The first leads the verdict."""
    blamed = {s.feature for each in problems if each.last_seen == day for s in each.finding.suspects}
    passing = [
        Problem(each, day, day, (day, day)) for each in harmless if each.subject not in blamed or not each.subject
    ]
    lasted = {id(each) for each in problems if each.last_seen == day and _has_lasted(each, today, bars)}
    blocking = [
        each.since
        for each in problems
        if id(each) in lasted and each.finding.cause in ("data", "model") and not is_muted(monitor, day, each.finding)
    ]
    declared = {name for grouping in monitor.groupings for name in grouping}
    is_asked = any(id(each) in lasted and each.incident and each.gain and each.helps for each in problems)

    def action(problem: Problem) -> Action:
        if id(problem) not in lasted:
            return "watch"
        wanted = _BY_KIND.get(problem.finding.kind) or ACTING[problem.finding.cause]
        if wanted != "retrain":
            return wanted
        if blocking:  # what began with the broken input may be its doing
            return "investigate" if problem.probe and problem.since > max(blocking) else "watch"
        is_slow = problem.probe and not problem.incident and (day - problem.since).days >= bars.shift_days
        if is_asked and is_slow and problem.finding.subject not in declared:  # more of the same staleness
            return "watch"
        has_asked = problem.page and problem.page.action == wanted  # as an incident of format 0001 did, unweighed
        if problem.probe and problem.finding.from_labels and not (problem.weighed_on or has_asked):
            return "investigate" if problem.incident else "watch"
        if problem.helps:
            return wanted
        is_grave = problem.finding.subject in declared or problem.rise >= bars.grave_rise
        pages = problem.finding.cause == "concept" and problem.gain and (is_grave or problem.gain.premature)
        return "investigate" if pages else "watch"

    acted = [
        Acted(each, action(each), is_muted(monitor, day, each.finding), each.last_seen == day, id(each) in lasted)
        for each in (*problems, *passing)
    ]
    return sorted(acted, key=lambda each: _precedence(each, day, bars))


def is_muted(monitor: Monitor, day: date, finding: Finding) -> bool:
    subject = finding.subject and monitor.feature_of(finding.subject)
    return any(mute.covers(day) and mute.feature in (None, subject) for mute in monitor.mute)


def _has_lasted(problem: Problem, today: Evidence, bars: Thresholds) -> bool:
    finding = problem.finding
    if finding.urgency == "now" or problem.incident:
        return True
    usual = {"unexplained": 2, "harder_cases": bars.shift_days, "shift": bars.shift_days}.get(
        finding.kind, bars.lasting_days
    )
    if problem.probe:
        has_outlasted_weather = problem.days >= bars.settling_days and problem.rise >= bars.grave_rise
        needed = bars.support if finding.cause == "concept" and not has_outlasted_weather else bars.support * 2 / 3
        return problem.days >= usual and problem.support >= needed
    # Pooled days overlap, so one bad day is seen on several.
    return problem.days >= (finding.days or usual + today.pooled_days - 1)


def _precedence(acted: Acted, day: date, bars: Thresholds) -> tuple:
    """Lower comes first: what pages, the newest of that, and what explains the loss before what the inputs show."""
    problem, finding = acted.problem, acted.problem.finding
    opened = (problem.incident or day) if acted.action in PAGES else day
    if finding.kind == "unexplained" and problem.days > bars.shift_days:  # a retraining that would help comes first
        opened = date.min
    return (
        acted.muted,
        not acted.pages,
        finding.urgency == "never",
        not acted.shown,
        finding.kind == "rule",
        -opened.toordinal(),
        finding.kind == "decay",
        not (finding.from_labels or problem.probe or finding.cause == "data"),
        list(ACTING).index(finding.cause),
        finding.kind == "broken_scores",
        -((finding.suspects[0].share or 0) > 0 if finding.suspects else 0),
    )
