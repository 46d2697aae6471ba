"""The verdict of one day: follow the problems that there are, look for new ones, and say what to do."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date

from whydrift.base.days import ONE_DAY, DayRange
from whydrift.base.findings import Finding, Row
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.diagnosis.timeline import RECENT_DAYS, Timeline
from whydrift.monitor import Monitor
from whydrift.verdict.acting import act
from whydrift.verdict.decay import review
from whydrift.verdict.following import by_finding, by_probe, is_same, seen, under_new_reference
from whydrift.verdict.records import LOOK_BACK_DAYS, Evidence, Verdict
from whydrift.verdict.searching import search
from whydrift.verdict.state import Problem, State
from whydrift.verdict.telling import tell
from whydrift.verdict.trends import Trend, crawl_findings, trends_on

NO_ROWS = Finding("no_rows", "data", "lasting", "Rows were due, and none came.", days=2)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    state: State
    tables: dict[str, list[Row]]


def judge(
    monitor: Monitor,
    day: date,
    history: Mapping[date, Evidence],
    state: State,
    timeline: Timeline | None = None,
    feed: Sequence[Finding] = (),
    rebaselined_on: date | None = None,
) -> Judgement:
    """`state` is that of the verdict before. Without a `timeline`, the day's own findings are all that is weighed."""
    today, bars = history[day], Thresholds.of(monitor)
    trends, findings = _findings(day, history)
    findings += feed
    grave = [finding for finding in findings if finding.urgency != "never"]

    problems = []
    for problem in (each for each in state.problems if not each.ended):
        if problem.probe and timeline:
            if problem.probe.successor and problem.since < (state.released_on or date.min):
                problem = replace(problem, probe=problem.probe.successor)
            accepted = rebaselined_on != state.rebaselined_on
            problem = by_probe(under_new_reference(problem, timeline, accepted), timeline, day)
        elif not problem.probe and problem.finding.kind != "decay":
            problem = by_finding(problem, day, today, grave, bars)
        problems.append(problem)
    state = replace(
        state, problems=tuple(problems), rebaselined_on=rebaselined_on if timeline else state.rebaselined_on
    )
    if timeline and day in timeline.profiles:
        muted = frozenset(mute.feature for mute in monitor.mute if mute.feature and mute.covers(day))
        state = search(timeline, day, state, muted)
        state = review(timeline, day, state) if today.labelled else state
    state = replace(state, problems=_with_findings(state.problems, day, today, grave, trends))
    state = replace(
        state,
        labelled_on=day if today.labelled else state.labelled_on,
        sampled=bool(timeline and day in timeline.profiles),
    )

    harmless = [finding for finding in findings if finding.urgency == "never"]
    acted = act(monitor, day, today, state.problems, harmless, bars)
    verdict, problems, tables = tell(monitor, day, today, state, acted, timeline)
    state = _handed_on(replace(state, problems=tuple(problems)), day, bars)
    return Judgement(verdict, state, tables | {"feature_trends": [asdict(trend) for trend in trends]})


def _findings(day: date, history: Mapping[date, Evidence]) -> tuple[list[Trend], list[Finding]]:
    today = history[day]
    if not today.judged:
        return [], list(today.findings)
    recent = {
        earlier: evidence
        for earlier in DayRange.ending(day, LOOK_BACK_DAYS)
        if (evidence := history.get(earlier))
        and evidence.judged
        and evidence.reference_version == today.reference_version
    }
    trends = trends_on(day, recent)
    return trends, crawl_findings(trends, recent) + list(today.findings)


def _with_findings(
    problems: Sequence[Problem], day: date, today: Evidence, findings: Sequence[Finding], trends: Sequence[Trend]
) -> tuple[Problem, ...]:
    problems = list(problems)
    began = {trend.feature: trend.began for trend in trends if trend.began}
    for finding in findings:
        known = [at for at, each in enumerate(problems) if is_same(each.finding, finding)]
        if not known:
            since = began[finding.subject or ""] if finding.kind == "crawl" else day
            problems.append(seen(Problem(finding, since, day, (day, day), segments=today.segments or ()), day))
        elif (problem := problems[known[0]]).last_seen < day:
            problems[known[0]] = replace(seen(problem, day), ended=False)
        if known and finding.kind == "broken_log":  # it says more than the nulls that it leaves
            problems[known[0]] = replace(problems[known[0]], finding=finding, measured=(day, day))
    return tuple(problems)


def _handed_on(state: State, day: date, bars: Thresholds) -> State:
    """The days of a short incident are left out of every baseline. After a long one, the baseline starts anew."""
    faulty, changed_on = {each for each in state.faulty if (day - each).days < RECENT_DAYS}, state.changed_on
    for problem in state.problems:
        if problem.ended and (problem.probe or problem.finding.cause == "data"):
            days = DayRange(problem.since, problem.last_seen)
            if len(days) > bars.windows[-1]:
                changed_on = max(changed_on or date.min, problem.last_seen + ONE_DAY)
            elif problem.incident or problem.finding.cause == "data":
                faulty.update(days)
    return replace(state, faulty=tuple(sorted(faulty)), changed_on=changed_on)
