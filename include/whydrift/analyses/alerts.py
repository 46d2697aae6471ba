"""The figures that only a team's own rules need: how many labels have come, and a PSI by segment."""

from collections.abc import Iterator

import numpy as np

from whydrift.analyses.drift import Psi
from whydrift.base.rows import KEY, numbers
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.scan import Scan
from whydrift.scan.segments import Conditions, SegmentTally, groups
from whydrift.tasks import Totals

MOSTLY_LABELLED = 0.9  # of the reference's labelled share


def arrived(reference: Reference, scan: Scan) -> float:
    """The labelled share, over the reference's."""
    usual = reference.scan.labelled_count / reference.scan.row_count
    return min(scan.labelled_count / scan.row_count / (usual or 1), 1)


def psi_by_segment(
    reference: Reference, scan: Scan, column: str, by: tuple[str, ...]
) -> Iterator[tuple[SegmentTally, Psi]]:
    before, after = (dict(_counts_by_segment(reference, each, column, by)) for each in (reference.scan, scan))
    for conditions, (counts, distinct) in after.items():
        if conditions in before and distinct >= FEWEST_ROWS:
            usual, usual_distinct = before[conditions]
            psi = Psi.of(usual, counts, (usual_distinct / usual.sum(), distinct / counts.sum()))
            yield SegmentTally(conditions, distinct, Totals()), psi


def _counts_by_segment(
    reference: Reference, scan: Scan, column: str, by: tuple[str, ...]
) -> Iterator[tuple[Conditions, tuple[np.ndarray, int]]]:
    """By bin, with the effective number of rows. No tally holds a column by segment, so these are of the sample."""
    table, bins = scan.sample.rows, reference.plan.bins[column]
    positions, keys = bins.positions(table, column), numbers(table, KEY)
    for conditions, rows in groups(table, by, reference.plan):
        copies = np.unique(keys[rows], return_counts=True)[1]
        yield conditions, (np.bincount(positions[rows], minlength=bins.size), len(rows) ** 2 // int(copies @ copies))
