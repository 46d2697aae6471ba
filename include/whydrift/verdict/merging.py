"""Whether an explanation is of a new problem, of one that is known, or only the side effect of another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from whydrift.base.findings import Cause, Finding
from whydrift.diagnosis.alarms import Window
from whydrift.diagnosis.investigation import Explanation
from whydrift.diagnosis.probes import Probe
from whydrift.diagnosis.timeline import Timeline
from whydrift.verdict.following import by_probe, is_same, overlap
from whydrift.verdict.state import Problem

# A young problem's cause gives way only to one that says as much.
_TELLING: dict[Cause, int] = {"data": 3, "model": 3, "concept": 2, "population": 1, "unexplained": 0, "none": 0}


def is_breakage(finding: Finding) -> bool:
    return finding.cause in ("data", "model")


def is_young(problem: Problem, timeline: Timeline, day: date) -> bool:
    return not problem.ended and timeline.is_settling(timeline.between(problem.since, day))


def merged(problems: Sequence[Problem], found: Sequence[Explanation], window: Window) -> list[Problem]:
    merge, problems, taken = _Merge(window, found), list(problems), set[int]()
    for explanation in found:
        new = merge.problem(explanation)
        alive = {at: each for at, each in enumerate(problems) if not each.ended and at not in taken}
        at = next((at for at, old in alive.items() if merge.is_again(old, new)), None)
        if at is None and any(merge.accounts_for(old, new) for old in alive.values()):
            continue
        if at is None:
            at = next((at for at, old in alive.items() if merge.is_superseded(old, new)), len(problems))
        taken.add(at)
        problems[at : at + 1] = [merge.revised(alive[at], new) if at in alive else new]
    return problems


@dataclass(frozen=True)
class _Merge:
    window: Window
    found: Sequence[Explanation]

    @property
    def timeline(self) -> Timeline:
        return self.window.timeline

    def problem(self, explanation: Explanation) -> Problem:
        """With the evidence of each of the window's days."""
        first, last = self.window.days[0], self.window.days[-1]
        new = Problem(
            explanation.finding, first, first, (first, last), explanation.probe, explanation.segments, explanation.rise
        )
        for day in self.window.days:
            new = replace(by_probe(new, self.timeline, day), ended=False)
        return replace(new, last_seen=last, calm_days=0, days=max(new.days, 1))

    def _is_young(self, problem: Problem) -> bool:
        return is_young(problem, self.timeline, self.window.days[-1])

    def _is_active(self, problem: Problem) -> bool:
        return problem.last_seen == self.window.days[-1] and self._is_young(problem)

    def is_again(self, old: Problem, new: Problem) -> bool:
        before, now = old.finding, new.finding
        if before.cause != now.cause or before.kind in ("decay", "rule"):
            return False
        if not old.probe:  # a finding of one day, or an incident of format 0001
            return is_same(before, now) or (before.from_labels and now.from_labels)
        if now.cause in ("model", "population"):
            return True
        is_told = is_breakage(before) and old.last_seen == self.window.days[-1]
        # On its first calm day it is out of the baseline, so the search finds it again if that day was chance.
        is_told |= now.cause == "concept" and old.calm_days == 1
        # Nothing tells two rises with no place apart, unless weeks lie between their starts.
        is_told |= now.cause == "unexplained" and (new.since - old.since).days <= self.timeline.thresholds.windows[-1]
        return overlap(before, now) and (is_told or self._is_young(old) or not self._is_abrupt(new))

    def _is_abrupt(self, new: Problem) -> bool:
        """As a second problem on the same columns is."""
        assert new.probe
        bars = self.timeline.thresholds
        is_sudden = len(self.window.days) <= bars.settling_days
        return is_sudden and abs(new.probe.z_score) >= bars.certain and new.rise >= bars.grave_rise / 2

    def accounts_for(self, old: Problem, new: Problem) -> bool:
        bars, before, now = self.timeline.thresholds, old.finding, new.finding
        if old.incident and old.calm_days and old.days > bars.windows[-1] and before.cause == now.cause:
            # The end of a long problem is a change too, from the level that it had set.
            return overlap(before, now) and not (
                self._is_abrupt(new) or (new.segments and new.segments[0]["loss_share"])
            )
        if is_breakage(now):
            return False
        if self._is_active(old) and not self._is_found(old):  # this window merely failed to see it
            return is_breakage(before) or (now.cause == "unexplained" and _TELLING[before.cause] > 0)
        if not (old.incident and before.from_labels and old.last_seen >= new.since):
            return False
        return len(self.window.days) >= bars.shift_days or (new.rise < 2 * bars.grave_rise and self._is_climbing(old))

    def _is_found(self, old: Problem) -> bool:
        return any(is_same(old.finding, each.finding) for each in self.found)

    def _is_climbing(self, old: Problem) -> bool:
        """Whether it had been growing before the window, and grew further in it."""
        window, lately = self.window, self.window.before.monitored[-2:]
        if not (old.probe and old.finding.cause == "concept" and lately and old.since < lately[0]):
            return False
        if not all((reading := old.probe.read(self.timeline, day)) and reading[0] > 1 for day in lately):
            return False
        own = Probe.fit(self.timeline, old.probe.measure, window.before, window.days)
        return own.gap * old.probe.gap > 0 and abs(own.z_score) >= self.timeline.thresholds.clear / 2

    def is_superseded(self, old: Problem, new: Problem) -> bool:
        """It began with the window, whose search now finds something else in its place."""
        is_found = any(self.is_again(old, replace(new, finding=each.finding)) for each in self.found)
        return bool(old.probe) and self._is_active(old) and old.since == new.since and not is_found

    def revised(self, old: Problem, new: Problem) -> Problem:
        if old.probe:
            same_days = old.since == new.since and (self._is_young(old) or new.finding.cause == "model")
            if not same_days or _TELLING[new.finding.cause] < _TELLING[old.finding.cause]:
                return old
            if old.finding.cause == new.finding.cause == "concept" and new.support < old.support - 1:
                return old  # the place that was named holds better from day to day
        days = new.days if old.probe else max(new.days, old.days)
        new = replace(new, since=min(old.since, new.since), days=days, incident=old.incident, page=old.page)
        return replace(new, gain=old.gain, helps=old.helps, weighed_on=old.weighed_on)
