"""Look for new problems on a day, and revise the cause of those that are young."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import numpy as np

from whydrift.analyses.profile import INPUT_KINDS, ROWS, SCORE_KINDS
from whydrift.base.findings import Cause
from whydrift.diagnosis.alarms import OUTCOME_KINDS, Scanner, Window
from whydrift.diagnosis.explanations import explain
from whydrift.diagnosis.explanations.scores import inputs_moved, scores_changed, worse_versions
from whydrift.diagnosis.investigation import Explanation, Investigation
from whydrift.diagnosis.probes import Probe
from whydrift.diagnosis.timeline import Days, Timeline
from whydrift.verdict.following import by_probe, is_same, overlap
from whydrift.verdict.state import Problem, State

# A young problem's cause gives way only to one that says as much.
_TELLING: dict[Cause, int] = {"data": 3, "model": 3, "concept": 2, "population": 1, "unexplained": 0, "none": 0}


def search(timeline: Timeline, day: date, state: State, muted: frozenset[str]) -> State:
    problems, scanner = list(state.problems), _scanner(timeline, day, state)
    windows, released_on = _windows(scanner, day, problems), state.released_on
    for window in windows:
        found = explain(Investigation(window), muted)
        if _is_release(window, found):
            released_on = max(released_on or date.min, window.days[0])
        if released_on and released_on >= window.days[0] and window.z_score("loss") < timeline.thresholds.clear:
            found = [each for each in found if _TELLING[each.finding.cause] == 3]  # a new model errs in new places
        problems = _merged(problems, found, window)
    for window in _version_windows(scanner, day):
        found = list(worse_versions(Investigation(window)))
        problems = _merged(problems, found, window, by_version=True)
        if not found and (first := _first_day_of_lead(timeline, window)):
            released_on = max(released_on or date.min, first)
    return replace(state, problems=tuple(problems), released_on=released_on)


def _is_young(problem: Problem, timeline: Timeline, day: date) -> bool:
    return not problem.ended and len(timeline.between(problem.since, day)) <= timeline.thresholds.settling_days


def _scanner(timeline: Timeline, day: date, state: State) -> Scanner:
    """A problem that has settled is the level against which the next is looked for. Its own probe remembers the old."""
    bars, faulty, troubled = timeline.thresholds, set(state.faulty), set[date]()
    changes = [state.changed_on, state.released_on]
    for problem in filter(lambda problem: problem.probe or problem.finding.cause == "data", state.problems):
        days = timeline.between(problem.since, problem.last_seen)
        if not problem.incident and problem.days < bars.lasting_days:
            troubled.update(days if _is_young(problem, timeline, day) else ())
        elif problem.calm_days and len(days) <= bars.windows[-1]:
            faulty.update(days)
        elif _is_young(problem, timeline, day):
            troubled.update(days)
        elif problem.probe:
            changes.append(problem.since)
    usable = tuple(each for each in timeline.between(date.min, day) if each not in faulty or each == day)
    settled = [each for each in changes if each and sum(each <= other < day for other in usable) >= bars.lasting_days]
    return Scanner(timeline, usable, frozenset(troubled), max(settled, default=None))


def _windows(scanner: Scanner, day: date, problems: list[Problem]) -> list[Window]:
    """The latest first, so that a new problem is not taken for more of an older one."""
    timeline = scanner.timeline
    young = [each for each in problems if each.probe and each.last_seen == day and _is_young(each, timeline, day)]
    of_inputs, bars = np.isin(timeline.kinds, INPUT_KINDS), timeline.thresholds
    of_outcomes, of_scores = np.isin(timeline.kinds, OUTCOME_KINDS), np.isin(timeline.kinds, SCORE_KINDS)
    known = {each.finding.subject for each in problems if each.finding.cause == "data"}
    unknown = of_inputs & np.array([name not in known for _, name, _ in timeline.profiler.statistics])

    def may_be_felt(window: Window) -> np.ndarray:
        """An input that broke without harm did so at once, and by enough to move the scores."""
        rows = timeline.figures(Days(monitored=window.days))[:, ROWS, 0].sum()
        is_sudden = len(window.days) <= bars.lasting_days or rows < bars.baseline_rows / 5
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
    if window.timeline.reference.monitor.model_version or any(_TELLING[e.finding.cause] == 3 for e in found):
        return False
    return scores_changed(window) and not inputs_moved(window)


def _merged(
    problems: list[Problem], found: list[Explanation], window: Window, by_version: bool = False
) -> list[Problem]:
    timeline, first, day = window.timeline, window.days[0], window.days[-1]
    problems, taken = list(problems), set[int]()

    def is_active(problem: Problem) -> bool:
        return problem.last_seen == day and _is_young(problem, timeline, day)

    for explanation in found:
        finding = explanation.finding
        new = Problem(finding, first, first, (first, day), explanation.probe, explanation.segments, explanation.rise)
        for each in window.days:
            new = replace(by_probe(new, timeline, each), ended=False)
        new = replace(new, last_seen=day, calm_days=0, days=max(new.days, 1))
        alive = [(at, each) for at, each in enumerate(problems) if not each.ended and at not in taken]
        same = [(at, each) for at, each in alive if _is_again(each, new, timeline)]
        begun = [
            (at, each)
            for at, each in alive
            if each.probe and is_active(each) and each.since == first
            and not any(_is_again(each, replace(new, finding=other.finding), timeline) for other in found)
        ]  # fmt: skip
        covered = _TELLING[finding.cause] < 3 and any(
            is_active(each) and _TELLING[each.finding.cause] > _TELLING[finding.cause]
            and not any(is_same(each.finding, other.finding) for other in found)
            and (_TELLING[each.finding.cause] == 3 or finding.cause == "unexplained")
            for _, each in alive
        )  # fmt: skip
        is_slow = len(window.days) >= timeline.thresholds.shift_days
        paged = (each for _, each in alive if each.incident and each.last_seen >= first and each.finding.from_labels)
        covered |= is_slow and _TELLING[finding.cause] < 3 and any(paged)
        if _TELLING[finding.cause] < 3 and not same and any(_has_grown(each, window) for _, each in alive):
            continue
        if same:
            at, old = same[0]
            if old.probe and not (old.since == first and _is_young(old, timeline, day)) and not by_version:
                taken.add(at)
                continue
        elif covered or any(each.calm_days and each.incident and _undoes(each, new) for _, each in alive):
            continue
        elif begun:
            at, old = begun[0]
            if _TELLING[finding.cause] < _TELLING[old.finding.cause]:
                continue
        else:
            taken.add(len(problems))
            problems.append(new)
            continue
        taken.add(at)
        if old.probe and old.finding.cause == finding.cause == "concept" and new.support < old.support - 1:
            continue  # the place that was named holds better from day to day
        kept = {
            "incident": old.incident,
            "page": old.page,
            "gain": old.gain,
            "helps": old.helps,
            "weighed_on": old.weighed_on,
        }
        problems[at] = replace(new, since=min(old.since, first), days=max(new.days, old.days * (not old.probe)), **kept)  # type: ignore[arg-type]
    return problems


def _is_again(old: Problem, new: Problem, timeline: Timeline) -> bool:
    before, now = old.finding, new.finding
    if before.cause != now.cause or before.kind in ("decay", "rule"):
        return False
    if now.cause == "model":
        return True
    if not old.probe:  # a finding of one day, or an incident of format 0001
        return is_same(before, now) or (before.from_labels and now.from_labels)
    if now.cause == "concept" and not _is_young(old, timeline, new.last_seen):
        return overlap(before, now) and not _is_abrupt(new, timeline)
    return overlap(before, now) or now.cause == "population"


def _is_abrupt(problem: Problem, timeline: Timeline) -> bool:
    """As a second problem is, and the further growth of an old one is not."""
    assert problem.probe
    bars = timeline.thresholds
    is_sudden = (problem.last_seen - problem.since).days < bars.settling_days
    return is_sudden and problem.probe.z_score >= bars.certain and problem.rise >= bars.grave_rise / 2


def _has_grown(old: Problem, window: Window) -> bool:
    """Whether the window only goes on with an open problem's climb, which had begun before it."""
    timeline, lately = window.timeline, window.before.monitored[-2:]
    if not (old.incident and old.probe and old.finding.cause == "concept" and lately and old.since < lately[0]):
        return False
    at = window.positions(["excess"])[0]
    if window.gaps_of(lately)[0][at] < window.gaps[at] / 4:
        return False
    own = Probe.fit(timeline, old.probe.measure, window.before, window.days)
    return own.gap * old.probe.gap > 0 and abs(own.z_score) >= timeline.thresholds.clear / 2


def _undoes(old: Problem, new: Problem) -> bool:
    """The end of a long problem is a change too, from the level that it had set."""
    if old.days <= 14 or old.finding.cause != new.finding.cause:
        return False
    return overlap(old.finding, new.finding) and not (new.segments and new.segments[0]["loss_share"])
