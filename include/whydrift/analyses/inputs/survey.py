"""Every feature of a day, looked at from each side."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from whydrift.analyses.inputs.defects import Defect, Norms
from whydrift.analyses.inputs.habits import Habits, Move, distance
from whydrift.analyses.inputs.impact import Impacts
from whydrift.analyses.inputs.links import Links
from whydrift.analyses.inputs.population import CLEAR, Shift, explain_shift
from whydrift.analyses.learning.surrogate import mean_square
from whydrift.analyses.phrases import figure, percent, quoted
from whydrift.analyses.study import Day, Study
from whydrift.rows import numbers
from whydrift.scan import Scan
from whydrift.scan.bins import CategoryBins

FAR = 0.25


@dataclass(frozen=True)
class Change:
    """An unusual feature.

    `manner` is `defect` for a mark of broken data, `alone` where the features that go with it did not move, `root`
    where they did, `unclear` where none goes with it, and `follower` where a root accounts for it.
    """

    feature: str
    manner: Literal["defect", "alone", "unclear", "root", "follower"]
    evidence: str
    distance: float
    displacement: float | None  # the mean square by which it moved the scores; None where there are none
    defect: Defect | None = None
    rivals: tuple[str, ...] = ()  # features that fit the same evidence as well

    @property
    def kind_of_fault(self) -> str:
        """Values that were moved, rather than replaced, may also have crawled there."""
        return "broken_input" if self.defect and self.defect.kind not in ("unit", "range") else "displaced_input"


@dataclass(frozen=True)
class Survey:
    moves: dict[str, Move]
    changes: list[Change]  # by falling displacement
    displacements: dict[str, float]  # of every feature
    shift: Shift
    well_linked: set[str]
    rows: pa.Table  # the day's sample
    positions: dict[str, np.ndarray]  # the bins of those rows
    impacts: Impacts | None


def survey_inputs(study: Study, day: Day, scan: Scan) -> Survey:
    """`scan` is the day's, pooled with those before it where days are thin."""
    names, bins, weekday = study.monitor.feature_names, study.reference.plan.bins, day.date.weekday()
    habits, norms = study.lesson(Habits), study.lesson(Norms).by_column
    moves = habits.moves(scan, weekday)
    defects = {name: d for name in names if (d := norms[name].defect(day.scan, name, bins[name], moves[name].unusual))}

    moved = sorted((name for name in names if moves[name].unusual), key=lambda name: -moves[name].distance)
    # A population can pile up on one value or scale a skewed feature, but then its companions say so.
    doubtful = {name for name, defect in defects.items() if defect.kind in ("stuck", "unit")}
    counts = {name: scan.columns[name].counts for name in names}

    def shift_among(sound: list[str]) -> Shift:
        candidates = [name for name in moved if name in sound]
        return explain_shift(candidates, sound, counts, study.reference_positions, habits.by_feature, weekday)

    shift = shift_among([name for name in names if name not in defects or name in doubtful])
    vouched = {root.feature for root in shift.roots if root.backing > 3 * CLEAR}
    defects = {name: defect for name, defect in defects.items() if name not in vouched}
    if any(root.feature in defects for root in shift.roots):
        shift = shift_among([name for name in names if name not in defects])

    positions = {name: bins[name].positions(scan.sample.rows, name) for name in names}
    weights = shift.weights(study.reference_positions) if shift.roots else None
    reweighted = None if weights is None else (study.reference_positions, weights)
    unlinkable = {*defects, *shift.alone, *(root.feature for root in shift.roots if root.backing <= CLEAR)}
    # Bins no longer resolve a feature that moved far, and one with a value a day goes with the others by chance.
    unlinkable |= {name for name in names if moves[name].distance > FAR or norms[name].is_daily}
    lost, well_linked = study.lesson(Links).lost(positions, unlinkable, reweighted)

    unlinked = [link.feature for group in lost for link in group]
    impacts = Impacts.of(study, scan.sample.rows, {*moved, *defects, *unlinked})
    # Sampling alone displaces the scores a little, most of all through the features that matter most.
    real = {name: 1.0 if name in defects else moves[name].real for name in names}
    displacements = {
        name: part and part * mean_square(impacts.displacement(name)) for name, part in real.items() if impacts
    }
    backing = {root.feature: root.backing for root in shift.roots}
    changes = {}
    for name in dict.fromkeys([*defects, *moved]):
        change = Change(name, "follower", "", moves[name].distance, displacements.get(name))
        if defect := defects.get(name):
            change = replace(change, manner="defect", evidence=defect.evidence, defect=defect)
        else:
            change = replace(change, evidence=_describe(study, scan, name, habits.by_feature[name].counts[weekday]))
            if name in shift.alone:
                change = replace(change, manner="alone")
            elif name in backing:
                change = replace(change, manner="root" if backing[name] > CLEAR else "unclear")
        changes[name] = change
    for group in lost:
        for link in group:
            if impacts:
                displacements[link.feature] += min(1 - link.kept, 2) * impacts.reliance(link.feature)
            rivals = tuple(other.feature for other in group if other is not link)
            changes[link.feature] = Change(
                link.feature,
                "defect",
                link.evidence,
                1 - link.kept,
                displacements.get(link.feature),
                Defect("link", link.evidence),
                rivals,
            )
    ranked = sorted(changes.values(), key=lambda change: (-(change.displacement or 0), -change.distance))
    return Survey(moves, ranked, displacements, shift, well_linked, scan.sample.rows, positions, impacts)


def _describe(study: Study, scan: Scan, name: str, usual: np.ndarray) -> str:
    """By the median where that tells the story, and otherwise by the bin that gained most."""
    bins, today = study.reference.plan.bins[name], scan.columns[name].counts
    now, before = today / today.sum(), usual / usual.sum()
    if not isinstance(bins, CategoryBins) and np.count_nonzero(usual) > 4:
        values = [numbers(each.sample.rows, name) for each in (scan, study.reference.scan)]
        if all(np.isfinite(each).any() for each in values):
            median, usual_median = (np.median(each[np.isfinite(each)]) for each in values)
            balance = np.abs(now.cumsum() - before.cumsum()).max()
            if figure(median) != figure(usual_median) and balance > 0.3 * distance(now, before) ** 0.5:
                return f"the median of {name} is {figure(median)}, usually {figure(usual_median)}"
    position = int((now - before).argmax())
    label = bins.labels[position]
    if isinstance(bins, CategoryBins):
        label = quoted(label) if position < bins.named else label.strip("()")
    else:
        label = f"in {label}" if label.startswith("(") else label.removeprefix("= ")
    return f"{name} is {label} in {percent(now[position])} of rows, usually {percent(before[position])}"
