"""A 64-bit key for each id, the same whether the id is stored as a number or as text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.rows import mix
from whydrift.sources.values import category_names, mask, matches

NO_ID = np.uint64(0)
_SHORT_INTEGER = r"^(0|-?[1-9]\d{0,17})$"
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def id_keys(ids: pa.Array) -> np.ndarray:
    if pa.types.is_integer(ids.type) and not ids.null_count:
        bounds = pc.min_max(ids).as_py().values()
        if all(abs(bound or 0) < 10**18 for bound in bounds):
            return mix(ids.cast(pa.int64()).to_numpy())
    text = category_names(ids)
    keys = np.full(len(text), NO_ID)
    integer = matches(text, _SHORT_INTEGER)
    other = ~integer & mask(text.is_valid())
    keys[integer] = mix(text.filter(integer).cast(pa.int64()).to_numpy())
    keys[other] = _hash_text(text.filter(other))
    return keys


def _hash_text(text: pa.Array) -> np.ndarray:
    """Mix in eight bytes at a time, for all the rows at once."""
    if not len(text):
        return np.empty(0, np.uint64)
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    padded = data.to_pybytes() + bytes(8)
    words: np.ndarray = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))  # the word that starts at each byte
    rows, starts, left = np.arange(len(text)), bounds[:-1], np.diff(bounds)
    keys = mix(left.astype(np.uint64))
    while len(rows):
        keys[rows] = mix(keys[rows] ^ (words[starts] & _FIRST_BYTES[np.minimum(left, 8)]))
        longer = left > 8
        rows, starts, left = rows[longer], starts[longer] + 8, left[longer] - 8
    return keys
