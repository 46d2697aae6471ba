"""The verdict of one day."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import date

from whydrift.base.days import DayRange
from whydrift.base.findings import PAGES, Action, Cause, Finding, Row
from whydrift.base.phrases import listed
from whydrift.monitor import Monitor
from whydrift.verdict.incidents import follow_incident, open_incident
from whydrift.verdict.records import LOOK_BACK_DAYS, Evidence, Verdict
from whydrift.verdict.trends import Trend, crawl_findings, trends_on
from whydrift.verdict.weighing import LULL_DAYS, Weighed, weigh

EDGE = LOOK_BACK_DAYS - 1 - LULL_DAYS  # a finding this old may have begun before the days that are looked at
ADVICE: dict[Action, str] = {
    "fix_data": "Fix the input at its source, and do not retrain on these rows.",
    "retrain": "Retrain on recent rows.",
}


def judge(
    monitor: Monitor, day: date, history: Mapping[date, Evidence], past: Mapping[date, Verdict]
) -> tuple[Verdict, dict[str, list[Row]]]:
    """The verdict, and its rows by table. `past` holds the verdicts of earlier days."""
    today, previous = history[day], past[max(past)] if past else None
    recent = {
        earlier: evidence
        for earlier in DayRange.ending(day, LOOK_BACK_DAYS)
        if (evidence := history.get(earlier))
        and evidence.judged
        and evidence.reference_version == today.reference_version
    }
    trends = trends_on(day, recent) if today.judged else []
    in_incident = open_incident(past) is not None
    weighed = [weigh(monitor, day, finding, recent, in_incident) for finding in _findings(today, trends, recent)]
    began = {trend.feature: trend.began for trend in trends if trend.began}
    weighed = [replace(w, since=began[w.finding.subject or ""]) if w.finding.kind == "crawl" else w for w in weighed]
    weighed.sort(key=lambda each: each.precedence)
    lead = next((each for each in weighed if not each.muted), None)

    if lead and previous and previous.cause == lead.finding.cause and (day - lead.since).days >= EDGE:
        lead = replace(lead, since=min(lead.since, previous.since or day))

    action: Action = lead.action if lead else "ok" if today.judged else "no_data"
    opened, state = follow_incident(monitor, day, action, recent, past)
    sentences = _sentences(day, lead, weighed, today) + list(today.notes)
    if opened and action not in PAGES:
        sentences.append(f"The incident of {opened} is {'resolved' if state == 'resolved' else 'still open'}.")
    cause: Cause = lead.finding.cause if lead else "none"
    since = lead.since if lead else None
    verdict = Verdict(
        monitor.name, day, action, cause, " ".join(sentences), since, opened, state, today.reference_version
    )
    return verdict, {
        "verdicts": [{name: value for name, value in asdict(verdict).items() if name not in ("model", "day")}],
        "findings": [_finding_row(rank, each) for rank, each in enumerate(weighed, 1)],
        "suspects": _suspect_rows(weighed),
        "feature_trends": [dict(vars(trend)) for trend in trends],
    }


def _findings(today: Evidence, trends: list[Trend], recent: Mapping[date, Evidence]) -> list[Finding]:
    """One day cannot tell a crawl from an input that was displaced overnight. Its history can."""
    crawls = crawl_findings(trends, recent)
    crawling = {finding.subject for finding in crawls}
    return crawls + [f for f in today.findings if not (f.kind == "displaced_input" and f.subject in crawling)]


def _sentences(day: date, lead: Weighed | None, weighed: list[Weighed], today: Evidence) -> list[str]:
    if lead is None:
        if weighed:
            return [f"Muted: {weighed[0].finding.summary}"]
        return ["Nothing that matters changed."] if today.judged else []
    finding, sentences = lead.finding, [lead.finding.summary]
    broken = (each.finding.subject for each in weighed if each.action == "fix_data" and not each.muted)
    if others := [name for name in dict.fromkeys(broken) if name and name != finding.subject]:
        sentences.append(f"Also broken: {listed(others)}.")
    if lead.since < day and finding.kind != "crawl":
        sentences.append(f"Seen since {lead.since}.")
    if lead.action in ADVICE:
        sentences.append(ADVICE[lead.action])
    elif lead.action == "watch":
        sentences.append("It becomes a page if it lasts." if finding.urgency == "lasting" else "No action is needed.")
    return sentences


def _finding_row(rank: int, weighed: Weighed) -> Row:
    finding = weighed.finding
    return {
        "rank": rank,
        "kind": finding.kind,
        "cause": finding.cause,
        "action": weighed.action,
        "feature": finding.subject,
        "summary": finding.summary,
        "muted": weighed.muted,
    }


def _suspect_rows(weighed: list[Weighed]) -> list[Row]:
    """When the loss rose for no reason that is logged, whatever else moved is no suspect."""
    suspects: dict[str, Row] = {}
    for each in weighed:
        if each.finding.cause == "unexplained" and not each.muted:
            break
        for suspect in each.finding.suspects if each.finding.cause != "none" else ():
            suspects.setdefault(suspect.feature, asdict(suspect))
    return [row | {"rank": rank} for rank, row in enumerate(suspects.values(), 1)]
