"""The verdict of one day."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date

from whydrift.days import ONE_DAY, DayRange
from whydrift.findings import PAGES, Action, Cause, Finding, Row
from whydrift.monitor import Monitor
from whydrift.verdict.records import LOOK_BACK_DAYS, Evidence, Verdict

LASTING_DAYS = 3
CALM_DAYS = 3  # without the problem, to resolve an incident: one that flickers stays one incident
ACTING: dict[Cause, Action] = {
    "data": "fix_data",
    "concept": "retrain",
    "unexplained": "investigate",
    "population": "retrain",
    "none": "watch",
}
ADVICE: dict[Action, str] = {
    "fix_data": "Fix the input at its source; do not retrain on these rows.",
    "retrain": "Retrain on recent rows.",
}


@dataclass(frozen=True)
class Weighed:
    finding: Finding
    action: Action
    since: date
    muted: bool

    @property
    def precedence(self) -> tuple[bool, bool, bool, int]:
        """Lower comes first. Broken data outranks all else, which is how it blocks retraining."""
        finding = self.finding
        return self.muted, self.action not in PAGES, finding.urgency == "never", list(ACTING).index(finding.cause)


def judge(
    monitor: Monitor, day: date, history: Mapping[date, Evidence], previous: Verdict | None
) -> tuple[Verdict, dict[str, list[Row]]]:
    """The verdict, and its rows by table. `previous` is the verdict of the latest earlier day."""
    today = history[day]
    recent = {
        earlier: history[earlier]
        for earlier in DayRange.ending(day, LOOK_BACK_DAYS)
        if earlier in history
        and history[earlier].judged
        and history[earlier].reference_version == today.reference_version
    }
    weighed = sorted((_weigh(monitor, day, finding, recent) for finding in today.findings), key=lambda w: w.precedence)
    lead = next((each for each in weighed if not each.muted), None)

    action: Action = "ok" if today.judged else "no_data"
    sentences = ["Nothing that matters changed."] if today.judged else []
    if lead:
        action = lead.action
        lasted = f"Seen since {lead.since}." if lead.since < day else ""
        sentences = [lead.finding.summary, lasted, ADVICE.get(action, "")]
    elif weighed:
        sentences = [f"Muted: {weighed[0].finding.summary}"]
    incident_day, incident_state = _incident(monitor, day, action, recent, previous, today)
    verdict = Verdict(
        monitor.name,
        day,
        action,
        lead.finding.cause if lead else "none",
        " ".join(filter(None, [*sentences, *today.notes])),
        lead.since if lead else None,
        incident_day,
        incident_state,  # type: ignore[arg-type]
        today.reference_version,
    )
    return verdict, {
        "verdicts": [{name: value for name, value in asdict(verdict).items() if name not in ("model", "day")}],
        "findings": [_finding_row(rank, each) for rank, each in enumerate(weighed, 1)],
        "suspects": _suspect_rows(weighed),
    }


def _is_muted(monitor: Monitor, day: date, finding: Finding) -> bool:
    subject = finding.suspects[0].feature if finding.suspects else None
    return any(mute.covers(day) and mute.feature in (None, subject) for mute in monitor.mute)


def _weigh(monitor: Monitor, day: date, finding: Finding, recent: Mapping[date, Evidence]) -> Weighed:
    since, seen = day, 0
    for earlier in sorted(recent, reverse=True):
        if not any(f.kind == finding.kind and f.urgency != "never" for f in recent[earlier].findings):
            break
        since, seen = earlier, seen + 1
    acts = finding.urgency == "now" or (finding.urgency == "lasting" and seen >= LASTING_DAYS)
    return Weighed(finding, ACTING[finding.cause] if acts else "watch", since, _is_muted(monitor, day, finding))


def _incident(
    monitor: Monitor,
    day: date,
    action: Action,
    recent: Mapping[date, Evidence],
    previous: Verdict | None,
    today: Evidence,
) -> tuple[date | None, str | None]:
    opened = previous.incident_day if previous and previous.incident_state != "resolved" else None
    if action in PAGES:
        return (opened, "ongoing") if opened else (day, "opened")
    if not opened:
        return None, None
    last = [earlier for earlier in recent if earlier > day - CALM_DAYS * ONE_DAY]
    troubled = any(f.urgency != "never" and not _is_muted(monitor, d, f) for d in last for f in recent[d].findings)
    return opened, "ongoing" if troubled or not today.judged else "resolved"


def _finding_row(rank: int, weighed: Weighed) -> Row:
    finding = weighed.finding
    return {
        "rank": rank,
        "kind": finding.kind,
        "cause": finding.cause,
        "action": weighed.action,
        "feature": finding.suspects[0].feature if finding.suspects else None,
        "summary": finding.summary,
        "muted": weighed.muted,
    }


def _suspect_rows(weighed: list[Weighed]) -> list[Row]:
    suspects: dict[str, Row] = {}
    for each in weighed:
        for suspect in each.finding.suspects if each.finding.cause != "none" else ():
            suspects.setdefault(suspect.feature, asdict(suspect))
    return [row | {"rank": rank} for rank, row in enumerate(suspects.values(), 1)]
