"""Which statistics have left their recent range, and since when. An alarm starts a search; it pages nobody."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from whydrift.analyses.changepoints import DailyBaseline
from whydrift.analyses.groups import ROWS
from whydrift.analyses.profile import INPUT_KINDS, PLACE_KINDS, SCORE_KINDS, WHOLE_KINDS, Kind
from whydrift.base.caching import cached_property
from whydrift.diagnosis.timeline import Days, Timeline

_RISING: tuple[Kind, ...] = ("loss", "excess", "sharpness", "regret", "bin_excess", "segment_excess")
_FALLING: tuple[Kind, ...] = ("dependence", "fidelity")
_FAMILIES: tuple[tuple[Kind, ...], ...] = (
    INPUT_KINDS,
    SCORE_KINDS,
    ("regret",),
    WHOLE_KINDS,
    ("bin_excess", "bin_level"),
    ("segment_excess",),
)
OUTCOME_KINDS = (*WHOLE_KINDS, *PLACE_KINDS)


@dataclass(frozen=True)
class Window:
    """The last few days, beside the sound days before them."""

    timeline: Timeline
    days: tuple[date, ...]
    before: Days

    @property
    def baseline(self) -> DailyBaseline:
        return self.timeline.baseline(self.before)

    @property
    def rows(self) -> float:
        return float(self.timeline.figures(Days(monitored=self.days))[:, ROWS, 0].sum())

    @property
    def is_thin(self) -> bool:
        return self.rows < self.timeline.thresholds.baseline_rows / 5

    def gaps_of(self, days: tuple[date, ...]) -> tuple[np.ndarray, np.ndarray]:
        some = Days(monitored=days)
        return self.baseline.gaps(self.timeline.figures(some), self.timeline.weekdays(some))

    @cached_property
    def _gaps(self) -> tuple[np.ndarray, np.ndarray]:
        return self.gaps_of(self.days)

    @property
    def gaps(self) -> np.ndarray:
        return self._gaps[0]

    @property
    def variances(self) -> np.ndarray:
        """Of the gaps, on ordinary days. Infinite where a statistic was not measured."""
        return self._gaps[1]

    @cached_property
    def by_day(self) -> np.ndarray:
        """Days × (gap, variance) × statistics."""
        return np.array([self.gaps_of((day,)) for day in self.days])

    @cached_property
    def z_scores(self) -> np.ndarray:
        """Positive in the direction of harm."""
        z_scores, is_of = self.baseline.z_scores(*self._gaps), self.timeline.is_of
        return np.select([is_of(_RISING), is_of(_FALLING)], [z_scores, -z_scores], np.abs(z_scores))

    @cached_property
    def alarms(self) -> np.ndarray:
        """The z-score of each statistic that is beyond chance, large enough, and still away on the last day."""
        bars = self.timeline.thresholds
        limits, measured = np.zeros(len(self.gaps)), np.isfinite(self.variances)
        for family in _FAMILIES:
            own = self.timeline.is_of(family)
            limits[own] = bars.bar(int((own & measured).sum()) * len(bars.windows) // 2)
        found = (self.z_scores >= limits) & self._is_large()
        if found.any():
            by_day = self.by_day
            parts = np.where(np.isfinite(by_day[:, 1]), by_day[:, 0] / np.where(found, self.gaps, 1), 0)
            found &= parts[-1] >= 1 / 3
            # Rows come in parties and storms, so a few of them in one place on one day are no alarm.
            rows = self.timeline.figures(Days(monitored=self.days))[:, ROWS]
            repeats = ((parts >= 1 / 2) & (rows >= np.minimum(5, rows[:, :1] / 12))).sum(axis=0) >= max(
                2, len(self.days) / 2
            )
            found &= ~self.timeline.is_of(PLACE_KINDS) | repeats | (rows[-1] >= bars.baseline_rows / 5)
        return np.where(found, self.z_scores, 0)

    def _is_large(self) -> np.ndarray:
        """Outcomes in one place count by what they add to the whole day's."""
        bars, gaps = self.timeline.thresholds, np.abs(self.gaps)
        large = gaps >= np.where(self.timeline.is_of(INPUT_KINDS), bars.least_shift, bars.least_rise)
        if len(whole := self.positions(["excess"])):
            rows = self.timeline.figures(Days(monitored=self.days))[:, ROWS].sum(axis=0)
            added = gaps * np.where(self.timeline.is_of(("bin_excess", "bin_level")), rows / max(rows[whole[0]], 1), 1)
            loss, level = self.positions(["loss"])[0], self.positions(["level"])
            units = np.where(
                self.timeline.is_of(("level", "bin_level")),
                self.baseline.within[level].max() ** 0.5,
                self.baseline.centres[:, loss].mean(),
            )
            large = np.where(
                self.timeline.is_of((*OUTCOME_KINDS, "regret")), added >= bars.least_rise / 2 * units, large
            )
        return large

    def positions(self, kinds: Sequence[Kind], column: str | None = None) -> np.ndarray:
        found = np.flatnonzero(self.timeline.is_of(tuple(kinds)))
        statistics = self.timeline.profiler.statistics
        return found if column is None else np.array([at for at in found if statistics[at][1] == column], np.intp)

    def z_score(self, *kinds: Kind) -> float:
        """The highest."""
        return float(self.z_scores[self.positions(kinds)].max(initial=0))

    def alarmed(self, *kinds: Kind) -> dict[str, int]:
        """For each column with an alarm of these kinds, the position of its loudest. The loudest column is first."""
        found: dict[str, int] = {}
        raised = np.flatnonzero(self.timeline.is_of(kinds) * self.alarms).tolist()
        for at in sorted(raised, key=lambda at: -self.alarms[at]):
            found.setdefault(self.timeline.profiler.statistics[at][1], at)
        return found

    def level(self, kind: Kind) -> tuple[float, float]:
        """Of a statistic of the whole day: on the days before, and in the window. NaN where it is not measured."""
        for at in self.positions([kind]):
            if np.isfinite(self.variances[at]):
                usual = float(self.baseline.centres[[day.weekday() for day in self.days], at].mean())
                return usual, usual + float(self.gaps[at])
        return np.nan, np.nan


@dataclass(frozen=True)
class Scanner:
    """`sound` ends with the day that is judged. `changed_on` is the first day after the last lasting change."""

    timeline: Timeline
    sound: tuple[date, ...]
    troubled: frozenset[date] = frozenset()  # these may be in a window, and never in a baseline
    changed_on: date | None = None

    def since(self, first: date) -> Window:
        earlier = [day for day in self.sound if day < first]
        before = self.timeline.before([day for day in earlier if day not in self.troubled], self.changed_on)
        return Window(self.timeline, self.sound[len(earlier) :], before)

    @cached_property
    def windows(self) -> list[Window]:
        """None reaches back over a lasting change, whose own first days are its baseline."""
        bars, usable = self.timeline.thresholds, len(self.sound)
        if self.changed_on:
            usable = max(sum(day >= self.changed_on for day in self.sound) - bars.lasting_days, 1)
        return [self.since(self.sound[-length]) for length in sorted({min(each, usable) for each in bars.windows})]

    def loudest(self, wanted: Callable[[Window], np.ndarray]) -> Window | None:
        """The window that starts where the loudest alarm among these statistics most likely began."""
        alarmed = [(window.alarms * wanted(window), window) for window in self.windows]
        if not (alarmed := [(alarms, window) for alarms, window in alarmed if alarms.any()]):
            return None
        at = int(np.max([alarms for alarms, _ in alarmed], axis=0).argmax())
        longest = [window for alarms, window in alarmed if alarms[at]][-1]
        gaps = longest.by_day[:, :, at]
        ratios = gaps[:, 0] / np.sqrt(gaps[:, 1]) * np.sign(longest.gaps[at])
        # The least-squares date of a step.
        first = int((ratios[::-1].cumsum() / np.sqrt(np.arange(1, len(ratios) + 1)))[::-1].argmax())
        dated = self.since(longest.days[first])
        return dated if (dated.alarms * wanted(dated)).any() else max(alarmed, key=lambda each: each[0][at])[1]
