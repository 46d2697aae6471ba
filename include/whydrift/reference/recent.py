"""The samples that are kept of recent days, and a reference made of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pyarrow as pa

from whydrift.base.rows import numbers
from whydrift.base.stored import Table
from whydrift.reference.fitted import Reference
from whydrift.scan import KEY, Plan, Sample, Scan
from whydrift.scan.bins import fit_bins
from whydrift.scan.columns import tally_column
from whydrift.scan.sample import compact

KEPT_VALUES, FEWEST_KEPT, MOST_KEPT = 300_000, 2_000, 10_000  # of a day: values, and the bounds on its rows


@dataclass(frozen=True)
class Draw:
    """A fair sample of some days' rows, and one of their labelled rows. Any prefix of either is fair too."""

    rows: Table
    labelled: Table | None  # None where every row has a label
    row_count: int
    labelled_count: int

    @classmethod
    def of(cls, scan: Scan) -> "Draw":
        rows, labelled = scan.sample.rows, scan.sample.labelled_rows
        return cls(rows, None if labelled is rows else labelled, scan.row_count, scan.labelled_count)

    def to_keep(self) -> "Draw":
        most = int(np.clip(KEPT_VALUES // self.rows.num_columns, FEWEST_KEPT, MOST_KEPT))
        labelled = None if self.labelled is None else compact(self.labelled[:most])
        return replace(self, rows=compact(self.rows[:most]), labelled=labelled)

    @classmethod
    def join(cls, parts: Sequence["Draw"], most: int) -> "Draw":
        """Of at most so many rows, to which no part gives more than its equal share."""

        def joined(tables: list[pa.Table]) -> pa.Table:
            shared = set.intersection(*(set(each.column_names) for each in tables))
            names = [name for name in tables[-1].column_names if name in shared]
            whole = pa.concat_tables([each.select(names)[: max(most // len(tables), 1)] for each in tables])
            # By a part of the key that the sampling left alone, so that no day comes first.
            return compact(whole.take(np.argsort(numbers(whole, KEY) << np.uint64(40), kind="stable")))

        complete = all(part.labelled is None for part in parts)
        labelled = None if complete else joined([part.labelled_rows for part in parts])
        counts = sum(part.row_count for part in parts), sum(part.labelled_count for part in parts)
        return cls(joined([part.rows for part in parts]), labelled, *counts)

    @property
    def labelled_rows(self) -> pa.Table:
        return self.rows if self.labelled is None else self.labelled

    def split(self, of_rows: np.ndarray, of_labelled: np.ndarray, parts: Sequence[int]) -> Iterator["Draw"]:
        """Into these parts. The arrays give the part of each row, and of each labelled one."""

        def pieces(rows: pa.Table, of_row: np.ndarray) -> list[pa.Table]:
            order = np.argsort(of_row, kind="stable")
            rows, bounds = rows.take(order), (of_row[order].searchsorted(parts, side) for side in ("left", "right"))
            return [rows[start:stop] for start, stop in zip(*bounds, strict=True)]

        every = pieces(self.rows, of_rows)
        for rows, labelled in zip(
            every, every if self.labelled is None else pieces(self.labelled, of_labelled), strict=True
        ):
            shares = len(rows) / max(len(of_rows), 1), len(labelled) / max(len(of_labelled), 1)
            counts = round(self.row_count * shares[0]), round(self.labelled_count * shares[1])
            yield Draw(rows, None if self.labelled is None else labelled, *counts)

    def scan(self, plan: Plan) -> Scan:
        """As if these rows were all."""
        tallies = {name: tally_column(self.rows, name, bins) for name, bins in plan.bins.items()}
        labelled = round(len(self.rows) * self.labelled_count / max(self.row_count, 1))
        return Scan(len(self.rows), labelled, 0, tallies, (), (), cast(Sample, self))


def recent_reference(reference: Reference, draw: Draw) -> Reference:
    """With bins of its own, since a season can take a feature out of the reference's. No component is fitted yet."""
    monitor = reference.monitor
    bins = {name: fit_bins(draw.rows, name, monitor.settings_for(name), monitor.bins) for name in reference.plan.bins}
    recent = Reference(reference.task, plan := replace(reference.plan, bins=bins), draw.scan(plan))
    recent.pooled_days = 1
    return recent
