"""Rows in the one shape that every source gives and the scan takes.

A table of typed rows holds each wanted column under the monitor's spelling of its name. Categorical columns are
text, plain or dictionary-encoded, with nulls. Every other kind is float64, with NaN and never a null.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.privacy import shown
from whydrift.base.stored import Array

DAY = "__day__"  # date32: the row's day in the monitor's time zone; null in a source with no times
STAMP = "__stamp__"  # uint64, from the row's time and id: it tells apart rows whose other values are equal
KEY = "__key__"  # uint64, in a sample: the copies of one row share it, and so do the rows of one query
ID = "__id__"  # uint64, where the monitor has an `id`: a key for it, or 0 for a row that has none
QUERY = "__query__"  # float64, among a ranker's derived columns: the rows of one query share it
# With `absent_means`: the days for which the row's label has been awaited, infinite once it is final and NaN if none
# can come; and the days that an event, a label other than the absent one, took to arrive, or NaN for none.
AGE, ARRIVAL = "__age__", "__arrival__"
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


@dataclass(frozen=True)
class Column:
    """How to read one column. A value that does not fit becomes null, and is counted as a `DataProblem`.

    `probability` is a number from 0 to 1. `binary` is a label read as 1 or 0; its first choice, if any, is the
    positive value, and any others are the only negative ones.
    `class` is a label read as its position among the choices. `identifier` is read as a whole number
    that equal values share, so that none of their text is kept. `weight` is a finite number, 0 or more, and
    is never rightly null.
    """

    kind: Literal["numeric", "categorical", "probability", "binary", "class", "identifier", "weight"]
    choices: tuple[str, ...] = ()
    encoding: Literal["embedding", "text"] | None = None  # a categorical column that holds its cluster or topic
    fitted: dict[str, Array] = field(default_factory=dict, compare=False, repr=False)  # the encoder's arrays
    aspect_of: str | None = None  # a numeric column that is not stored, and comes with this encoded one


NUMERIC, CATEGORICAL, IDENTIFIER = Column("numeric"), Column("categorical"), Column("identifier")
EMBEDDING, TEXT = Column("categorical", encoding="embedding"), Column("categorical", encoding="text")
WEIGHT = Column("weight")


@dataclass(frozen=True)
class DataProblem:
    """Rows in which a column was absent, or held a value that could not be read."""

    column: str
    kind: Literal["missing", "unreadable"]
    count: int
    example: str | None = None
    out_of: int | None = None  # the rows that were looked at, where those are not the day's rows
    # The least of the labels that were not understood, and how many rows hold it. It makes the example.
    label: tuple[str, int] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Rows:
    table: pa.Table
    problems: tuple[DataProblem, ...] = ()


def merge_problems(problems: Iterable[DataProblem]) -> tuple[DataProblem, ...]:
    """Add up by column and kind. The smallest example is kept, so that the order of the rows does not matter."""
    merged: dict[tuple[str, str], DataProblem] = {}
    for problem in problems:
        if known := merged.get((problem.column, problem.kind)):
            problem = replace(
                problem,
                count=known.count + problem.count,
                example=min((p.example for p in (known, problem) if p.example is not None), default=None),
                out_of=(known.out_of or 0) + (problem.out_of or 0) or None,
            )
            if labels := [each.label for each in (known, problem) if each.label]:
                least = min(labels)[0]
                holders = sum(count for label, count in labels if label == least)
                problem = replace(problem, label=(least, holders), example=shown(least, holders))
        merged[problem.column, problem.kind] = problem
    return tuple(merged[key] for key in sorted(merged))


def whole(column: pa.ChunkedArray) -> pa.Array:
    """In one piece, without a copy where it is so already."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def numbers(table: pa.Table, name: str) -> np.ndarray:
    """A column as a read-only array, without a copy where Arrow allows."""
    return whole(table[name]).to_numpy(zero_copy_only=False)


def row_weights(table: pa.Table, name: str | None) -> np.ndarray | None:
    """None where the rows count alike, as a sample's do. An unknown weight counts as 1; it is a `DataProblem`."""
    return np.nan_to_num(numbers(table, name), nan=1) if name and name in table.column_names else None


def categories(table: pa.Table, name: str) -> tuple[np.ndarray, pa.Array]:
    """A categorical column as codes and the names that they stand for. Null is the code after the last name."""
    text = whole(table[name])
    encoded = text if isinstance(text, pa.DictionaryArray) else text.dictionary_encode()
    codes, names = encoded.indices, encoded.dictionary
    return (codes.fill_null(len(names)) if codes.null_count else codes).to_numpy(), names


def in_order(values: np.ndarray) -> np.ndarray:
    """The finite values, ascending."""
    ordered = np.sort(values)  # NaN goes last
    return ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]


def is_categorical(table: pa.Table, name: str) -> bool:
    return not pa.types.is_floating(table.schema.field(name).type)


def mix(values: np.ndarray) -> np.ndarray:
    """Scramble 64-bit values one to one (the SplitMix64 finaliser), so that close inputs give unrelated outputs."""
    mixed = values.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def hash_text(text: pa.Array) -> np.ndarray:
    """A 64-bit key for each value, none of them null. Eight bytes are mixed in at a time, for all the rows at once."""
    if not len(text):
        return np.empty(0, np.uint64)
    _, offsets, data = (text := text.cast(pa.string())).buffers()
    bounds = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    padded = b"".join([memoryview(data)[bounds[0] : bounds[-1]], bytes(8)])
    words: np.ndarray = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))  # the word that starts at each byte
    order = np.argsort(lengths := np.diff(bounds))  # so that the rows with bytes left are always the last
    starts, lengths = (bounds[order] - bounds[0]).astype(np.intp), lengths[order]
    keys, offsets = mix(lengths.astype(np.uint64)), np.arange(0, max(lengths[-1], 1), 8)
    ends = lengths.searchsorted(offsets + 8, "right").tolist()
    for offset, first, end in zip(offsets.tolist(), [0, *ends], ends, strict=False):
        word = words[offset:][starts[first:]]
        word[: end - first] &= _FIRST_BYTES[lengths[first:end] - offset]
        keys[first:] = mix(keys[first:] ^ word)
    keys[order] = keys.copy()
    return keys


def day_keys(table: pa.Table) -> np.ndarray:
    """Each row's day, as a number to mix into a hash."""
    return table[DAY].cast(pa.int32()).fill_null(0).to_numpy().astype(np.uint64)


def row_hashes(table: pa.Table) -> np.ndarray:
    """From all of each row's values, whatever batch or format held them."""
    hashes = numbers(table, STAMP) + day_keys(table)
    bits = np.empty_like(hashes)
    floats = bits.view(float)
    for name in sorted(set(table.column_names) - {DAY, STAMP, ID}):
        if is_categorical(table, name):
            codes, names = categories(table, name)
            hashes ^= pc.take(np.append(hash_text(names), _SPREAD), codes, boundscheck=False).to_numpy()
        else:
            # Zero and NaN each have two signs, and not every format keeps them.
            np.add(numbers(table, name), 0.0, out=floats)
            if np.isnan(floats.min(initial=0)):
                floats[np.isnan(floats)] = np.nan
            hashes ^= bits
        hashes *= _SPREAD
        hashes ^= np.right_shift(hashes, _HALF, out=bits)
    return mix(hashes)


def label_digest(table: pa.Table, target: str) -> int:
    """A digest of the known labels. Digests of any split of the rows, in any order, add up to it modulo 2**64."""
    if is_categorical(table, target):
        codes, names = categories(table, target)
        known = codes < len(names)
        keys = hash_text(names)[codes[known]]
    else:
        labels = numbers(table, target)
        known = ~np.isnan(labels)
        keys = mix(labels[known] + 0.0)  # + 0.0 turns -0.0 into 0.0
    return int(mix(numbers(table, STAMP)[known] ^ keys).sum())


def fingerprint(digest: int) -> str:
    """A digest, or a sum of digests, as it is stored."""
    return f"{digest % 2**64:016x}"
