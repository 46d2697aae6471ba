"""Labelled rows that can be compared with the reference's, while some labels are still on their way."""

from dataclasses import dataclass

import numpy as np

from whydrift.reference.design import Cases
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import scored
from whydrift.scan import Scan
from whydrift.tasks import Supervised
from whydrift.tasks.classification import Classifier

COMPLETE = 0.99  # of the reference's labelled share
_EXPECTED_ROWS = 5_000


@dataclass(frozen=True)
class Labelled:
    cases: Cases
    arrived: float  # the labelled share, over the reference's
    discount: float = 1.0  # on the mean loss, for labels yet to come that could all be right

    @property
    def complete(self) -> bool:
        return self.arrived >= COMPLETE


def comparable_cases(reference: Reference, task: Supervised, scan: Scan) -> Labelled:
    """The first labels are often of one kind, so the model gets the benefit of the doubt on those that are missing."""
    cases, usual = Cases.of(task, scan.sample.labelled_rows), reference.scan
    arrived = min(scan.labelled_count / scan.row_count * usual.row_count / usual.labelled_count, 1.0)
    if arrived >= COMPLETE or not len(cases):
        return Labelled(cases, arrived)
    if not isinstance(task, Classifier):
        return Labelled(cases, arrived, discount=arrived)
    everyone = scored(task, scan.sample.rows)[:_EXPECTED_ROWS]
    expected = task.by_class(reference[Expectation].of(reference, everyone).outcomes).mean(axis=0)
    seen = task.by_class(cases.outcomes).mean(axis=0) * arrived
    # The missing labels go to the classes that fall short of expectation; rows are then thinned to that mix.
    shortfall = np.maximum(expected - seen, 0)
    whole = seen + shortfall / shortfall.sum() * (1 - arrived)
    present = whole > 0.01
    chances = np.minimum((seen[present] / whole[present]).min() * whole / np.maximum(seen, 1e-12), 1)
    kept = np.random.default_rng(0).random(len(cases)) < chances[cases.labels.astype(np.intp)]
    return Labelled(cases.where(kept), arrived)
