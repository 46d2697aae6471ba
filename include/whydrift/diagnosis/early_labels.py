"""What labels that are not yet final already show: a rise in events, or a feed that has stopped."""

import json
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.early_labels import WINDOWS, EventCount, History, Search
from whydrift.analyses.errors.conditions import Condition, matching
from whydrift.base.findings import Finding, Results, Row, Suspect
from whydrift.base.phrases import figure, percent
from whydrift.base.rows import AGE, numbers
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.scan.bins import Bins, NumericBins

ERROR_RATE = 1e-4  # of one look at one day, which is looked at again on each night of its wait
LEAST_RISE = 0.25  # in events, as a share of all that were expected
MOST_FALL = 0.75  # a larger fall is sooner a broken feed than good news


def examine_events(reference: Reference, day: Day) -> Results:
    labels = reference.monitor.labels
    if labels.absent_means is None or np.isnan(age := np.fmax.reduce(numbers(day.scan.sample.rows, AGE))):
        return Results()
    results = Results()
    if age < np.inf:
        results.notes.append(
            f"Labels are not final: an absent one counts as {labels.absent_means} after {labels.wait_days} days."
        )
    if not (history := History(reference)).is_usable:
        return results
    if history.is_timed and -age > max(min(2 * np.diff(history.deliveries).max(initial=0), labels.wait_days), 7):
        text = f"No label has been delivered since {day.date + timedelta(age)}. Check the job that writes the labels."
        return Results(findings=[Finding("labels_stopped", "data", "now", text)])
    rises, falls = [], []
    for days in WINDOWS:
        now, ages = history.recent(day.last(days))
        if not len(ages) or not (before := history.at(ages)).counts.any():
            continue
        whole = (search := Search(history, days, now, before)).worst()
        if (history.is_timed or age == np.inf) and whole.p_below < ERROR_RATE:
            falls += [whole] if whole.seen < (1 - MOST_FALL) * whole.expected else []
        # A mature day is for the diagnosis to judge, as is any model whose events are not what it tries to foresee.
        if age < np.inf and history.classifier and whole.seen > whole.expected:
            found = [count for count in (whole, *search.places()) if count.p_above < ERROR_RATE]
            rises += [count for count in found if count.seen - count.expected > LEAST_RISE * whole.expected]
    if rises:
        surest = min(rises, key=lambda count: count.p_above)
        results.findings.append(_rise(history, surest))
        results.tables["suspect_segments"] = list(_as_segment(reference, day.scan, surest))
    elif falls:
        text = f"{_counted(history, falls[0])}. Check that the labels still arrive, and that their ids match the log's."
        results.findings.append(Finding("labels_stopped", "data", "now", text))
    return results


def _rise(history: History, count: EventCount) -> Finding:
    text = _counted(history, count)
    if count.conditions:
        text += f" where {_place(history.reference, count)} ({percent(count.row_share)} of rows)"
    suspects = tuple(Suspect(name, text) for name, _ in count.conditions)
    summary = f"Early labels show that the same inputs now lead to other outcomes. {text}."
    return Finding("early_labels", "concept", "now", summary, suspects, from_labels=True)


def _place(reference: Reference, count: EventCount) -> str:
    parts = [(name, reference.plan.bins[name].labels[at].removeprefix("= ")) for name, at in count.conditions]
    return " and ".join(f"{name} is {'in ' * (label[0] == '(' and ', ' in label)}{label}" for name, label in parts)


def _as_segment(reference: Reference, scan: Scan, count: EventCount) -> Iterator[Row]:
    """So that `whydrift rows` and the report's SQL lead to the rows. No loss is known yet."""
    by_bin = [_in_bin(name, reference.plan.bins[name], position) for name, position in count.conditions]
    if by_bin and all(by_bin):
        conditions = [condition for each in by_bin for condition in each]
        share = float(matching(conditions, scan.sample.rows).mean())
        yield {
            "rank": 1,
            "conditions": json.dumps([condition.as_json() for condition in conditions], ensure_ascii=False),
            "description": _place(reference, count),
            "row_count": round(share * scan.row_count),
            "row_share": share,
        }


def _in_bin(name: str, bins: Bins, position: int) -> list[Condition]:
    """No condition describes the rare or the unseen categories."""
    if position == bins.size - 1:
        return [Condition(name, "is null")]
    if not isinstance(bins, NumericBins):
        return [Condition(name, "in", (bins.labels[position],))] if position < bins.named else []

    def just_below(value: float) -> float:
        """By a step of a float32, since a condition takes nearer numbers for the value itself."""
        return float(np.nextafter(np.float32(value), np.float32(-np.inf)))

    cuts = [just_below(cut) if np.nextafter(cut, np.inf) in bins.cuts else cut for cut in bins.cuts.tolist()]
    bounds = [*pairwise([-np.inf, *cuts, np.inf]), *((just_below(code), code) for code in bins.special)]
    lower, upper = bounds[position]
    return [Condition(name, ">", lower)] * (lower > -np.inf) + [Condition(name, "<=", upper)] * (upper < np.inf)


def _counted(history: History, count: EventCount) -> str:
    monitor = history.reference.monitor
    rows = "the day's rows" if count.days == 1 else f"the rows of {count.days} days"
    when = "at the same age" if history.is_timed else "in the end"
    return (
        f"In {rows}, {monitor.target} is not {monitor.labels.absent_means} for {count.seen:,.0f}, "
        f"against {figure(round(count.expected, 1))} expected {when}"
    )
