"""A histogram of integers that is bounded in size, and the same for any order or split of its values.

While there are few enough distinct values each has a cell, and the histogram is exact. Past that, low bits are
dropped until they fit, so the cells follow the values however narrow their range is.
"""

from dataclasses import dataclass

import numpy as np

from whydrift.base.stored import Array


@dataclass(frozen=True)
class Histogram:
    cells: Array  # ascending: the values without their dropped bits
    counts: tuple[Array, ...]  # for each class of rows, by cell
    dropped_bits: int
    resolution: int  # the most cells

    @classmethod
    def of_sorted(
        cls, cells: np.ndarray, counts: tuple[np.ndarray, ...], resolution: int, dropped_bits: int = 0
    ) -> "Histogram":
        # Two neighbours stay apart for as long as the highest bit in which they differ is kept.
        differences = (cells[1:] ^ cells[:-1]).view(np.uint64)
        extra = 0
        if len(differences) >= resolution:
            extra = int(np.partition(differences, -resolution)[-resolution]).bit_length()
        starts = np.flatnonzero(np.concatenate([[True], differences >> np.uint64(extra) != 0])[: len(cells)])
        if len(starts) < len(cells):
            cells, counts = cells[starts], tuple(np.add.reduceat(each, starts) for each in counts)
        return cls(cells >> extra, counts, dropped_bits + extra, resolution)

    def merge(self, other: "Histogram") -> "Histogram":
        dropped = max(self.dropped_bits, other.dropped_bits)
        cells = np.concatenate([part.cells >> (dropped - part.dropped_bits) for part in (self, other)])
        order = np.argsort(cells, kind="stable")  # which merges two sorted runs in one sweep
        counts = tuple(np.concatenate(pair)[order] for pair in zip(self.counts, other.counts, strict=True))
        return self.of_sorted(cells[order], counts, self.resolution, dropped)
