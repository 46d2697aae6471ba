"""Whether retraining would help: with each change that has lasted, and once a week with whatever has crept up."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from whydrift.analyses.challenger import Gain, gain_of, retrained_losses
from whydrift.analyses.profile import ROWS
from whydrift.base.findings import Finding
from whydrift.diagnosis import wording
from whydrift.diagnosis.alarms import Window
from whydrift.diagnosis.timeline import Days, Timeline
from whydrift.reference.design import Cases
from whydrift.tasks import Supervised
from whydrift.verdict.following import calm, seen
from whydrift.verdict.state import Problem, State

TEST_ROWS = 200  # enough to measure a gain of a tenth


def review(timeline: Timeline, day: date, state: State) -> State:
    """For a day whose loss was judged."""
    reference, bars, least = timeline.reference, timeline.thresholds, timeline.reference.monitor.retraining.min_gain
    broken = {*state.faulty}
    for problem in state.problems:
        if problem.finding.cause in ("data", "model") and problem.incident and problem.days <= bars.windows[-1]:
            broken.update(timeline.between(problem.since, problem.last_seen))
    sound = [each for each in timeline.between(date.min, day) if each not in broken and _labels(timeline, [each])]
    if day not in sound:
        return state
    serving = [each for each in sound if each >= (state.released_on or date.min)]
    weekly = _weekly_gain(timeline, serving) if day.weekday() == reference.last_weekday else None
    problems = []
    for problem in state.problems:
        if problem.finding.cause in ("concept", "population") and problem.finding.from_labels and not problem.ended:
            outdated = state.released_on is not None and state.released_on > problem.since
            own = [each for each in serving if each >= problem.since]
            if outdated and state.released_on and problem.measured[1] < state.released_on and problem.helps:
                problem = replace(problem, gain=None, helps=False)  # it was measured on the model before
            if problem.probe and not outdated and problem.last_seen == day and _is_due(problem, len(own), timeline):
                gain = _gain(
                    timeline, own, 1 + (len(own) - 1) // 3, [len(own)], _before(timeline, sound, problem.since)
                )
                # A sudden change that has been confirmed gets the benefit of the doubt.
                helps = (
                    _is_worth(gain, least) if problem.finding.cause == "population" else not gain or gain.upper >= least
                )
                problem = replace(problem, gain=gain and replace(gain, sudden=True), helps=helps)
            elif weekly and (problem.gain or outdated or not problem.probe):
                helps = _is_worth(weekly, least) or (
                    problem.helps and bool(problem.incident) and weekly.upper >= least and not outdated
                )
                problem = replace(
                    problem, gain=weekly, helps=helps, measured=problem.measured if problem.probe else (day, day)
                )
        problems.append(problem)
    return replace(state, problems=tuple(_with_decay(timeline, day, sound, serving, problems, weekly)))


def _is_due(problem: Problem, days: int, timeline: Timeline) -> bool:
    """From the day on which it may page, for as long as its cause may be revised."""
    bars = timeline.thresholds
    patience = bars.shift_days if problem.finding.cause == "population" else bars.lasting_days
    return problem.days >= patience and (problem.gain is None or days <= bars.settling_days)


def _is_worth(gain: Gain | None, least: float) -> bool:
    return gain is not None and gain.share >= least and gain.lower > 0


def _labels(timeline: Timeline, days: Sequence[date]) -> float:
    at = timeline.profiler.statistics.index(("excess", "", 0))
    return sum(timeline.profiles[day].figures[ROWS, at] for day in days)


def _before(timeline: Timeline, sound: Sequence[date], first: date) -> Days:
    return timeline.before([each for each in sound if each < first])


def _weekly_gain(timeline: Timeline, serving: list[date]) -> Gain | None:
    fresh = [each for each in serving if each > timeline.reference_end]
    tested = next((count for count in (7, 14) if _labels(timeline, fresh[-count:]) >= TEST_ROWS), 14)
    tested = min(tested, len(fresh) // 2)
    if tested < timeline.thresholds.settling_days:
        return None
    longest = timeline.reference.monitor.retraining.window_days
    return _gain(
        timeline, fresh, tested, [min(timeline.thresholds.baseline_days, longest), longest], timeline.reference_days
    )


def _gain(timeline: Timeline, days: list[date], tested: int, windows: Sequence[int], old: Days) -> Gain | None:
    """That of the best window, whose last `tested` days are the test."""
    reference = timeline.reference
    test = Cases.of(reference.task_as(Supervised), timeline.draw(Days(monitored=tuple(days[-tested:]))).labelled_rows)
    challengers = {}
    for learnt in dict.fromkeys(tuple(days[-window:-tested]) for window in windows):
        if (
            learnt
            and len(test)
            and (losses := retrained_losses(reference, timeline.draw(Days(monitored=learnt)).labelled_rows, test))
            is not None
        ):
            challengers[(days[-1] - learnt[0]).days + 1] = losses
    if not challengers:
        return None
    span = min(challengers, key=lambda span: challengers[span].sum())
    alone = gain_of(test, challengers[span], None, span)
    if alone.upper < reference.monitor.retraining.min_gain:  # the twin could only lower it
        return alone
    return gain_of(test, challengers[span], retrained_losses(reference, timeline.draw(old).labelled_rows, test), span)


def _with_decay(
    timeline: Timeline, day: date, sound: list[date], serving: list[date], problems: list[Problem], weekly: Gain | None
) -> list[Problem]:
    """Decay is against the reference: a loss that has crept up, or a model that has gone stale."""
    bars, least = timeline.thresholds, timeline.reference.monitor.retraining.min_gain
    window = Window(timeline, tuple(serving[-bars.windows[-1] :]), timeline.reference_days)
    usual, now = window.level("loss")
    worse = (
        len(window.days) >= bars.shift_days
        and now >= usual * (1 + 2 * bars.least_rise)
        and window.z_score("loss") >= bars.clear
    )
    worse &= window.gaps_of(window.days[-bars.lasting_days :])[0][window.positions(["loss"])[0]] > (now - usual) / 3
    old = next((each for each in problems if each.finding.kind == "decay" and not each.ended), None)
    others = [each for each in problems if each is not old]
    # A change that has a problem of its own is not told twice.
    told = [each for each in others if each.probe and each.finding.cause != "population" and not each.ended]
    stale = _is_worth(weekly, least) and not any(
        each.finding.cause == "concept" and each.helps and each.days >= bars.lasting_days for each in told
    )
    if not old and not (stale or (worse and not told)):
        return problems
    first = window.days[0]
    problem = old or Problem(Finding("decay", "concept", "now", ""), first, day, (first, day), gain=weekly, helps=stale)
    if not (worse or problem.helps):
        return [*others, calm(problem, bars, problem.gain is not None)]
    mostly_mix = worse and window.gaps[window.positions(["excess"])[0]] < (now - usual) / 2
    summary = wording.decay(timeline.reference, (usual, now) if worse else None, mostly_mix, len(window.days))
    finding = Finding("decay", "population" if mostly_mix else "concept", "now", summary, from_labels=True)
    return [*others, replace(seen(problem, day), finding=finding)]
