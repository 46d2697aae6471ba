"""Judge a published day and every later one afresh, so that the order in which days are run is of no account."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from datetime import date

from sqlalchemy import Connection, select

from whydrift.analyses.profile import Profiler
from whydrift.base.days import ONE_DAY, DayRange
from whydrift.base.findings import Finding, Row, Suspect
from whydrift.base.stored import from_bytes, to_bytes
from whydrift.diagnosis.timeline import Timeline
from whydrift.pipeline.intakes import feed_checks
from whydrift.pipeline.recent import read_timeline
from whydrift.pipeline.references import References
from whydrift.reference.fitted import Reference
from whydrift.verdict import LOOK_BACK_DAYS, Evidence, Incident
from whydrift.verdict.judging import NO_ROWS, judge
from whydrift.verdict.state import Page, Problem, State
from whydrift.verdict.telling import incidents_of
from whydrift.warehouse.history import read_states
from whydrift.warehouse.reading import rows_of
from whydrift.warehouse.tables.results import suspect_segments
from whydrift.warehouse.tables.state import days
from whydrift.warehouse.tables.verdicts import findings, incidents, verdict_states, verdicts
from whydrift.warehouse.writing import replace_days, replace_rows


def judges_from(references: References, first: date) -> dict[date, Reference]:
    """By the first day that each judges. Call it before the transaction, since it may fit and store."""
    judges = {
        day: references.reference_on(day) for day in (first, *(day for day in references.baselines if day > first))
    }
    for reference in judges.values():
        references.provide(reference, [Profiler])
    return judges


def judge_from(
    connection: Connection,
    references: References,
    judges: Mapping[date, Reference],
    published: Collection[date],
    span: DayRange,
) -> None:
    """Verdicts after the `span` stand as they are."""
    monitor, first = references.monitor, span.start
    model, earliest = monitor.name, DayRange.ending(first, LOOK_BACK_DAYS).start
    query = (
        select(days.c.day, days.c.evidence).where(days.c.model == model, days.c.day >= earliest).order_by(days.c.day)
    )
    history = {day: from_bytes(Evidence, text.encode()) for day, text in connection.execute(query)}
    stored, checks = read_states(connection, model, DayRange(first, date.max)), feed_checks(connection, monitor, first)
    before, state = _state_before(connection, model, first)
    states, tables, timelines = {before: state}, dict[date, dict[str, list[Row]]](), dict[date, Timeline]()
    adopted: dict[date, list[Row]] = {}

    for day in (day for day in history if day >= first):
        begun = max(each for each in judges if each <= day)
        if begun not in timelines and day <= span.end:
            timelines[begun] = read_timeline(connection, judges[begun], DayRange(day, span.end))
        kept = from_bytes(State, stored[day]) if day in stored and day not in published else None
        # Where its sample is gone, its verdict stands.
        if kept and (day > span.end or (kept.sampled and day not in timelines[begun].profiles)):
            states[day] = state = kept
            continue
        if day not in stored and day not in published:  # format 0001 kept no sample, so its verdict stands too
            _, was = _state_before(connection, model, day + ONE_DAY)
            states[day] = state = replace(state if _open_in(state) == _open_in(was) else was, sampled=True)
            adopted[day] = [{"state": to_bytes(state).decode()}]
            continue
        feed = checks[day].findings + ((NO_ROWS,) if checks[day].rows_due and not history[day].row_count else ())
        rebaselined_on = max((each for each in references.baselines if each <= day), default=None)
        judgement = judge(monitor, day, history, state, timelines[begun], feed, rebaselined_on)
        states[day] = state = judgement.state
        tables[day] = judgement.tables | {"verdict_states": [{"state": to_bytes(state).decode()}]}

    replace_days(connection, model, "verdict", tables)
    replace_rows(connection, verdict_states, model, adopted)
    segments = {day: each["suspect_segments"] for day, each in tables.items() if history[day].segments is not None}
    replace_rows(connection, suspect_segments, model, segments)
    _replace_incidents(connection, model, first, states)


def _open_in(state: State) -> set[date]:
    return {problem.incident for problem in state.problems if problem.incident and not problem.ended}


def _state_before(connection: Connection, model: str, day: date) -> tuple[date, State]:
    earlier = select(verdicts).where(verdicts.c.model == model, verdicts.c.day < day).order_by(verdicts.c.day.desc())
    if not (last := connection.execute(earlier.limit(1)).first()):
        return date.min, State()
    if stored := read_states(connection, model, DayRange(last.day, last.day)):
        return last.day, from_bytes(State, stored[last.day])
    # Format 0001 kept no state. It had one incident at a time, whose problem is the first finding of its last page.
    if not last.incident_day or last.incident_state == "resolved":
        return last.day, State()
    pages = earlier.where(
        verdicts.c.incident_day == last.incident_day, verdicts.c.action.not_in(["ok", "watch", "no_data"])
    )
    paged = connection.execute(pages.limit(1)).one()
    row = next(row for row in rows_of(connection, findings, model, paged.day) if not row["muted"])
    evidence = connection.scalars(select(days.c.evidence).where(days.c.model == model, days.c.day == paged.day)).one()
    suspects = (Suspect(row["feature"], row["summary"]),) if row["feature"] else ()
    shown = (each for each in from_bytes(Evidence, evidence.encode()).findings if each.summary == row["summary"])
    finding = next(shown, Finding(row["kind"], row["cause"], "now", row["summary"], suspects))
    problem = Problem(finding, paged.since or paged.day, paged.day, (paged.day, paged.day), days=1)
    return last.day, State(
        (replace(problem, incident=last.incident_day, page=Page(paged.day, paged.action, paged.summary)),)
    )


def _replace_incidents(connection: Connection, model: str, first: date, states: Mapping[date, State]) -> None:
    found: dict[date, Incident] = {}
    for day, state in states.items():
        known = {incident.day: incident for incident in incidents_of(model, day, state)}
        # An incident that a standing verdict knows nothing of had ended by then.
        ended = (each for each in found.values() if each.state != "resolved" and each.day not in known)
        found |= {each.day: replace(each, state="resolved", resolved_day=day) for each in ended} | known
    connection.execute(
        incidents.delete().where(incidents.c.model == model, (incidents.c.day >= first) | incidents.c.day.in_(found))
    )
    if found:
        connection.execute(incidents.insert(), [asdict(incident) for incident in found.values()])
