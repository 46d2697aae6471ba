"""Means of rows by group, each with the variance from row to row and the effective number of rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import KEY, numbers

MEAN, VARIANCE, ROWS = range(3)
_PRIOR_KEYS = 5  # a few keys cannot show how alike their rows are, so this many more count as wholly alike


@dataclass(frozen=True)
class Groups:
    """Rows dealt into days, or into any other groups, and within each group into `size` cells."""

    of_row: np.ndarray  # the group times `size`, plus the cell
    count: int
    keys: np.ndarray | None  # numbered from 0; None where no two rows share one
    size: int = 1

    @classmethod
    def of(cls, rows: pa.Table, of_row: np.ndarray | None = None, count: int = 1) -> "Groups":
        keys = numbers(rows, KEY)
        numbered = None if np.diff(np.sort(keys)).all() else np.unique(keys, return_inverse=True)[1]
        return cls(np.zeros(len(rows), np.intp) if of_row is None else of_row, count, numbered)

    def where(self, rows: np.ndarray | slice) -> "Groups":
        return Groups(self.of_row[rows], self.count, None if self.keys is None else self.keys[rows])

    def split(self, cells: np.ndarray, size: int) -> "Groups":
        return Groups(self.of_row * size + cells, self.count, self.keys, size)

    def _sums(self, values: np.ndarray | None) -> np.ndarray:
        if self.count * self.size == 1:  # the commonest case, and that in which `bincount` is slowest
            return np.full((1, 1), len(self.of_row) if values is None else values.sum(), float)
        return np.bincount(self.of_row, values, self.count * self.size).reshape(self.count, self.size)

    @cached_property
    def _rows(self) -> np.ndarray:
        return self._sums(None)

    @cached_property
    def _copies(self) -> np.ndarray:
        return self._rows if self.keys is None else self._sums(np.bincount(self.keys)[self.keys])

    @cached_property
    def _clusters(self) -> np.ndarray:
        """A number that the rows of one key in one cell share. Copies stay together, and a query's items need not."""
        assert self.keys is not None
        cell_of_key = np.zeros(self.keys.max(initial=0) + 1, np.intp)
        cell_of_key[self.keys] = self.of_row
        if np.array_equal(cell_of_key[self.keys], self.of_row):
            return self.keys
        return np.unique(self.keys * self.count * self.size + self.of_row, return_inverse=True)[1]

    @cached_property
    def effective_rows(self) -> np.ndarray:
        """Groups × cells. Copies of one row count once."""
        return self._rows**2 / np.maximum(self._copies, 1)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Groups × figures × cells."""
        rows, figures = self._rows, np.empty((self.count, 3, self.size))
        figures[:, MEAN] = mean = self._sums(values) / np.maximum(rows, 1)
        figures[:, VARIANCE] = np.maximum(self._sums(values**2) - rows * mean**2, 0) / np.maximum(rows - 1, 1)
        figures[:, ROWS] = rows if self.keys is None else rows / self._design_effect(values - mean.take(self.of_row))
        return figures

    def _design_effect(self, gaps: np.ndarray) -> np.ndarray:
        """The cluster-robust variance of each mean, over what independent rows would give.

        Counting each key once would hide most changes: a query's items do not err alike, and a weighted log's loss
        comes from its rare rows, which have no copies.
        """
        clusters, rows = self._clusters, np.maximum(self._rows, 1)
        most = np.maximum(self._sums(np.bincount(clusters)[clusters]) / rows, 1)
        alone, together = self._sums(gaps**2), self._sums(gaps * np.bincount(clusters, gaps)[clusters])
        seen = np.divide(together, alone, out=most.copy(), where=alone > 0).clip(1, most)
        return seen + (most - seen) * _PRIOR_KEYS / (rows / most + _PRIOR_KEYS)

    def shares(self) -> np.ndarray:
        """Of each cell in its group. On the arcsine scale, where a share's sampling error is the same at any level."""
        rows, figures = self._rows.sum(axis=1, keepdims=True), np.ones((self.count, 3, self.size))
        figures[:, MEAN] = 2 * np.arcsin(np.sqrt(self._rows / np.maximum(rows, 1)))
        figures[:, ROWS] = rows**2 / np.maximum(self._copies.sum(axis=1, keepdims=True), 1)
        return figures

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - (self._sums(values) / np.maximum(self._rows, 1)).take(self.of_row)
