"""A day's verdict in sentences and rows, and the incidents that its pages open."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import date

from whydrift.analyses.errors.conditions import Condition, matching
from whydrift.analyses.folding import marked
from whydrift.base.days import DayRange
from whydrift.base.findings import Action, Cause, Row
from whydrift.base.phrases import listed
from whydrift.diagnosis import wording
from whydrift.diagnosis.timeline import Timeline
from whydrift.monitor import Monitor
from whydrift.reference.design import Cases
from whydrift.tasks import Supervised, task_of
from whydrift.verdict.acting import Acted
from whydrift.verdict.records import Evidence, Incident, IncidentState, Verdict
from whydrift.verdict.state import Page, Problem, State

_ADVICE = {
    "fix_data": "Fix the input at its source, and do not retrain on these rows.",
    "fix_model": "Roll the model back or mend the serving code, and do not retrain.",
    "doubtful_input": "The log cannot tell that from a real change: check how the column is made before you retrain.",
}


def tell(
    monitor: Monitor, day: date, today: Evidence, state: State, acted: Sequence[Acted], timeline: Timeline | None
) -> tuple[Verdict, list[Problem], dict[str, list[Row]]]:
    """Also gives the problems, each with its incident and its latest page."""
    acted = [replace(each, problem=_paged(day, each, acted)) if each.pages else each for each in acted]
    shown = [each for each in acted if each.shown]
    unresolved = [each.problem for each in acted if each.problem.incident and not each.problem.ended]
    resolved = {each.problem.incident for each in acted if each.problem.ended} - {
        None,
        *(p.incident for p in unresolved),
    }
    lead = next((each for each in shown if not each.muted), None)

    action: Action = lead.action if lead and lead.pages else "watch" if lead or unresolved else "ok"
    action = action if today.judged or (lead and lead.pages) else "no_data"
    leading = (
        lead.problem
        if lead and (lead.problem.finding.urgency != "never" or not unresolved)
        else next(iter(unresolved), None)
    )
    cause: Cause = leading.finding.cause if leading and action != "no_data" else "none"
    if leading and leading.finding.kind == "rule":  # it pages with whatever cause is found
        causes = (each.problem.finding for each in shown if not each.muted and each.problem.finding.urgency != "never")
        cause = next((finding.cause for finding in causes if finding.kind != "rule"), cause)

    sentences = _sentences(monitor, day, today, state, lead, shown) + list(today.notes)
    if today.headline and today.labelled and not "".join(sentences).startswith(today.headline):
        sentences.insert(0, f"{today.headline}.")
    own = lead.problem.incident if lead and lead.pages else None
    sentences += [
        f"The incident of {each} is still open." for each in sorted({p.incident or day for p in unresolved} - {own})
    ]
    sentences += [f"The incident of {each} is resolved." for each in sorted(filter(None, resolved))]

    opened = (
        own
        or max((each.incident or day for each in unresolved), default=None)
        or max(filter(None, resolved), default=None)
    )
    condition: IncidentState | None = (
        None if not opened else "opened" if opened == day else "resolved" if opened in resolved else "ongoing"
    )
    gain = leading.gain.share if leading and leading.gain else None
    since = leading.since if leading and action != "no_data" else None
    verdict = Verdict(
        monitor.name, day, action, cause, " ".join(sentences), since, opened, condition, today.reference_version, gain
    )
    tables = {
        "verdicts": [{name: value for name, value in asdict(verdict).items() if name not in ("model", "day")}],
        "findings": [_finding_row(monitor, rank, day, each) for rank, each in enumerate(shown, 1)],
        "suspects": _suspect_rows(monitor, shown),
        "suspect_segments": [marked(monitor, row) for row in _segment_rows(day, shown, timeline)],
    }
    return verdict, [each.problem for each in acted if each.problem.finding.urgency != "never"], tables


def incidents_of(model: str, day: date, state: State) -> list[Incident]:
    """As they stood after that day's verdict. Problems that first paged on one day share one."""
    incidents: dict[date, Incident] = {}
    for problem in sorted(state.problems, key=lambda each: each.ended):
        if problem.incident and (page := problem.page) and problem.incident not in incidents:
            condition: IncidentState = (
                "resolved" if problem.ended else "opened" if problem.incident == day else "ongoing"
            )
            about = page.action, problem.finding.cause, page.summary, page.day
            incidents[problem.incident] = Incident(
                model, problem.incident, condition, *about, day if problem.ended else None
            )
    return list(incidents.values())


def _paged(day: date, acted: Acted, others: Sequence[Acted]) -> Problem:
    """A change of concept takes up the incident of a rise that began with it, and had no place at first."""
    problem, page = acted.problem, Page(day, acted.action, " ".join(_about(day, acted)))
    earlier = (
        each.incident
        for each in (other.problem for other in others)
        if (each.finding.cause, problem.finding.cause) == ("unexplained", "concept")
        and not each.ended
        and abs((each.since - problem.since).days) <= 1
    )
    return replace(problem, incident=problem.incident or next(earlier, None) or day, page=page)


def _summary(day: date, problem: Problem) -> str:
    """Each figure says its days."""
    measured = DayRange(*problem.measured)
    return problem.finding.summary + (
        "" if measured == DayRange(day, day) or not problem.probe else f" Those figures are of {measured}."
    )


def _about(day: date, acted: Acted) -> list[str]:
    problem, finding = acted.problem, acted.problem.finding
    sentences = [_summary(day, problem)]
    if problem.since < day and finding.kind != "crawl":
        sentences.append(
            f"It has decayed since {problem.since}." if finding.kind == "decay" else f"Seen since {problem.since}."
        )
    if acted.action == "retrain":
        sentences += [wording.retraining_gain(problem.gain), "Retrain on recent rows."]
    elif advice := _ADVICE.get(finding.kind) or _ADVICE.get(acted.action):
        sentences.append(advice)
    elif acted.lasted and problem.gain and not problem.helps:
        sentences.append(wording.no_gain(problem.gain))
    elif acted.action == "watch" and not acted.lasted:
        sentences.append("It becomes a page if it lasts." if finding.urgency == "lasting" else "No action is needed.")
    return sentences


def _sentences(
    monitor: Monitor, day: date, today: Evidence, state: State, lead: Acted | None, shown: Sequence[Acted]
) -> list[str]:
    if lead:
        first, *rest = _about(day, lead)
        others = [each.problem.finding for each in shown if each is not lead and each.pages]
        broken = dict.fromkeys(each.subject for each in others if each.cause == "data" and each.subject)
        also = [f"Also broken: {listed(list(broken))}."] if broken else []
        also += [each.summary for each in others if each.kind == "rule"]
        return [first, *also, *rest]
    if shown:
        return [f"Muted: {shown[0].problem.finding.summary}"]
    if not today.judged:
        return []
    if any(each.calm_days and each.incident and not each.ended for each in state.problems) and today.labelled:
        return ["This day shows no problem, but it takes more such days to be sure."]
    if today.labelled or not monitor.prediction_columns or "loss" not in task_of(monitor).abilities:
        return ["Nothing that matters changed."]
    if not monitor.target:
        return ["The inputs look as usual."]
    known = f"was last known on {state.labelled_on}" if state.labelled_on else "has not been known since the reference"
    return [f"The inputs look as usual. Performance {known}."]


def _finding_row(monitor: Monitor, rank: int, day: date, acted: Acted) -> Row:
    finding = acted.problem.finding
    return {
        "rank": rank,
        "kind": finding.kind,
        "cause": finding.cause,
        "action": acted.action,
        "feature": finding.subject and monitor.feature_of(finding.subject),
        "summary": _summary(day, acted.problem),
        "muted": acted.muted,
        "incident_day": acted.problem.incident,
    }


def _suspect_rows(monitor: Monitor, shown: Sequence[Acted]) -> list[Row]:
    """When the loss rose for no reason that is logged, whatever else moved is no suspect."""
    suspects: dict[str, Row] = {}
    for each in shown:
        finding = each.problem.finding
        if finding.kind == "unexplained" and not each.muted:
            break
        for suspect in finding.suspects if finding.cause != "none" else ():
            feature = monitor.feature_of(suspect.feature)
            suspects.setdefault(feature, asdict(suspect) | {"feature": feature})
    return [row | {"rank": rank} for rank, row in enumerate(suspects.values(), 1)]


def _segment_rows(day: date, shown: Sequence[Acted], timeline: Timeline | None) -> list[Row]:
    """With the size and the loss of each rule, as it is written, on this day."""
    rows: dict[str, Row] = {}
    for problem in (each.problem for each in shown):
        for row in problem.segments:
            if problem.probe and timeline and day in timeline.profiles:
                draw = timeline.load(day)
                cases = Cases.of(timeline.reference.task_as(Supervised), draw.labelled_rows)
                conditions = [Condition.from_json(each) for each in json.loads(row["conditions"])]
                if len(cases) and all(each.column in cases.table.column_names for each in conditions):
                    inside = matching(conditions, cases.table)
                    row = row | {
                        "row_count": round(inside.mean() * draw.labelled_count),
                        "row_share": float(inside.mean()),
                    }
                    row["value"] = float(cases.losses[inside].mean()) if inside.any() else None
            rows.setdefault(row["conditions"], row)
    return [row | {"rank": rank} for rank, row in enumerate(rows.values(), 1)]
