"""A 64-bit key for each id, the same whether the id is stored as a number or as text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.rows import hash_text, mix
from whydrift.sources.values import Typed, category_names, mask, matches

NO_ID = np.uint64(0)
_SHORT_INTEGER = r"^(0|-?[1-9]\d{0,17})$"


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
    keys[other] = hash_text(text.filter(other))
    return keys


def read_identifiers(stored: pa.Array) -> Typed:
    """As many of each key's bits as a float holds. A row cannot do without one, so a null is unreadable."""
    keys = id_keys(stored)
    absent = keys == NO_ID
    return Typed(pa.array(np.where(absent, np.nan, keys >> np.uint64(12))), absent if absent.any() else None)
