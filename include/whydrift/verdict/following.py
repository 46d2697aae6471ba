"""A problem from one day to the next: evidence adds up for it, and only evidence of recovery ends it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from whydrift.base.findings import Finding
from whydrift.diagnosis.probes import Probe, Statistic
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.diagnosis.timeline import Timeline
from whydrift.verdict.records import Evidence
from whydrift.verdict.state import Problem


def seen(problem: Problem, day: date) -> Problem:
    return replace(problem, last_seen=day, days=problem.days + 1, calm_days=0)


def calm(problem: Problem, bars: Thresholds, sure: bool = True, needed: int = 0) -> Problem:
    """A problem that has lasted long is likely to come again, and should not page anew each time."""
    needed = needed or (bars.shift_days if problem.days > bars.windows[-1] else bars.lasting_days)
    ended = problem.calm_days + 1 >= needed and (sure or not problem.incident)
    return replace(problem, calm_days=problem.calm_days + 1, ended=ended)


def by_probe(problem: Problem, timeline: Timeline, day: date) -> Problem:
    """A day that cannot show the problem, for want of rows or labels, leaves it as it is. A mere suspicion lapses.

    So does the problem of a segment that has ceased to come, while other rows do.
    """
    assert problem.probe
    bars = timeline.thresholds
    if day not in timeline.profiles or not (reading := problem.probe.read(timeline, day)):
        has_ceased = day in timeline.profiles and problem.probe.measure.has_no_rows(timeline, day)
        absent = problem.absent_days + 1 if has_ceased else 0
        has_lapsed = not problem.incident and (day - problem.last_seen).days > bars.baseline_days
        return replace(problem, absent_days=absent, ended=has_lapsed or absent >= bars.windows[-1])
    problem = replace(problem, absent_days=0)
    part, error = reading
    error = max(error, 1e-9)
    odds = float(np.clip((0.5 - part) / error**2, -bars.clear, bars.clear))
    # Page's CUSUM: a day adds its z-score, less what chance alone often gives.
    support = max(problem.support + min(part / error, bars.certain) - bars.clear / 2, 0)
    if part >= 1 / 3 and part >= error:
        return replace(seen(problem, day), support=support, recovery=0.0, ended=not (support or problem.incident))
    problem = replace(
        problem,
        support=min(support, max(problem.support - bars.clear / 2, 0)),
        recovery=max(problem.recovery + odds, 0),
    )
    if not (problem.support or problem.incident):
        return replace(problem, ended=True)
    return calm(problem, bars, problem.recovery >= bars.clear)


def by_finding(
    problem: Problem, day: date, evidence: Evidence, findings: Sequence[Finding], bars: Thresholds
) -> Problem:
    for finding in findings:
        if is_same(problem.finding, finding):
            return replace(seen(problem, day), finding=finding, measured=(day, day), segments=evidence.segments or ())
    shows = evidence.judged and (evidence.labelled or not problem.finding.from_labels)
    return calm(problem, bars) if shows else problem


def overlap(first: Finding, second: Finding) -> bool:
    """The first suspect of one is among the first three of the other, or neither has any."""
    mine, theirs = ({suspect.feature for suspect in each.suspects[:3]} for each in (first, second))
    return first.subject in theirs or second.subject in mine or not (mine or theirs)


def is_same(first: Finding, second: Finding) -> bool:
    """Whatever is wrong with one column is one problem."""
    one_column = first.cause == second.cause == "data" and first.subject is not None
    return (first.kind == second.kind or one_column) and first.rule == second.rule and overlap(first, second)


def under_new_reference(problem: Problem, timeline: Timeline, accepted: bool) -> Problem:
    """A new reference changes the statistics, so the probe is fitted again. That is no evidence of recovery.

    Only where the user `accepted` the new reference, by a rebaseline, is a problem that it holds too no problem.
    """
    probe = problem.probe
    if not probe or (probe.profiler == timeline.profiler.digest and not accepted):
        return problem
    kept = replace(problem, probe=replace(probe, profiler=timeline.profiler.digest))
    if accepted:
        days, before = timeline.between(problem.since, problem.last_seen), timeline.reference_days
    elif isinstance(probe.measure, Statistic):
        days = timeline.between(problem.since, problem.last_seen)
        before = timeline.before(timeline.between(date.min, date.fromordinal(problem.since.toordinal() - 1)))
    else:
        return kept
    if not days:
        return kept
    measures = [probe.measure]
    if isinstance(own := probe.measure, Statistic):
        statistics = timeline.profiler.statistics
        alike = [each for each in statistics if each[:2] == (own.kind, own.column)] or [("excess", "", 0)]
        measures = [Statistic(*each, own.version) for each in alike]
    new = max((Probe.fit(timeline, measure, before, days) for measure in measures), key=lambda each: abs(each.z_score))
    if abs(new.z_score) >= timeline.thresholds.clear / 2 and (
        new.gap * probe.gap > 0 or len(measures) > 1 or not accepted
    ):
        return replace(problem, probe=new)
    return replace(problem, probe=replace(new, gap=0.0)) if accepted else kept
