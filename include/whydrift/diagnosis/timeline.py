"""The days that a day is judged against: the reference's own, and the monitored ones that follow them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, lru_cache

import numpy as np

from whydrift.analyses.changepoints import DailyBaseline
from whydrift.analyses.groups import MEAN, ROWS, VARIANCE
from whydrift.analyses.profile import Kind, Profile, Profiler, parts_of
from whydrift.base.caching import cached_property
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.reference.design import Cases
from whydrift.reference.fitted import Reference
from whydrift.reference.recent import Draw, recent_reference
from whydrift.reference.surrogate import PermutationImportance
from whydrift.tasks import Supervised

RECENT_DAYS = 100  # the furthest that any judgement looks back
JOINED_ROWS = 16_000  # of several days together
_MONDAY = date(1969, 12, 29).toordinal()


@dataclass(frozen=True)
class Days:
    """Some of the reference's days, by their position among them, and then some monitored days."""

    own: tuple[int, ...] = ()
    monitored: tuple[date, ...] = ()
    changed: int = 0  # how many of the last came after a lasting change, if any did

    def __len__(self) -> int:
        return len(self.own) + len(self.monitored)


@dataclass
class Timeline:
    """`profiles` holds the monitored days that have rows. `load` gives the sample of one of them."""

    reference: Reference
    profiles: Mapping[date, Profile]
    load: Callable[[date], Draw]
    _own: dict[int, Draw] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Tomorrow's longer windows have the baselines of today's shorter ones.
        self.baseline = lru_cache(32)(self._baseline)
        self.is_of, self.figures = cache(self._is_of), lru_cache(32)(self._figures)
        self._cases = lru_cache(RECENT_DAYS)(self._labelled)
        self._fitted = lru_cache(4)(lambda days: recent_reference(self.reference, self.draw(days)))

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds.of(self.reference.monitor)

    @property
    def profiler(self) -> Profiler:
        return self.reference[Profiler]

    def _is_of(self, kinds: tuple[Kind, ...]) -> np.ndarray:
        """For each statistic."""
        return np.array([kind in kinds for kind, _, _ in self.profiler.statistics])

    @cached_property
    def leverage(self) -> np.ndarray:
        """For each statistic: about how far the scores move when its feature moves by one deviation.

        The unit is the scores' deviation, or that of their errors where a model is so good that it is the smaller.
        """
        importance, monitor = self.reference[PermutationImportance], self.reference.monitor
        variances, levels = [importance.score_variance], self.profiler.figures[:, VARIANCE, self.is_of(("level",))]
        variances += [2 * float(levels.mean(axis=0).sum())] if levels.any() else []
        known = {name: (value / 2 / min(variances)) ** 0.5 for name, value in importance.by_feature.items()}
        known = {
            name: value for name, value in known.items() if monitor.feature_of(name) not in monitor.encoded_features
        }
        return np.array([known.get(name, 1.0) for _, name, _ in self.profiler.statistics])

    @cached_property
    def reference_end(self) -> date:
        last = max(self.profiler.days)
        return date.fromordinal(last + _MONDAY) if last >= 0 else date.min

    @property
    def reference_days(self) -> Days:
        return Days(tuple(range(len(self.profiler.days))))

    def between(self, first: date, last: date) -> tuple[date, ...]:
        return tuple(sorted(day for day in self.profiles if first <= day <= last and (last - day).days < RECENT_DAYS))

    def is_settling(self, days: Sequence[date]) -> bool:
        """Whether the last of these days can still revise what the others showed: not once they fill a sample."""
        bars = self.thresholds
        if not bars.lasting_days < len(days) <= bars.settling_days:
            return len(days) <= bars.lasting_days
        return sum(len(self.load(day).labelled_rows) for day in days[:-1]) < JOINED_ROWS

    def before(self, sound: Sequence[date], changed_on: date | None = None) -> Days:
        """The latest of these days, filled up with the reference's."""
        bars = self.thresholds
        monitored = [day for day in sound if day > self.reference_end][-2 * bars.baseline_days :]
        # The parts of a reference without days know nothing of how days vary.
        own = () if self.reference_end == date.min and len(monitored) >= 7 else self.reference_days.own
        rows = self.figures(Days(own, tuple(monitored)))[::-1, ROWS, 0].cumsum()
        count = int(np.clip(rows.searchsorted(bars.baseline_rows) + 1, bars.baseline_days, 2 * bars.baseline_days))
        own, monitored = own[max(len(own) + len(monitored) - count, 0) :], monitored[-count:]
        changed = sum(day >= changed_on for day in monitored) if changed_on else 0
        return Days(own, tuple(monitored), changed if changed < len(own) + len(monitored) else 0)

    def _figures(self, days: Days) -> np.ndarray:
        own = self.profiler.figures
        return np.stack([*(own[at] for at in days.own), *(self.profiles[day].figures for day in days.monitored)])

    def weekdays(self, days: Days) -> np.ndarray:
        own = [number % 7 if (number := self.profiler.days[at]) >= 0 else -1 for at in days.own]
        return np.array([*own, *(day.weekday() for day in days.monitored)])

    def _baseline(self, days: Days) -> DailyBaseline:
        return baseline_of(self.figures(days), self.weekdays(days), days.changed)

    def draws(self, days: Days) -> list[Draw]:
        if days.own and not self._own:
            whole = Draw.of(self.reference.scan)
            parts = parts_of(whole.rows, whole.rows), parts_of(whole.labelled_rows, whole.rows)
            self._own = dict(enumerate(whole.split(*parts, self.profiler.days)))
        return [*(self._own[at] for at in days.own), *map(self.load, days.monitored)]

    def cases(self, days: Days) -> list[Cases]:
        """The labelled rows of each day."""
        return [*(self._cases(Days((at,))) for at in days.own), *(self._cases(Days((), (d,))) for d in days.monitored)]

    def _labelled(self, day: Days) -> Cases:
        return Cases.of(self.reference.task_as(Supervised), self.draws(day)[0].labelled_rows)

    def draw(self, days: Days) -> Draw:
        return Draw.join(self.draws(days), JOINED_ROWS)

    def as_reference(self, days: Days) -> Reference:
        """The reference itself, whose components are fitted already, for as long as the days are mostly its own."""
        if not days.changed and self.reference.pooled_days == 1 and len(days.monitored) <= len(days.own) / 4:
            return self.reference
        since_change = Days(monitored=days.monitored[-days.changed :])
        if days.changed and self.figures(since_change)[:, ROWS, 0].sum() >= self.thresholds.baseline_rows / 4:
            days = since_change
        return self._fitted(self._whole_weeks(days))

    def _whole_weeks(self, days: Days) -> Days:
        """Where that leaves enough. One fit then serves a week of a backfill."""
        weekdays = self.weekdays(days)
        mondays = np.flatnonzero(np.diff([*weekdays, (weekdays[-1] + 1) % 7]) < 0) + 1
        if len(mondays) < 4:
            return Days(days.own, days.monitored)
        first, last, own = mondays[0], mondays[-1], len(days.own)
        return Days(days.own[first:last], days.monitored[max(first - own, 0) : max(last - own, 0)])


def baseline_of(figures: np.ndarray, weekdays: np.ndarray, changed: int = 0) -> DailyBaseline:
    """After a lasting change, its days give each level that it moved by two standard errors.

    Earlier ones still tell how days vary about a level.
    """
    if changed:
        before, after = figures[:-changed].copy(), figures[-changed:]
        # Each day against its own weekday, or a change that began on a Friday would move every level.
        gaps, variances = DailyBaseline.fit(before, weekdays[:-changed]).gaps(after, weekdays[-changed:])
        before[:, MEAN] += np.where(gaps**2 > 4 * variances, gaps, 0)
        figures = np.concatenate([before, after])
    return DailyBaseline.fit(figures, weekdays)
