"""Events such as chargebacks, counted against those that the reference had received at the same age.

Given the sum of the two counts, the recent one is binomial (Przyborowski and Wilenski, 1940), so the test is exact for
a handful of events and allows for the reference's own noise. Where delivery times are not logged, the reference's
events all count as having come at once: only an excess can then be told from a young day.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
from scipy.special import betainc

from whydrift.analyses.analysis import Day
from whydrift.analyses.errors.conditions import Condition, matching
from whydrift.base.caching import cached_property
from whydrift.base.findings import Finding, Results, Row, Suspect
from whydrift.base.phrases import figure, percent
from whydrift.base.rows import AGE, ARRIVAL, numbers
from whydrift.reference.baseline import Periods
from whydrift.reference.design import days_of
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import Component, Reference
from whydrift.reference.surrogate import scored
from whydrift.scan import Scan
from whydrift.scan.bins import Bins, NumericBins
from whydrift.tasks.classification import Classifier

WINDOWS = (1, 3, 7)  # days: a ring shows in one, and a general rise needs more
ERROR_RATE = 1e-4  # of one look at one day, which is looked at again on each night of its wait
LEAST_RISE = 0.25  # in events, as a share of all that were expected
MOST_FALL = 0.75  # a larger fall is sooner a broken feed than good news
_REFINED = 3  # the columns to which a second condition is tried


@dataclass(frozen=True)
class _Events:
    """By sampled row. A row counts in part where it is of the right age for only some of the days."""

    rows: pa.Table
    events: np.ndarray
    counts: np.ndarray
    chances: np.ndarray  # the events that the row is expected to bring in the end

    def by(self, codes: np.ndarray, size: int) -> np.ndarray:
        return np.array([np.bincount(codes, each, size) for each in (self.events, self.counts, self.chances)])


@dataclass(frozen=True)
class EventCount:
    """In the rows of some days that meet the conditions."""

    days: int
    conditions: tuple[tuple[str, int], ...]  # column and bin
    row_share: float
    seen: float
    expected: float
    p_above: float  # times the number of places that were searched
    p_below: float


class _History:
    """The reference's mature rows."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.rows = reference, reference.scan.sample.labelled_rows
        self.classifier = reference.task_as(Classifier) if "classes" in reference.task.abilities else None
        self.rows = scored(self.classifier, self.rows) if self.classifier else self.rows
        self.days, self.delays = days_of(self.rows), numbers(self.rows, ARRIVAL)
        self.is_event = np.isfinite(self.delays)
        self.is_timed = bool((self.delays > 0).any())
        self.deliveries = np.unique((self.days + self.delays)[self.is_event])

    @property
    def is_usable(self) -> bool:
        has_chances = not self.classifier or self.reference[Expectation].held_out is not None
        return has_chances and bool(self.is_event.any() and not self.is_event.all())

    def _chances(self, rows: pa.Table) -> np.ndarray:
        """Only a classifier's scores say which rows will have an event."""
        if not (task := self.classifier) or not len(rows):
            return np.ones(len(rows))
        expectation = self.reference[Expectation]
        expected = expectation.held_out if rows is self.rows else expectation.of(self.reference, rows)
        assert expected
        absent = int(task.labels(self.rows)[self.is_event.argmin()])
        return 1 - task.by_class(expected.outcomes)[:, absent]

    @cached_property
    def own_chances(self) -> np.ndarray:
        return self._chances(self.rows)

    @cached_property
    def swing(self) -> float:
        """The factor by which the rate of events goes above expectation on an ordinary day."""
        usual = Periods.of(self.days, 1).usual_mean(self.is_event - self.own_chances * self._calibration)
        return 1 + (2 * usual.variance**0.5 + np.ptp(usual.centres) / 2) / self.is_event.mean()

    @property
    def _calibration(self) -> float:
        return self.is_event.sum() / self.own_chances.sum()

    def at(self, ages: np.ndarray) -> _Events:
        """As it stood at the ages of some recent rows.

        Ages count to the last delivery, and labels may come weekly. So a row is looked at only on days of delivery.
        """
        events, counts = np.zeros((2, len(self.days)))
        for age, rows in zip(*np.unique(ages, return_counts=True), strict=True):
            alike = np.isin(self.days + age, self.deliveries) if self.is_timed and age < np.inf else True
            counts += alike * rows / len(ages)
            events += (alike & (self.delays <= age)) * rows / len(ages)
        return _Events(self.rows, events, counts, counts * self.own_chances)

    def recent(self, scans: list[Scan]) -> tuple[_Events, np.ndarray]:
        """With the rows' ages."""
        rows = pa.concat_tables([scan.sample.rows for scan in scans])
        rows = rows.filter(numbers(rows, AGE) >= 0)
        rows = scored(self.classifier, rows) if self.classifier else rows
        ages = numbers(rows, AGE)
        return _Events(rows, (numbers(rows, ARRIVAL) <= ages) * 1.0, np.ones(len(rows)), self._chances(rows)), ages


class _Search:
    """Over the bins of each column, and of pairs."""

    def __init__(self, history: _History, days: int, now: _Events, before: _Events) -> None:
        self.history, self.days, self.now, self.before = history, days, now, before
        self.bins = history.reference.plan.bins

    @cached_property
    def _positions(self) -> dict[str, list[np.ndarray]]:
        monitor = self.history.reference.monitor
        return {
            name: [self.bins[name].positions(side.rows, name) for side in (self.now, self.before)]
            for name in dict.fromkeys(monitor.feature_names + monitor.context)
        }

    def places(self) -> Iterator[EventCount]:
        singles = sorted((self.worst(name) for name in self._positions), key=lambda count: count.p_above)
        yield from singles
        for count, other in product(singles[:_REFINED], self._positions):
            if other != (name := count.conditions[0][0]):
                yield self.worst(name, other)

    def worst(self, *names: str) -> EventCount:
        shape = [self.bins[name].size for name in names] or [1]
        (seen, *exposures), (before, *usual) = (
            side.by(
                np.ravel_multi_index(
                    [self._positions[name][at] for name in names] or [0 * side.counts.astype(int)], shape
                ),
                int(np.prod(shape)),
            )
            for at, side in enumerate((self.now, self.before))
        )
        # By rows and by chances, so that neither riskier cases nor broken scores pass for a change in the outcomes.
        ratios = np.divide(exposures, usual, out=np.full((2, len(seen)), 1e12), where=np.array(usual) > 0)
        most, least = ratios.max(axis=0) * self.history.swing, ratios.min(axis=0)
        above = np.where(seen > 0, betainc(seen, before + 1, most / (1 + most)), 1)
        below = np.where(before > 0, betainc(before, seen + 1, 1 / (1 + least)), 1)
        cell = int(above.argmin())
        searched = sum(self.bins[name].size for name in self._positions) ** len(names) if names else 1
        return EventCount(
            self.days,
            tuple(zip(names, map(int, np.unravel_index(cell, shape)), strict=False)),
            float(exposures[0][cell] / exposures[0].sum()),
            float(seen[cell]),
            float(before[cell] * ratios[1, cell]),
            float(above[cell] * searched),
            float(below[cell]),
        )


def days_for_events(reference: Reference, day: date) -> int:
    return 1 if reference.monitor.labels.absent_means is None else max(WINDOWS)


def events_need(reference: Reference, day: Day) -> Iterator[type[Component]]:
    if reference.monitor.labels.absent_means is not None and "classes" in reference.task.abilities:
        yield Expectation


def examine_events(reference: Reference, day: Day) -> Results:
    labels = reference.monitor.labels
    if labels.absent_means is None or np.isnan(age := np.fmax.reduce(numbers(day.scan.sample.rows, AGE))):
        return Results()
    results = Results()
    if age < np.inf:
        results.notes.append(
            f"Labels are not final: an absent one counts as {labels.absent_means} after {labels.wait_days} days."
        )
    if not (history := _History(reference)).is_usable:
        return results
    if history.is_timed and -age > max(min(2 * np.diff(history.deliveries).max(initial=0), labels.wait_days), 7):
        text = f"No label has been delivered since {day.date + timedelta(age)}. Check the job that writes the labels."
        return Results(findings=[Finding("labels_stopped", "data", "now", text)])
    rises, falls = [], []
    for days in WINDOWS:
        now, ages = history.recent(day.last(days))
        if not len(ages) or not (before := history.at(ages)).counts.any():
            continue
        whole = (search := _Search(history, days, now, before)).worst()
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


def _rise(history: _History, count: EventCount) -> Finding:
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


def _counted(history: _History, count: EventCount) -> str:
    monitor = history.reference.monitor
    rows = "the day's rows" if count.days == 1 else f"the rows of {count.days} days"
    when = "at the same age" if history.is_timed else "in the end"
    return (
        f"In {rows}, {monitor.target} is not {monitor.labels.absent_means} for {count.seen:,.0f}, "
        f"against {figure(round(count.expected, 1))} expected {when}"
    )
