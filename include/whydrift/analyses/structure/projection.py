"""A projection's factors on the day's rows, beside the reference's."""

from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.structure.common import (
    earlier_scans,
    reference_periods,
)
from whydrift.analyses.structure.components import PERIOD_ROWS, FactorBaseline, FactorComparison
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.scan import Scan
from whydrift.tasks.factors import Factors
from whydrift.tasks.projection import Projection
from whydrift.tasks.space import Space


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


def compare_factors(reference: Reference, day: Day) -> FactorComparison | None:
    if (scan := day.pooled(reference.pooled_days)).row_count < FEWEST_ROWS:
        return None
    return FactorComparison(
        Space.of(reference.plan.fitted),
        _factors(reference),
        reference[ProjectionBaseline].usual,
        _points(reference, scan),
        scan.segments[0].totals,
        day.date.weekday(),
    )


def previous_points(reference: Reference, day: Day) -> np.ndarray | None:
    before = earlier_scans(day, reference.pooled_days, 2 * reference.pooled_days - 1)
    enough = sum(each.row_count for each in before) >= FEWEST_ROWS
    return _points(reference, reduce(Scan.merge, before)) if enough else None
