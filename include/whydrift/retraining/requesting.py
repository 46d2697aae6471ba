"""When to request retraining. It depends only on what the warehouse holds, so any rerun makes up for a crash."""

import json
import logging
from datetime import date

from sqlalchemy import Connection, func, select

from whydrift.base.days import DayRange
from whydrift.base.stored import from_bytes
from whydrift.monitor import Monitor
from whydrift.retraining.requests import Request, read_requests, supersede, write_request
from whydrift.verdict import Verdict
from whydrift.verdict.state import State
from whydrift.warehouse import Warehouse
from whydrift.warehouse.acknowledgements import false_alarms
from whydrift.warehouse.history import read_states, read_verdicts
from whydrift.warehouse.reading import rows_of
from whydrift.warehouse.tables.operations import retrain_requests
from whydrift.warehouse.tables.results import suspect_segments
from whydrift.warehouse.tables.state import baselines, days
from whydrift.warehouse.tables.verdicts import findings, suspects, verdicts

logger = logging.getLogger(__name__)

GROWTH = 1.5  # by which the gain must have grown since a request was rejected


def request_retraining(monitor: Monitor, warehouse: Warehouse, night: date) -> Request | None:
    """Write a request if one is due. Returns the request that still has to be announced, new or not."""
    model, settings = monitor.name, monitor.retraining
    if not settings.enabled:
        return None
    with warehouse.writing(model) as connection:
        if _is_broken(connection, model):
            return None
        verdict, earlier = _standing_call(connection, monitor, night), read_requests(connection, model)
        if verdict and verdict.incident_day in false_alarms(connection, model):
            verdict = None
        if verdict and not (earlier and _is_answered(connection, verdict, earlier[-1])):
            if earlier and (verdict.day - earlier[-1].day).days <= settings.cool_down_days:
                logger.info("%s: no request yet, in the cool-down after that of %s.", model, earlier[-1].day)
            else:
                supersede(connection, model, verdict.day, f"The request of {verdict.day} replaces it.")
                write_request(connection, _request_for(connection, monitor, verdict))
        column = retrain_requests.c
        waiting = read_requests(connection, model, column.state == "requested", column.announced_at.is_(None))
        return waiting[-1] if waiting else None


def _is_broken(connection: Connection, model: str) -> bool:
    """Whether the data or the model was broken on the latest day that could be judged."""
    latest = select(func.max(verdicts.c.day)).where(verdicts.c.model == model, verdicts.c.action != "no_data")
    faults = select(findings.c.incident_day).where(
        findings.c.model == model,
        findings.c.day == latest.scalar_subquery(),
        findings.c.cause.in_(["data", "model"]),
        ~findings.c.muted,
    )
    return bool(set(connection.scalars(faults)) - false_alarms(connection, model))


def _is_answered(connection: Connection, verdict: Verdict, last: Request) -> bool:
    """An incident asks again once its promoted model has decayed in turn, or its rejected request's gain has grown."""
    # Late labels can move the day on which an incident opened, so that day is no key to its request.
    if last.day < (verdict.incident_day or verdict.day):
        return False
    if last.day >= verdict.day:
        return True
    asked, *_ = read_verdicts(connection, verdict.model, DayRange(last.day, verdict.day))
    if last.state == "promoted":
        released_on = _state_on(connection, verdict).released_on
        return not (released_on and released_on > last.day and verdict.retrain_gain)
    grown = (verdict.retrain_gain or 0) >= GROWTH * max(asked.retrain_gain or 0, 0.01)
    return not (last.state == "rejected" and grown)


def _state_on(connection: Connection, verdict: Verdict) -> State:
    stored = read_states(connection, verdict.model, DayRange(verdict.day, verdict.day))
    return from_bytes(State, stored[verdict.day]) if stored else State()


def _standing_call(connection: Connection, monitor: Monitor, night: date) -> Verdict | None:
    """The latest `retrain` that this night could have given, unless a later day or a new reference overtook it."""
    model, first = monitor.name, DayRange.ending(night, monitor.labels.wait_days + 1).start
    recent = read_verdicts(connection, model, DayRange(first, date.max))
    call = next((each for each in reversed(recent) if each.action == "retrain" and each.day <= night), None)
    if not call or connection.scalar(
        select(baselines.c.day).where(baselines.c.model == model, baselines.c.day > call.day)
    ):
        return None
    shares = select(days.c.day, days.c.labelled_share).where(days.c.model == model, days.c.day >= call.day)
    labelled = {day: share or 0 for day, share in connection.execute(shares)}

    def overtakes(later: Verdict) -> bool:
        # A day whose labels are still to come is quiet for want of evidence.
        return later.action in ("fix_data", "fix_model") or (
            later.action in ("ok", "watch") and labelled[later.day] >= labelled[call.day] / 2
        )

    return None if any(overtakes(each) for each in recent if each.day > call.day) else call


def broken_days(connection: Connection, model: str, within: DayRange) -> list[date]:
    """Muted faults count too, but not one that is still muted on the last day: the user lives with that one."""
    query = select(findings).where(
        findings.c.model == model, findings.c.cause == "data", findings.c.day.between(within.start, within.end)
    )
    faults = connection.execute(query).all()
    accepted = {fault.feature for fault in faults if fault.muted and fault.day == within.end}
    return sorted({fault.day for fault in faults if not (fault.muted and fault.feature in accepted)})


def _request_for(connection: Connection, monitor: Monitor, verdict: Verdict) -> Request:
    model, day = monitor.name, verdict.day
    # The challenger of a sudden change had only the days since. A whole model needs the usual window, weighted.
    gains = (each.gain for each in _state_on(connection, verdict).problems if each.incident == verdict.incident_day)
    tried = next((gain.days for gain in gains if gain and not gain.sudden), None)
    window = DayRange.ending(day, tried or monitor.retraining.window_days)
    segments = [json.loads(row["conditions"]) for row in rows_of(connection, suspect_segments, model, day)]
    return Request(
        model,
        day,
        verdict.incident_day or day,
        verdict.since or day,
        verdict.cause,
        verdict.summary,
        [row["feature"] for row in rows_of(connection, suspects, model, day)],
        [each for each in segments if not any("derived_from" in condition for condition in each)],
        window.start,
        window.end,
        broken_days(connection, model, window),
    )
