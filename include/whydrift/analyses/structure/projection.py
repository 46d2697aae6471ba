"""Has a projection's component turned, or do its factors no longer rebuild the rows?"""

from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.structure.common import (
    MOST_NAMED,
    axis_names,
    earlier_scans,
    in_words,
    leading,
    reference_periods,
    suspects_of,
)
from whydrift.analyses.structure.components import PERIOD_ROWS, FactorBaseline, FactorComparison, not_compared
from whydrift.base.findings import Finding, Results
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.scan import Scan
from whydrift.tasks.factors import Factors
from whydrift.tasks.projection import Projection
from whydrift.tasks.space import Space

GRAVE_ANGLE, GRAVE_ERROR_RATIO = np.radians(25), 1.5  # from here a lasting change asks for retraining


def _factors(reference: Reference) -> Factors:
    return reference.task_as(Projection).factors(reference.plan.fitted)


def _points(reference: Reference, scan: Scan, most: int | None = PERIOD_ROWS) -> np.ndarray:
    return Space.of(reference.plan.fitted).points(reference.monitor, scan.sample.rows[:most])


@dataclass(frozen=True)
class ProjectionBaseline:
    name: ClassVar[str] = "projection/2"
    usual: FactorBaseline

    @classmethod
    def fit(cls, reference: Reference) -> "ProjectionBaseline":
        scan = reference.scan
        points = _points(reference, scan, None)
        return cls(
            FactorBaseline.of(_factors(reference), points, reference_periods(reference), scan.segments[0].totals)
        )


def examine_projection(reference: Reference, day: Day) -> Results:
    method, days = reference.monitor.projection.method, reference.pooled_days
    if (scan := day.pooled(days)).row_count < FEWEST_ROWS:
        return Results(not_compared(method, f"fewer than {FEWEST_ROWS} rows"))
    comparison = FactorComparison(
        Space.of(reference.plan.fitted),
        _factors(reference),
        reference[ProjectionBaseline].usual,
        _points(reference, scan),
        scan.segments[0].totals,
        day.date.weekday(),
    )
    before, previous = earlier_scans(day, days, 2 * days - 1), None
    if sum(each.row_count for each in before) >= FEWEST_ROWS:
        previous = _points(reference, reduce(Scan.merge, before))
    return Results(comparison.tables(method, previous), _findings(comparison))


def _findings(comparison: FactorComparison) -> list[Finding]:
    space, rotated, angles = comparison.space, comparison.rotated, comparison.angles
    if not (rotated or comparison.error_rose):
        return []
    sentences = [
        f"Component {position + 1} turned by {np.degrees(angles[position]):.0f}° "
        f"(cosine {np.cos(angles[position]):.2f}), "
        f"mostly in {in_words(axis_names(space, leading(comparison.turn(position))))}."
        for position in rotated[:MOST_NAMED]
    ]
    grave = bool((angles[rotated] >= GRAVE_ANGLE).any())
    if comparison.error_rose:
        grave |= comparison.error >= GRAVE_ERROR_RATIO * comparison.usual_error
        suspects = suspects_of(space, comparison.error_rises, "the rise in reconstruction error")
        sentences.append(
            f"The reconstruction error is {comparison.error:.3g}, usually {comparison.usual_error:.3g}; "
            f"it rose most in {in_words([suspect.feature for suspect in suspects])}."
        )
    else:
        suspects = suspects_of(space, np.sum([comparison.turn(p) for p in rotated], axis=0), "the components' turn")
    return [Finding("components", "population", "lasting" if grave else "never", " ".join(sentences), suspects)]
