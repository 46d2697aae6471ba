"""Whether retraining would help: with each change that has lasted, and once a week with whatever has crept up."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from whydrift.analyses.challenger import Gain, gain_of, retrained_losses
from whydrift.analyses.errors.conditions import Condition, matching
from whydrift.analyses.groups import ROWS
from whydrift.base.caching import cached_property
from whydrift.base.cores import in_threads
from whydrift.base.findings import Finding
from whydrift.diagnosis import wording
from whydrift.diagnosis.alarms import Window
from whydrift.diagnosis.timeline import RECENT_DAYS, Days, Timeline
from whydrift.reference.design import Cases
from whydrift.tasks import Supervised
from whydrift.verdict.following import calm, seen
from whydrift.verdict.merging import is_young
from whydrift.verdict.state import Problem, State

ENOUGH_ROWS = 200  # to measure a gain of a tenth, and for a whole model to learn a change from


def review(timeline: Timeline, day: date, state: State) -> State:
    """For a day whose loss was judged."""
    broken = {*state.faulty}
    for problem in state.problems:
        if problem.finding.cause in ("data", "model") and problem.days <= timeline.thresholds.windows[-1]:
            broken.update(timeline.between(problem.since, problem.last_seen) if problem.incident else ())
    sound = [each for each in timeline.between(date.min, day) if each not in broken and _labels(timeline, [each])]
    if day not in sound:
        return state
    own = _Review(timeline, sound, state.released_on or date.min)
    return replace(state, problems=tuple(own.with_decay([own.weighed(problem) for problem in state.problems])))


def _labels(timeline: Timeline, days: Sequence[date]) -> float:
    at = timeline.is_of(("excess",)).argmax()
    return sum(timeline.profiles[day].figures[ROWS, at] for day in days)


@dataclass
class _Review:
    timeline: Timeline
    sound: list[date]  # the labelled days up to the one that is judged, without those of broken data or scores
    released_on: date

    @property
    def day(self) -> date:
        return self.sound[-1]

    @property
    def serving(self) -> list[date]:
        """The days of the model that serves now."""
        return [each for each in self.sound if each >= self.released_on]

    @property
    def ends_week(self) -> bool:
        return self.day.weekday() == self.timeline.reference.last_weekday

    @property
    def least(self) -> float:
        return self.timeline.reference.monitor.retraining.min_gain

    def is_worth(self, gain: Gain | None) -> bool:
        return gain is not None and gain.share >= self.least and gain.lower > 0

    @cached_property
    def weekly(self) -> Gain | None:
        timeline, bars = self.timeline, self.timeline.thresholds
        fresh = [each for each in self.serving if each > timeline.reference_end]
        tested = min(7 if _labels(timeline, fresh[-7:]) >= ENOUGH_ROWS else 14, len(fresh) // 2)
        if not self.ends_week or tested < bars.settling_days:
            return None
        longest = timeline.reference.monitor.retraining.window_days
        return self._gain(fresh, tested, [min(bars.baseline_days, longest), longest], timeline.reference_days)

    def weighed(self, problem: Problem) -> Problem:
        """With what retraining would gain, where that is due to be measured."""
        finding, bars = problem.finding, self.timeline.thresholds
        if problem.ended or not (finding.from_labels and finding.cause in ("concept", "population")):
            return problem
        if problem.since < self.released_on and (problem.weighed_on or date.min) < self.released_on:
            problem = replace(problem, gain=None, helps=False)  # what was known was of the model before
        # One that a release overtook before it could page is weighed on the new model's days.
        is_overtaken = not problem.incident and (self.released_on - problem.since).days <= bars.shift_days
        if problem.probe and (problem.since >= self.released_on or is_overtaken):
            days = [each for each in self.serving if each >= problem.since][-bars.baseline_days :]
            patience = bars.shift_days if finding.cause == "population" else bars.lasting_days
            is_due = not problem.gain or problem.gain.premature or self.timeline.is_settling(days) or self.ends_week
            if problem.last_seen < self.day or min(problem.days, len(days)) < patience or not is_due:
                return problem
            before = self.timeline.before([each for each in self.sound if each < problem.since])
            gain = self._gain(days, min(1 + (len(days) - 1) // 3, 7), [RECENT_DAYS], before, problem)
            # A change of concept that has been confirmed gets the benefit of the doubt.
            helps = self.is_worth(gain) if finding.cause == "population" else not gain or gain.upper >= self.least
            if gain:
                gain = replace(gain, sudden=True, premature=helps and _labels(self.timeline, days) < ENOUGH_ROWS)
            return replace(problem, gain=gain, helps=helps and not (gain and gain.premature), weighed_on=self.day)
        if not self.weekly:
            return problem
        holds = problem.helps and problem.gain is not None and self.weekly.upper >= self.least
        return replace(problem, gain=self.weekly, helps=holds or self.is_worth(self.weekly), weighed_on=self.day)

    def _gain(
        self, days: list[date], tested: int, windows: Sequence[int], old: Days, problem: Problem | None = None
    ) -> Gain | None:
        """That of the best window, whose last `tested` days are the test."""
        timeline, reference = self.timeline, self.timeline.reference
        test = Cases.of(
            reference.task_as(Supervised), timeline.draw(Days(monitored=tuple(days[-tested:]))).labelled_rows
        )
        spans = (tuple(each for each in days[:-tested] if (days[-1] - each).days < window) for window in windows)
        learnt = [Days(monitored=span) for span in dict.fromkeys(spans) if span]
        # The twin comes last: it may not be needed, and then only a spare core begins on it.
        lessons = (timeline.draw(each).labelled_rows for each in (*learnt, old))
        retrained = in_threads(lambda rows: retrained_losses(reference, rows, test), lessons)
        tried = [
            (losses, (days[-1] - each.monitored[0]).days + 1)
            for each, losses in zip(learnt, retrained, strict=False)
            if losses is not None
        ]
        if not tried:
            return None
        # A few days teach their weather as well as the change. A whole retraining would keep only the change.
        inside = _in_segments(problem, test) if problem and problem.segments else np.ones(len(test), bool)
        tried += [(np.where(inside, losses, test.losses), span) for losses, span in tried]
        losses, span = min(tried, key=lambda each: each[0].sum())
        if (alone := gain_of(test, losses, None, span)).upper < self.least:  # the twin could only lower it
            return alone
        (twin,) = retrained
        return gain_of(test, losses, None if twin is None else np.where(losses == test.losses, losses, twin), span)

    def with_decay(self, problems: list[Problem]) -> list[Problem]:
        """Decay is against the reference: a loss that has crept up, or a model that has gone stale."""
        timeline, bars = self.timeline, self.timeline.thresholds
        window = Window(timeline, tuple(self.serving[-bars.windows[-1] :]), timeline.reference_days)
        (usual, now), loss = window.level("loss"), window.positions(["loss"])[0]
        worse = len(window.days) >= bars.shift_days and now >= usual * (1 + 2 * bars.least_rise)
        worse = worse and window.z_scores[loss] >= bars.clear
        worse = worse and window.gaps_of(window.days[-bars.lasting_days :])[0][loss] > (now - usual) / 3
        old = next((each for each in problems if each.finding.kind == "decay" and not each.ended), None)
        others = [each for each in problems if each is not old]
        # A change that has paged, or is about to, is not told twice. An old suspicion must not silence this.
        told = [each for each in others if each.probe and each.finding.cause != "population" and not each.ended]
        told = [each for each in told if each.incident or is_young(each, timeline, self.day)]
        asks = any(each.finding.cause == "concept" and each.helps and each.gain and each.calm_days < 2 for each in told)
        stale = not asks and self.is_worth(self.weekly)
        if not (old or stale or (worse and not told)):
            return problems
        first, day, blank = window.days[0], self.day, Finding("decay", "concept", "now", "", from_labels=True)
        problem = old or Problem(blank, first, day, (first, day), gain=self.weekly, helps=stale, weighed_on=day)
        if not (worse or problem.helps):
            # A model that nobody replaced is as stale as it was, though a week or two may not show it.
            needed = 0 if self.released_on > problem.since else 3 * bars.shift_days
            return [*others, calm(problem, bars, problem.gain is not None, needed)]
        mostly_mix = worse and window.gaps[window.positions(["excess"])[0]] < (now - usual) / 2
        summary = wording.decay(timeline.reference, (usual, now) if worse else None, mostly_mix, len(window.days))
        finding = replace(blank, cause="population" if mostly_mix else "concept", summary=summary)
        return [*others, replace(seen(problem, day), finding=finding)]


def _in_segments(problem: Problem, cases: Cases) -> np.ndarray:
    rules = ([Condition.from_json(each) for each in json.loads(row["conditions"])] for row in problem.segments)
    known = (rule for rule in rules if all(each.column in cases.table.column_names for each in rule))
    return np.logical_or.reduce([np.zeros(len(cases), bool), *(matching(rule, cases.table) for rule in known)])
