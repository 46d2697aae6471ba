"""The rows of a window that raised an alarm, measured against those of the sound days before it."""

from dataclasses import dataclass, replace

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.errors.labels import comparable_cases
from whydrift.analyses.errors.loss import Errors, LossBaseline, LossChange, loss_change
from whydrift.analyses.groups import MEAN, ROWS
from whydrift.analyses.inputs import INPUT_COMPONENTS, InputDrift, defects_of, measure_inputs
from whydrift.analyses.inputs.marks import has_one_value_a_day
from whydrift.analyses.profile import INPUT_KINDS, Profiler
from whydrift.base.caching import cached_property
from whydrift.base.cores import in_threads
from whydrift.base.findings import Finding, Row
from whydrift.diagnosis.alarms import OUTCOME_KINDS, Window
from whydrift.diagnosis.probes import Probe, SegmentMean, Statistic
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.diagnosis.timeline import Days
from whydrift.reference.dependence import Dependence
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import Reference
from whydrift.reference.quality import QualityBaselines
from whydrift.reference.recent import Draw
from whydrift.scan import Scan
from whydrift.tasks import Supervised


@dataclass(frozen=True)
class Explanation:
    """What every explanation gives."""

    finding: Finding
    probe: Probe  # its evidence, and how it is followed
    gain: float = 0.0  # the squared error that it explains, for each row
    segments: tuple[Row, ...] = ()
    rise: float = 0.0  # in the loss, as a share of the usual
    is_presumed: bool = False  # blamed only because it came with the rise


@dataclass
class Investigation:
    window: Window

    @property
    def bars(self) -> Thresholds:
        return self.window.timeline.thresholds

    @cached_property
    def before(self) -> Reference:
        return self.window.timeline.as_reference(self.window.before)

    @cached_property
    def draw(self) -> Draw:
        return self.window.timeline.draw(Days(monitored=self.window.days))

    @cached_property
    def scan(self) -> Scan:
        return self.draw.scan(self.before.plan)

    @cached_property
    def inputs(self) -> InputDrift:
        window, moved, before = self.window, self.window.alarmed(*INPUT_KINDS), self.before
        # Recent days have no component yet, and harm will call for the slowest.
        kinds = [Expectation] if self.is_harmed and self.scan.labelled_count else []
        list(in_threads(lambda kind: before.provide([kind]), [*kinds, *reversed(INPUT_COMPONENTS)]))
        # The few days since a release or a change cannot show what a column never does.
        longer = window.timeline.as_reference(replace(window.before, changed=0)).provide([QualityBaselines])
        scan = self.scan if longer is before else self.draw.scan(longer.plan)
        defects = defects_of(longer, scan, moved, with_rules=True)
        day = Day(window.days[-1], self.scan)
        return measure_inputs(before, day, self.scan, moved, defects)

    @cached_property
    def links_kept(self) -> dict[str, float]:
        """The fraction of each feature's correlations that remains, among the features that can still show any.

        A defect takes a feature's correlations and its partners', and so does a season that crowds it into one bin.
        """
        positions = self.inputs.positions
        unlinkable = {change.feature for change in self.inputs.changes if change.defect}
        for name, cells in positions.items():
            usual = self.before.scan.columns[name].counts
            if np.bincount(cells).max() / len(cells) >= (1 + usual.max() / usual.sum()) / 2:
                unlinkable.add(name)
        kept = self.before[Dependence].without(unlinkable).kept(positions, [np.arange(self.scan.row_count)])
        return {name: float(fractions[0]) for name, (fractions, _) in kept.items()}

    def is_dealt_wrongly(self, name: str) -> bool:
        return self.links_kept.get(name, 1) < 1 - 2 * self.bars.least_part

    def jumped(self, name: str) -> bool:
        """By itself. A new month jumps too, and so does a cold spell, which takes the felt temperature with it."""
        window, bars = self.window, self.bars
        own = window.positions(INPUT_KINDS, name)
        jumps = (window.alarms[own] >= bars.certain) & (np.abs(window.gaps[own]) >= 1.5 * bars.least_shift)
        copies = self.before[Dependence].near_copies(name)
        if not (self.is_sudden and jumps.any() and copies.isdisjoint(window.alarmed("location", "novelty"))):
            return False
        return not has_one_value_a_day(name, self.before.scan.sample.rows)

    @property
    def is_labelled(self) -> bool:
        """Whether the labels would show harm, if there were any."""
        window = self.window
        rows = window.timeline.figures(Days(monitored=window.days))[:, ROWS, window.positions(["excess"])]
        return bool(rows.sum() >= self.bars.fewest_rows)

    @property
    def is_sudden(self) -> bool:
        """What takes over a week to show is the world's doing, unless it bears a mark of broken data."""
        return len(self.window.days) < self.bars.shift_days

    @property
    def is_harmed(self) -> bool:
        return bool(self.window.alarmed(*OUTCOME_KINDS))

    @property
    def loss_z_score(self) -> float:
        return self.window.z_score("loss", "excess", "sharpness")

    @cached_property
    def errors(self) -> Errors | None:
        """None where either side has too few labels."""
        before = self.before
        task = before.task_as(Supervised)
        if not (self.scan.labelled_count and before.provide([Expectation])[Expectation].held_out):
            return None
        if len(cases := comparable_cases(before, task, self.scan).cases) < 10:
            return None
        return Errors(
            task, cases, before[Expectation].of(before, cases.table), before.provide([LossBaseline])[LossBaseline].cap
        )

    @cached_property
    def change(self) -> LossChange:
        assert self.errors
        return loss_change(self.before, self.errors, self.inputs, [day.weekday() for day in self.window.days])

    def regret(self, version: str | None) -> float:
        """Against a surrogate of the model that served last, less what that model's own was on its days.

        The profile's is against the reference's model, which a season may suit better than any that has served since.
        """
        profiler = self.before.provide([Profiler])[Profiler]
        if ("regret", "", 0) not in profiler.statistics:
            return np.nan
        at, profile = profiler.statistics.index(("regret", "", 0)), profiler.measure(self.before, self.scan)
        own = profile.versions.get(version or "")
        usual = np.average(profiler.figures[:, MEAN, at], weights=profiler.figures[:, ROWS, at] + 1e-9)
        return float((own.figures["regret"] if own else profile.figures[:, at])[MEAN] - usual)

    def probe(self, measure: int | Statistic | SegmentMean) -> Probe:
        """A number is the position of one of the profile's statistics."""
        window = self.window
        if isinstance(measure, int):
            measure = Statistic(*window.timeline.profiler.statistics[measure])
        return Probe.fit(window.timeline, measure, window.before, window.days)

    def loss_probe(self) -> Probe:
        """Whichever statistic of the whole day's loss shows the change best."""
        positions = self.window.positions(["excess", "sharpness", "loss"])
        return self.probe(int(positions[self.window.z_scores[positions].argmax()]))
