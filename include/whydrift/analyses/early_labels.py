"""Events such as chargebacks, counted against those that the reference had received at the same age.

Given the sum of the two counts, the recent one is binomial (Przyborowski and Wilenski, 1940), so the test is exact for
a handful of events and allows for the reference's own noise. Where delivery times are not logged, the reference's
events all count as having come at once: only an excess can then be told from a young day.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import product

import numpy as np
import pyarrow as pa
from scipy.special import betainc

from whydrift.analyses.analysis import Day
from whydrift.base.caching import cached_property
from whydrift.base.rows import AGE, ARRIVAL, numbers
from whydrift.reference.baseline import Periods
from whydrift.reference.design import days_of
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import Component, Reference
from whydrift.reference.surrogate import scored
from whydrift.scan import Scan
from whydrift.tasks.classification import Classifier

WINDOWS = (1, 3, 7)  # days: a ring shows in one, and a general rise needs more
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


class History:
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


class Search:
    """Over the bins of each column, and of pairs."""

    def __init__(self, history: History, days: int, now: _Events, before: _Events) -> None:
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
