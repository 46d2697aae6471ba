"""Every feature of a day, looked at from each side."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from whydrift.analyses.analysis import Day
from whydrift.analyses.inputs.impact import Impacts
from whydrift.analyses.inputs.marks import broken_rule
from whydrift.analyses.inputs.population import LEAST_BACKING, Shift, explain_shift
from whydrift.base.phrases import figure, percent, quoted
from whydrift.base.rows import numbers
from whydrift.reference.dependence import Dependence
from whydrift.reference.drift import DriftBaselines, Move, distance
from whydrift.reference.fitted import Reference
from whydrift.reference.quality import Defect, QualityBaselines
from whydrift.reference.surrogate import PermutationImportance, mean_square
from whydrift.scan import Scan
from whydrift.scan.bins import CategoryBins

FAR = 0.25
INPUT_COMPONENTS = DriftBaselines, QualityBaselines, Dependence, PermutationImportance


@dataclass(frozen=True)
class FeatureChange:
    """An unusual feature.

    `manner` is `defect` for a mark of broken data, `alone` where the features that go with it did not move, `driver`
    where they did, `unclear` where none goes with it, and `correlate` where a driver accounts for it.
    """

    feature: str
    manner: Literal["defect", "alone", "unclear", "driver", "correlate"]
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
class InputDrift:
    moves: dict[str, Move]
    changes: list[FeatureChange]  # by falling displacement
    displacements: dict[str, float]  # of every feature
    shift: Shift
    well_linked: set[str]
    rows: pa.Table  # the day's sample
    positions: dict[str, np.ndarray]  # the bins of those rows
    impacts: Impacts | None


def defects_of(reference: Reference, scan: Scan, unusual: Collection[str], with_rules: bool) -> dict[str, Defect]:
    quality, rows, defects = reference[QualityBaselines].by_column, reference.scan.sample.rows, {}
    for name in reference.monitor.feature_names:
        defect = quality[name].defect(scan, name, reference.plan.bins[name], name in unusual)
        if with_rules and not (defect or quality[name].breakage):
            defect = broken_rule(name, rows, scan.sample.rows, quality[name].is_daily)
        if defect:
            defects[name] = defect
    return defects


def measure_inputs(
    reference: Reference,
    day: Day,
    scan: Scan,
    unusual: Collection[str] | None = None,
    defects: dict[str, Defect] | None = None,
) -> InputDrift:
    """`scan` is the day's, pooled with those before it where days are thin.

    A caller that knows better than this reference which features moved, and which bear marks, may say so.
    """
    names, bins, weekday = reference.monitor.feature_names, reference.plan.bins, day.date.weekday()
    drift_baselines, quality = reference[DriftBaselines], reference[QualityBaselines].by_column
    moves = drift_baselines.moves(scan, weekday)
    if unusual is not None:
        moves = {
            name: replace(move, unusual=name in unusual, real=float(name in unusual)) for name, move in moves.items()
        }
    if defects is None:
        defects = defects_of(reference, day.scan, {name for name in names if moves[name].unusual}, with_rules=False)
    moved = sorted((name for name in names if moves[name].unusual), key=lambda name: -moves[name].distance)
    # A population can pile up on one value or scale a skewed feature, but then its companions say so.
    doubtful = {name for name, defect in defects.items() if defect.kind in ("stuck", "unit")}
    counts = {name: scan.columns[name].counts for name in names}

    def shift_among(sound: list[str]) -> Shift:
        if not (candidates := [name for name in moved if name in sound]):
            return Shift((), {})
        return explain_shift(candidates, sound, counts, reference.positions, drift_baselines.by_feature, weekday)

    shift = shift_among([name for name in names if name not in defects or name in doubtful])
    vouched = {driver.feature for driver in shift.drivers if driver.backing > 3 * LEAST_BACKING}
    defects = {name: defect for name, defect in defects.items() if name not in vouched}
    if any(driver.feature in defects for driver in shift.drivers):
        shift = shift_among([name for name in names if name not in defects])

    positions = {name: bins[name].positions(scan.sample.rows, name) for name in names}
    weights = shift.weights(reference.positions) if shift.drivers else None
    reweighted = None if weights is None else (reference.positions, weights)
    unlinkable = {
        *defects,
        *shift.alone,
        *(driver.feature for driver in shift.drivers if driver.backing <= LEAST_BACKING),
    }
    # Bins no longer resolve a feature that moved far, and one with a value a day goes with the others by chance.
    unlinkable |= {name for name in names if moves[name].distance > FAR or quality[name].is_daily}
    lost, well_linked = reference[Dependence].lost(positions, unlinkable, reweighted)

    unlinked = [link.feature for group in lost for link in group]
    impacts = Impacts.of(reference, scan.sample.rows, {*moved, *defects, *unlinked})
    # Sampling alone displaces the scores a little, most of all through the features that matter most.
    real = {name: 1.0 if name in defects else moves[name].real for name in names}
    displacements = {
        name: part and part * mean_square(impacts.displacement(name)) for name, part in real.items() if impacts
    }
    for name in (name for name, defect in defects.items() if defect.kind in ("unit", "range")):
        if impacts:  # on a thin day the refitted surrogate can take any column for the one that tells the day
            displacements[name] = max(displacements[name], mean_square(impacts.displacement(name, impacts.quiet)))
    backing = {driver.feature: driver.backing for driver in shift.drivers}
    changes = {}
    for name in dict.fromkeys([*defects, *moved]):
        change = FeatureChange(name, "correlate", "", moves[name].distance, displacements.get(name))
        if defect := defects.get(name):
            change = replace(change, manner="defect", evidence=defect.evidence, defect=defect)
        else:
            change = replace(
                change, evidence=_describe(reference, scan, name, drift_baselines.by_feature[name].counts[weekday])
            )
            if name in shift.alone:
                change = replace(change, manner="alone")
            elif name in backing:
                change = replace(change, manner="driver" if backing[name] > LEAST_BACKING else "unclear")
        changes[name] = change
    for group in lost:
        for link in group:
            if impacts:
                displacements[link.feature] += min(1 - link.kept, 2) * impacts.importance(link.feature)
            rivals = tuple(other.feature for other in group if other is not link)
            changes[link.feature] = FeatureChange(
                link.feature,
                "defect",
                link.evidence,
                1 - link.kept,
                displacements.get(link.feature),
                Defect("link", link.evidence),
                rivals,
            )
    ranked = sorted(changes.values(), key=lambda change: (-(change.displacement or 0), -change.distance))
    return InputDrift(moves, ranked, displacements, shift, well_linked, scan.sample.rows, positions, impacts)


def _describe(reference: Reference, scan: Scan, name: str, usual: np.ndarray) -> str:
    """By the median where that tells the story, and otherwise by the bin that gained most."""
    bins, today = reference.plan.bins[name], scan.columns[name].counts
    now, before = today / today.sum(), usual / usual.sum()
    if not isinstance(bins, CategoryBins) and np.count_nonzero(usual) > 4:
        values = [numbers(each.sample.rows, name) for each in (scan, reference.scan)]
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
