"""What arrived for a day, and what the reference shows to be usual."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from whydrift.base.rows import DAY
from whydrift.scan import Scan

WEEKS = 8  # that set the usual volume: enough that a campaign of a month does not become the norm


@dataclass(frozen=True)
class FeedBaseline:
    labelled_share: float
    repeated_share: float | None = None
    last_day: date | None = None
    rows: tuple[int, ...] = ()  # of each of its last days, with 0 for an empty one
    is_of_log: bool = True  # a source of its own may be a sample, so it shows only which days are empty
    unit: float = 1.0  # the mean weight of its rows

    @classmethod
    def of(cls, reference: Scan, is_of_log: bool) -> "FeedBaseline":
        share, repeated = reference.labelled_count / reference.row_count, reference.ids.repeated_share
        days, unit = (
            reference.sample.rows[DAY].drop_null().to_numpy(),
            reference.total_weight / reference.row_count or 1,
        )
        if not len(days):
            return cls(share, is_of_log=is_of_log, unit=unit)
        counts = np.bincount((days - days.min()).astype(int)) * reference.row_count / len(reference.sample.rows)
        rows = tuple(map(round, counts[-7 * WEEKS :].tolist()))
        return cls(share, repeated if is_of_log else None, days.max().item(), rows, is_of_log, unit)


@dataclass(frozen=True)
class Intake:
    """It holds its baseline, so that a day can be judged after its reference's samples have been removed."""

    rows: int
    labelled: int
    repeated_share: float | None = None  # of the distinct rows
    undated: int = 0  # rows of the whole source whose time cannot be read
    baseline: FeedBaseline | None = None  # None for a day stored in format 0001, which only informs later days
    weighted_rows: int | None = None  # rows of the reference's mean weight: a new sampling rate leaves this as it was

    @property
    def volume(self) -> int:
        return self.weighted_rows or self.rows

    @classmethod
    def of(cls, scan: Scan, baseline: FeedBaseline) -> "Intake":
        undated = sum(problem.count for problem in scan.problems if problem.out_of)
        weighted = round(scan.total_weight / baseline.unit) if scan.sample.weight else None
        return cls(scan.row_count, scan.labelled_count, scan.ids.repeated_share, undated, baseline, weighted)
