"""A classifier's confusion matrix, and its figures by class."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Results
from whydrift.reference.fitted import Reference
from whydrift.tasks import Totals
from whydrift.tasks.class_metrics import of_class
from whydrift.tasks.classification import Classifier


@dataclass(frozen=True)
class Confusion:
    """A row of `confusion`."""

    actual: str
    predicted: str
    row_count: int
    share: float
    reference_share: float | None


@dataclass(frozen=True)
class ClassPerformance:
    """A row of `class_performance`."""

    class_name: str
    metric: str
    reference_value: float | None
    value: float | None
    lower: float | None
    upper: float | None
    reason: str | None


def measure_classes(reference: Reference, day: Day) -> Results:
    names = reference.task_as(Classifier).class_names
    now, before = (scan.segments[0].totals for scan in (day.scan, reference.scan))
    if not now.count:
        return Results()
    by_class = [
        ClassPerformance(
            name, each.name, each.measure(before).value if before.count else None, **vars(each.measure(now))
        )
        for at, name in enumerate(names)
        for each in of_class(at)
    ]
    shares, usual = _shares(now), _shares(before)
    cells = [
        Confusion(*pair, round(share * now.count), share, usual[at] if usual else None)
        for at, (pair, share) in enumerate(zip(product(names, names), shares, strict=False))
        if share or (usual and usual[at])
    ]
    return Results({"confusion": list(map(vars, cells)), "class_performance": list(map(vars, by_class))})


def _shares(totals: Totals) -> list[float]:
    return (np.ravel(totals.sums["confusion"]) / totals.weight).tolist() if "confusion" in totals.sums else []
