"""Look for new problems on a day, and revise the cause of those that are young."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import numpy as np

from whydrift.analyses.profile import INPUT_KINDS, SCORE_KINDS
from whydrift.diagnosis.alarms import OUTCOME_KINDS, Scanner, Window
from whydrift.diagnosis.explanations import explain
from whydrift.diagnosis.explanations.scores import inputs_moved, scores_changed, worse_versions
from whydrift.diagnosis.investigation import Explanation, Investigation
from whydrift.diagnosis.timeline import Timeline
from whydrift.verdict.merging import is_breakage, is_young, merged
from whydrift.verdict.state import Problem, State


def search(timeline: Timeline, day: date, state: State, muted: frozenset[str]) -> State:
    problems, scanner = list(state.problems), _scanner(timeline, day, state)
    windows, released_on = _windows(scanner, day, problems), state.released_on
    for window in windows:
        found = explain(Investigation(window), muted)
        if _is_release(window, found):
            released_on = max(released_on or date.min, window.days[0])
        if released_on and released_on >= window.days[0] and window.z_score("loss") < timeline.thresholds.clear:
            found = [each for each in found if is_breakage(each.finding)]  # a new model errs in new places
        problems = merged(problems, found, window)
    for window in _version_windows(scanner, day):
        found = list(worse_versions(Investigation(window)))
        problems = merged(problems, found, window)
        if not found and (first := _first_day_of_lead(timeline, window)):
            released_on = max(released_on or date.min, first)
    return replace(state, problems=tuple(problems), released_on=released_on)


def _scanner(timeline: Timeline, day: date, state: State) -> Scanner:
    """A problem that has settled is the level against which the next is looked for. Its own probe remembers the old."""
    bars, faulty, troubled = timeline.thresholds, set(state.faulty), set[date]()
    changes = [state.changed_on, state.released_on]
    for problem in filter(lambda problem: problem.probe or problem.finding.cause == "data", state.problems):
        days = timeline.between(problem.since, problem.last_seen)
        if not problem.incident and problem.days < bars.lasting_days:
            troubled.update(days if is_young(problem, timeline, day) else ())
        elif problem.calm_days and len(days) <= bars.windows[-1]:
            faulty.update(days)
        elif is_young(problem, timeline, day):
            troubled.update(days)
        elif problem.probe:
            changes.append(problem.since)
    usable = tuple(each for each in timeline.between(date.min, day) if each not in faulty or each == day)
    settled = [each for each in changes if each and sum(each <= other < day for other in usable) >= bars.lasting_days]
    return Scanner(timeline, usable, frozenset(troubled), max(settled, default=None))


def _windows(scanner: Scanner, day: date, problems: list[Problem]) -> list[Window]:
    """The latest first, so that a new problem is not taken for more of an older one."""
    timeline = scanner.timeline
    young = [each for each in problems if each.probe and each.last_seen == day and is_young(each, timeline, day)]
    of_inputs, bars = timeline.is_of(INPUT_KINDS), timeline.thresholds
    of_outcomes, of_scores = timeline.is_of(OUTCOME_KINDS), timeline.is_of(SCORE_KINDS)
    known = {each.finding.subject for each in problems if each.finding.cause == "data"}
    unknown = of_inputs & np.array([name not in known for _, name, _ in timeline.profiler.statistics])

    def may_be_felt(window: Window) -> np.ndarray:
        """An input that broke without harm did so at once, and by enough to move the scores."""
        is_sudden = len(window.days) <= bars.lasting_days or window.is_thin
        least = bars.least_impact * (2 if Investigation(window).is_labelled else 1)
        sizes = np.sinh(np.abs(window.gaps).clip(max=9))
        # The reference cannot tell how much a feature matters that hardly varied in it, such as the month.
        steady = window.baseline.within < bars.least_share**2
        return (
            unknown
            & is_sudden
            & (
                (sizes * timeline.leverage >= least)
                | (steady & (sizes >= 2 * bars.least_shift) & (window.alarms >= bars.certain))
            )
        )

    windows = [
        scanner.loudest(lambda window: of_outcomes),
        scanner.loudest(lambda window: of_scores & scores_changed(window)),
        scanner.loudest(may_be_felt),
        *(scanner.since(problem.since) for problem in young),
    ]
    by_start = {window.days[0]: window for window in windows if window}
    return [by_start[first] for first in sorted(by_start, reverse=True)]


def _version_windows(scanner: Scanner, day: date) -> Iterable[Window]:
    """From the first day of each version that is in its first two weeks."""
    timeline, bars = scanner.timeline, scanner.timeline.thresholds
    days = timeline.between(date.min, day)
    firsts = {
        next(each for each in days if name in timeline.profiles[each].versions)
        for name in timeline.profiles[day].versions
        if name not in timeline.profiler.versions
    }
    return (scanner.since(first) for first in sorted(firsts) if (day - first).days < bars.windows[-1])


def _first_day_of_lead(timeline: Timeline, window: Window) -> date | None:
    """The day from which a version that is new has scored most rows."""
    earlier = {name for day in window.before.monitored for name in timeline.profiles[day].versions}
    for day in window.days:
        versions = timeline.profiles[day].versions
        if any(v.share > 0.5 for name, v in versions.items() if name not in {*earlier, *timeline.profiler.versions}):
            return day
    return None


def _is_release(window: Window, found: list[Explanation]) -> bool:
    """With no version column: the scores changed, the inputs did not, and no fault was found in them."""
    if window.timeline.reference.monitor.model_version or any(is_breakage(e.finding) for e in found):
        return False
    return scores_changed(window) and not inputs_moved(window)
