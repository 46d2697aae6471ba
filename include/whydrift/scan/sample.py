"""A bounded sample that depends on the rows alone, not on their order or their batches.

Each row's key is a hash of its values, and the rows with the lowest keys are kept. Identical rows share a key, so
they are kept once, with their number. Labelled rows get a quota of their own, since they may be few.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from pandas.util import hash_array

from whydrift.rows import DAY, STAMP, categories, is_categorical, mix, numbers
from whydrift.stored import Array, Table

KEY = "__key__"
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def _bits(table: pa.Table, name: str) -> np.ndarray:
    if not is_categorical(table, name):
        return numbers(table, name).view(np.uint64)
    codes, names = categories(table, name)
    hashes = hash_array(names.to_numpy(zero_copy_only=False), categorize=False)
    return np.append(hashes, np.uint64(zlib.crc32(name.encode()))).take(codes)


def _keys(table: pa.Table) -> np.ndarray:
    keys = numbers(table, STAMP).copy()
    for name in sorted(set(table.column_names) - {DAY, STAMP}):
        keys ^= _bits(table, name)
        keys *= _SPREAD
        keys ^= keys >> _HALF
    return mix(keys)


def _lowest(keys: np.ndarray, counts: np.ndarray, labelled: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions to keep, by ascending key, and the number of rows that each stands for."""
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(keys)])
    distinct = order[starts]
    keep = labelled[distinct]
    keep &= keep.cumsum() <= size
    keep[:size] = True
    return distinct[keep], np.add.reduceat(counts[order], starts)[keep]


@dataclass(frozen=True)
class Sample:
    """Use `rows` or `labelled_rows`. Both hold `KEY`, which identical rows share, and no id."""

    distinct: Table
    counts: Array
    labelled: Array
    size: int

    @classmethod
    def of(cls, table: pa.Table, labelled: np.ndarray, size: int) -> "Sample":
        keys = _keys(table)
        positions, counts = _lowest(keys, np.ones(len(keys), np.int64), labelled, size)
        kept = table.drop_columns(STAMP).take(positions).append_column(KEY, pa.array(keys[positions]))
        # Plain text, or the sample would keep each batch's whole dictionary alive.
        plain = [
            (f.name, pa.string() if f.name not in (DAY, KEY) and is_categorical(kept, f.name) else f.type)
            for f in kept.schema
        ]
        return cls(kept.cast(pa.schema(plain)), counts, labelled[positions], size)

    def merge(self, other: "Sample") -> "Sample":
        both = pa.concat_tables([self.distinct, other.distinct])
        labelled = np.concatenate([self.labelled, other.labelled])
        positions, counts = _lowest(
            numbers(both, KEY), np.concatenate([self.counts, other.counts]), labelled, self.size
        )
        return Sample(both.take(positions), counts, labelled[positions], self.size)

    @cached_property
    def rows(self) -> pa.Table:
        return self._expand(np.arange(min(self.size, len(self.counts))))

    @cached_property
    def labelled_rows(self) -> pa.Table:
        return self.rows if self.labelled.all() else self._expand(np.flatnonzero(self.labelled))

    def _expand(self, positions: np.ndarray) -> pa.Table:
        """Repeat each row in proportion to its number, within the size."""
        ends = self.counts[positions].cumsum()
        total = int(ends[-1]) if len(ends) else 0
        if total == len(positions) == len(self.distinct):
            return self.distinct
        wanted = min(total, self.size)
        return self.distinct.take(
            positions[np.searchsorted(ends, np.arange(wanted) * total // max(wanted, 1), "right")]
        )
