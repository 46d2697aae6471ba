"""A bounded sample that depends on the rows alone, not on their order or their batches.

Each row's key is a hash of its values, and the rows with the lowest keys are kept. Labelled rows get a quota of their
own, since they may be few. Identical rows share a key, so they are kept once, with their number.

That is fair unless a few rows repeat far more than the rest: such a row would either be missed or swamp the sample.
A count of rows by hash bucket shows when that is so. The rows are then read again with boosts, which lower the keys
in the crowded buckets, and each kept row is weighted by its number over its chance (Horvitz and Thompson, 1952).

Where rows belong to queries, the high bits of the key come from the query, so queries are kept or dropped whole.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.caching import cached_property
from whydrift.base.rows import ID, KEY, QUERY, STAMP, mix, numbers, row_weights, whole
from whydrift.base.stored import Array, Table
from whydrift.scan.keys import NO_LIMIT, highest_kept

BUCKETS = 2**15
_CROWDED_SHARE = 0.01  # of the rows: from here on, repeats are worth a second reading
_LIGHT_SHARE = 0.01
_SPARE_CELLS = 3_000_000
_QUERY_SHIFT = np.uint64(24)  # the bits below it tell apart the rows of one query


def _keys(table: pa.Table, hashes: np.ndarray) -> np.ndarray:
    if QUERY not in table.column_names:
        return hashes
    return mix(numbers(table, QUERY)) >> _QUERY_SHIFT << _QUERY_SHIFT | hashes >> np.uint64(64) - _QUERY_SHIFT


@dataclass(frozen=True)
class Sample:
    """Use `rows` or `labelled_rows`. Any prefix of either is fair too.

    Both hold no id, and `KEY`, which identical rows share, and so do the rows of one query. With `weight`, rows are
    repeated in proportion to it and the column is left out, so the sample may have more rows than were read.
    """

    held: Table  # gathering rows is costly, so between merges this has some to spare, in any order
    counts: Array  # this and the next two are by held row
    labelled: Array
    boosts: Array
    buckets: Array
    size: int
    limits: tuple[int, int] = (NO_LIMIT, NO_LIMIT)  # the highest key that can be kept: of any row, of a labelled one
    is_settled: bool = False  # none to spare, each row once, by ascending key
    weight: str | None = None

    @classmethod
    def of(
        cls, table: pa.Table, hashes: np.ndarray, labelled: np.ndarray, size: int, boosts: np.ndarray | None = None
    ) -> "Sample":
        """`boosts` are the `needed_boosts` of an earlier reading."""
        if not size:  # an empty slice would keep the whole batch alive
            table, hashes, labelled = table.schema.empty_table(), np.zeros(0, np.uint64), np.zeros(0, bool)
        keys, ones = _keys(table, hashes), np.ones(len(table), np.int64)
        bucket = keys.view(np.int64) & BUCKETS - 1
        if boosts is not None:
            keys = keys // boosts[bucket].view(np.uint64)
        held = table.drop_columns([name for name in (STAMP, ID) if name in table.column_names]).append_column(
            KEY, pa.array(keys)
        )
        boosted = ones if boosts is None else boosts[bucket]
        return cls(held, ones, labelled, boosted, np.bincount(bucket, minlength=BUCKETS), size)

    def merge(self, other: "Sample") -> "Sample":
        limits = min(self.limits[0], other.limits[0]), min(self.limits[1], other.limits[1])
        limits = self._tightened(other, limits)
        parts = [part if part._is_apart else part._take(np.flatnonzero(part._within(limits))) for part in (self, other)]
        merged = Sample(
            pa.concat_tables([part.held for part in parts]),
            np.concatenate([part.counts for part in parts]),
            np.concatenate([part.labelled for part in parts]),
            np.concatenate([part.boosts for part in parts]),
            self.buckets + other.buckets,
            self.size,
            limits,
            weight=self.weight,
        )
        spare = min(2 * self.size, _SPARE_CELLS // self.held.num_columns)
        return merged.settled() if len(merged.held) > self.size + spare else merged

    def _within(self, limits: tuple[int, int]) -> np.ndarray:
        keys = numbers(self.held, KEY)
        return (keys <= limits[0]) | (self.labelled & (keys <= limits[1]))

    def _tightened(self, other: "Sample", limits: tuple[int, int]) -> tuple[int, int]:
        """From the keys alone, so that no row is gathered only to be dropped."""
        parts = [(part, part._within(limits)) for part in (self, other)]
        keys = np.concatenate([numbers(part.held, KEY)[wanted] for part, wanted in parts])
        labelled = np.concatenate([part.labelled[wanted] for part, wanted in parts])
        first = highest_kept(keys, self.size)
        return first, first if labelled.all() else highest_kept(keys[labelled], self.size)

    @property
    def _is_apart(self) -> bool:
        """Whether its rows have been copied out of their batch, which a slice of them would otherwise keep alive."""
        return self.is_settled or self.limits[0] < NO_LIMIT

    def _take(self, positions: np.ndarray) -> "Sample":
        by_row = self.counts[positions], self.labelled[positions], self.boosts[positions]
        is_prefix = self._is_apart and np.array_equal(positions, np.arange(len(positions)))
        held = self.held[: len(positions)] if is_prefix else pc.take(self.held, positions, boundscheck=False)
        return Sample(compact(held), *by_row, self.buckets, self.size, self.limits, weight=self.weight)

    def settled(self) -> "Sample":
        if self.is_settled:
            return self
        keys = numbers(self.held, KEY)
        order = np.argsort(keys)
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)])
        quotas = np.arange(min(self.size, len(starts))), np.flatnonzero(self.labelled[order[starts]])[: self.size]
        keep = np.zeros(len(starts), bool)
        keep[quotas[0]] = keep[quotas[1]] = True
        first, second = (int(keys[starts[quota[-1]]]) if 0 < len(quota) == self.size else NO_LIMIT for quota in quotas)
        counts = np.add.reduceat(self.counts[order], starts)[keep]
        return replace(self._take(order[starts[keep]]), counts=counts, limits=(first, second), is_settled=True)

    def at_most(self, size: int) -> "Sample":
        """The sample that a scan of this smaller size gives."""
        return replace(self, size=size, is_settled=False).settled() if size < self.size else self

    def needed_boosts(self) -> np.ndarray | None:
        """By bucket, about how many ordinary rows its commonest one is worth. None when the sample is fair as it is."""
        sample = self.settled()
        if sample.limits[0] == NO_LIMIT:
            return None
        repeats = int(np.median(sample.counts))
        middle, high = np.quantile(sample.buckets, [0.5, 0.9]).astype(int)
        excess = (sample.buckets - middle - 3 * max(high - middle, repeats)).clip(0)
        return 1 + excess // repeats if excess.sum() > _CROWDED_SHARE * sample.buckets.sum() else None

    @cached_property
    def rows(self) -> pa.Table:
        sample = self.settled()
        return _by_query(sample._expand(np.arange(min(self.size, len(sample.held))), sample.limits[0]))

    @cached_property
    def labelled_rows(self) -> pa.Table:
        if self.labelled.all():
            return self.rows
        sample = self.settled()
        return _by_query(sample._expand(np.flatnonzero(sample.labelled), sample.limits[1]))

    def _expand(self, positions: np.ndarray, limit: int) -> pa.Table:
        """Repeat each row in proportion to the rows that it stands for, within the size."""
        counts, boosts = self.counts[positions], self.boosts[positions]
        held = self.held
        if (weights := row_weights(held, self.weight)) is not None:
            held, counts = held.drop_columns(self.weight), counts * _copies(weights[positions])
        if (counts == 1).all() and (boosts == 1).all():
            return held if len(positions) == len(held) else compact(held.take(positions))
        ends = (counts / np.minimum(boosts * (limit / NO_LIMIT), 1)).cumsum()
        wanted = min(int(counts.sum()), self.size)
        slots = (np.random.default_rng(0).permutation(wanted) + 0.5) * ends[-1] / wanted
        return compact(held.take(positions[np.searchsorted(ends, slots)]))


def _copies(weights: np.ndarray) -> np.ndarray:
    """In proportion to the weights, with one for a light row: it is often of the rare class, which must not be lost."""
    if not weights.any():
        return np.ones(len(weights))
    return weights / np.quantile(weights[weights > 0], _LIGHT_SHARE, method="lower")


def _by_query(rows: pa.Table) -> pa.Table:
    if QUERY not in rows.column_names:
        return rows
    return rows.drop_columns(KEY).append_column(KEY, pa.array(numbers(rows, KEY) >> _QUERY_SHIFT))


def compact(table: pa.Table) -> pa.Table:
    """In one piece, with categories as codes in the order of their first rows. No batch's dictionary is kept alive."""
    columns = list(map(whole, table.columns))
    for position, column in enumerate(columns):
        if isinstance(column, pa.DictionaryArray):
            used = column.indices.dictionary_encode()
            names = column.dictionary.take(used.dictionary).cast(pa.string())
            columns[position] = pa.DictionaryArray.from_arrays(used.indices, names, safe=False)
        elif column.type in (pa.string(), pa.large_string()):
            columns[position] = column.cast(pa.string()).dictionary_encode()
    return pa.table(columns, table.column_names)
