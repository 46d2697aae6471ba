"""What a column of the reference holds, in bounded memory: enough to place its bins exactly."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.stored import Table
from whydrift.tasks.histogram import Histogram

MOST_COUNTED = 250_000
EVERYWHERE = np.empty(0, np.int64)


def _in_order(bits: np.ndarray) -> np.ndarray:
    """The bits of floats as integers that sort as the floats do, and back."""
    return bits ^ (bits >> 63 & np.int64(2**63 - 1))


@dataclass(frozen=True)
class NumberSketch:
    """A histogram that is too coarse still shows the cell of each wanted rank: the next pass looks only there."""

    histogram: Histogram
    kind: Literal["numeric"] = "numeric"

    @classmethod
    def of(cls, values: np.ndarray, resolution: int, focus: np.ndarray = EVERYWHERE) -> "NumberSketch":
        """Of finite values. `focus` comes from an earlier sketch."""
        ordered = np.sort(_in_order((values + 0.0).view(np.int64)))  # + 0.0 turns -0.0 into 0.0
        gaps = focus[1:-1].reshape(-1, 2)
        for (lowest, _), (start, stop) in zip(gaps, np.searchsorted(ordered, gaps), strict=True):
            ordered[start:stop] = lowest  # these keep their ranks, and take up one cell
        return cls(Histogram.of_sorted(ordered, (np.ones(len(ordered), np.int64),), resolution))

    def merge(self, other: "NumberSketch") -> "NumberSketch":
        return NumberSketch(self.histogram.merge(other.histogram))

    @property
    def is_exact(self) -> bool:
        return not self.histogram.dropped_bits

    @cached_property
    def _ends(self) -> np.ndarray:
        return self.histogram.counts[0].cumsum()

    @property
    def count(self) -> int:
        return int(self._ends[-1]) if len(self._ends) else 0

    def _cells_around(self, shares: np.ndarray) -> np.ndarray:
        """For each quantile, the cells of the two values that it lies between."""
        places = shares * (self.count - 1)
        return self.histogram.cells[np.searchsorted(self._ends, [np.floor(places), np.ceil(places)], "right")]

    def focus(self, shares: np.ndarray) -> np.ndarray:
        """Where each range of values that these quantiles need starts and stops."""
        cells = np.unique(self._cells_around(shares))
        return np.column_stack([cells, cells + 1]).ravel() << self.histogram.dropped_bits

    def quantiles(self, shares: np.ndarray) -> np.ndarray:
        """NumPy's default quantiles, from an exact sketch."""
        pairs = _in_order(self._cells_around(shares)).view(float).T
        fractions = shares * (self.count - 1) % 1
        return np.array([np.quantile(pair, fraction) for pair, fraction in zip(pairs, fractions, strict=True)])

    def rows_holding(self, values: np.ndarray) -> np.ndarray:
        cells, wanted = self.histogram.cells, _in_order((values + 0.0).view(np.int64))
        positions = np.searchsorted(cells, wanted).clip(max=len(cells) - 1)
        return np.where(cells[positions] == wanted, self.histogram.counts[0][positions], 0)


def count_categories(codes: np.ndarray, names: pa.Array) -> pa.Table:
    counts = np.bincount(codes, minlength=len(names) + 1)[:-1]
    return pa.table({"name": names.cast(pa.string()), "count": counts}).filter(counts > 0)


@dataclass(frozen=True)
class CategorySketch:
    counted: Table | None  # `name` and `count`; None when there are more than MOST_COUNTED
    kind: Literal["categorical"] = "categorical"

    @classmethod
    def of(cls, codes: np.ndarray, names: pa.Array) -> "CategorySketch":
        return cls._bounded(count_categories(codes, names))

    def merge(self, other: "CategorySketch") -> "CategorySketch":
        if self.counted is None or other.counted is None:
            return CategorySketch(None)
        both = pa.concat_tables([self.counted, other.counted])
        encoded = both["name"].combine_chunks().dictionary_encode()
        counts = np.bincount(encoded.indices.to_numpy(), both["count"].to_numpy()).astype(np.int64)
        return self._bounded(pa.table({"name": encoded.dictionary, "count": counts}))

    @classmethod
    def _bounded(cls, counted: pa.Table) -> "CategorySketch":
        return cls(counted if len(counted) <= MOST_COUNTED else None)


Sketch = NumberSketch | CategorySketch
