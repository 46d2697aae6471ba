"""Means of rows by group, each with the variance from row to row and the effective number of rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import KEY, numbers

MEAN, VARIANCE, ROWS = range(3)


@dataclass(frozen=True)
class Groups:
    """Rows dealt into days, or into any other groups, and within each group into `size` cells."""

    of_row: np.ndarray  # the group times `size`, plus the cell
    count: int
    copies: np.ndarray | None  # how many rows each shares its key with; None where no two share one
    size: int = 1

    @classmethod
    def of(cls, rows: pa.Table, of_row: np.ndarray | None = None, count: int = 1) -> "Groups":
        keys, copies = numbers(rows, KEY), None
        if not np.diff(np.sort(keys)).all():
            _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
            copies = counts[which].astype(float)
        return cls(np.zeros(len(rows), np.intp) if of_row is None else of_row, count, copies)

    def where(self, rows: np.ndarray | slice) -> "Groups":
        return Groups(self.of_row[rows], self.count, None if self.copies is None else self.copies[rows])

    def split(self, cells: np.ndarray, size: int) -> "Groups":
        return Groups(self.of_row * size + cells, self.count, self.copies, size)

    def _sums(self, values: np.ndarray | None) -> np.ndarray:
        if self.count * self.size == 1:  # the commonest case, and that in which `bincount` is slowest
            return np.full((1, 1), len(self.of_row) if values is None else values.sum(), float)
        return np.bincount(self.of_row, values, self.count * self.size).reshape(self.count, self.size)

    @cached_property
    def _rows(self) -> np.ndarray:
        return self._sums(None)

    @cached_property
    def _copies(self) -> np.ndarray:
        return self._rows if self.copies is None else self._sums(self.copies)

    @cached_property
    def effective_rows(self) -> np.ndarray:
        """Groups × cells. Copies of one row count once."""
        return self._rows**2 / np.maximum(self._copies, 1)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Groups × figures × cells."""
        rows, figures = self._rows, np.empty((self.count, 3, self.size))
        figures[:, MEAN] = mean = self._sums(values) / np.maximum(rows, 1)
        figures[:, VARIANCE] = np.maximum(self._sums(values**2) - rows * mean**2, 0) / np.maximum(rows - 1, 1)
        figures[:, ROWS] = self.effective_rows
        return figures

    def shares(self) -> np.ndarray:
        """Of each cell in its group. On the arcsine scale, where a share's sampling error is the same at any level."""
        rows, figures = self._rows.sum(axis=1, keepdims=True), np.ones((self.count, 3, self.size))
        figures[:, MEAN] = 2 * np.arcsin(np.sqrt(self._rows / np.maximum(rows, 1)))
        figures[:, ROWS] = rows**2 / np.maximum(self._copies.sum(axis=1, keepdims=True), 1)
        return figures

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - (self._sums(values) / np.maximum(self._rows, 1)).take(self.of_row)
