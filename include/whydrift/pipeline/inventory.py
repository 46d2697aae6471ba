"""Counts and digests of some rows, which tell whether a source has since gained, corrected or lost any."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from whydrift.base.days import DayRange
from whydrift.monitor import Source
from whydrift.pipeline.scanning import scan_log
from whydrift.reference.fitted import Reference
from whydrift.scan import Plan, Scan
from whydrift.scan.scanning import LABEL_KEYS

CHEAP_CELLS = 10_000_000  # that a night may read only to look for corrections: a small part of its time
ERASED_SHARE = 0.01  # of the rows: a few erased on request must not keep the others from their labels
WITHDRAWN, WITHDRAWN_SHARE = 2, 0.1  # of the labels that are compared: so few may have been taken back on purpose


@dataclass(frozen=True)
class Inventory:
    """A digest is None where its columns were not read, or the record is of format 0001."""

    rows: int = 0
    labelled: int = 0
    label_digest: int | None = 0
    score_digest: int | None = 0
    row_digest: int | None = None
    distinct: int = 0
    repeated_share: float = 0
    label_keys: tuple[int, ...] = ()

    @classmethod
    def of(cls, scan: Scan) -> "Inventory":
        digests = scan.label_digest, scan.score_digest or None, scan.row_digest or None
        copies = scan.ids.distinct, scan.ids.repeated_share or 0
        return cls(scan.row_count, scan.labelled_count, *digests, *copies, tuple(key >> 32 for key in scan.label_keys))

    @classmethod
    def total(cls, parts: Iterable["Inventory"]) -> "Inventory":
        parts = list(parts)
        return cls(
            sum(part.rows for part in parts),
            sum(part.labelled for part in parts),
            sum(part.label_digest or 0 for part in parts) % 2**64,
            sum(part.score_digest or 0 for part in parts) % 2**64,
        )

    def differs_from(self, other: "Inventory") -> bool:
        names = "rows", "labelled", "label_digest", "score_digest", "row_digest"
        pairs = ((getattr(self, name), getattr(other, name)) for name in names)
        return any(mine != theirs for mine, theirs in pairs if mine is not None and theirs is not None)

    def is_poorer_than(self, before: "Inventory") -> bool:
        if self.rows >= before.rows:
            return self.labelled < before.labelled or self.has_lost_labels_of(before)
        if self.distinct >= before.distinct and self.repeated_share < before.repeated_share / 2:  # copies were removed
            return self.labelled / self.rows < (1 - ERASED_SHARE) * before.labelled / before.rows
        return self.rows < (1 - ERASED_SHARE) * before.rows or self.labelled <= before.labelled

    def has_lost_labels_of(self, before: "Inventory") -> bool:
        """Whether the same rows lack labels that they had, however many others have come since."""
        limit = self.label_keys[-1] if len(self.label_keys) == LABEL_KEYS else math.inf
        expected = {key for key in before.label_keys if key <= limit}
        lost = len(expected - set(self.label_keys))
        return self.score_digest == before.score_digest and lost > max(WITHDRAWN, WITHDRAWN_SHARE * len(expected))

    def __str__(self) -> str:
        return f"{self.rows:,} rows and {self.labelled:,} labels"


def is_cheap(reference: Reference, rows: int) -> bool:
    return rows * len(reference.plan.columns) <= CHEAP_CELLS


def take_inventory(
    reference: Reference, days: DayRange | None, in_full: bool, source: Source | None = None, by_day: bool = True
) -> dict[date | None, Inventory]:
    """Unless `in_full`, it reads only the times, the ids, the labels and one column of scores."""
    monitor, columns = reference.monitor, reference.plan.columns
    if not in_full:
        columns = {name: columns[name] for name in (monitor.target, *monitor.prediction_columns[:1]) if name}
    scans = scan_log(reference.task, Plan(columns, {}), 0, days, source, by_day)
    found = {day: Inventory.of(scan) for day, scan in scans.items()}
    return found if in_full else {day: replace(each, row_digest=None, distinct=0) for day, each in found.items()}
