"""Recognise the columns that hold more than one number or one category in a row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.rows import EMBEDDING, TEXT, Column
from whydrift.errors import WhydriftError
from whydrift.sources.encoders.embedding import read_vectors
from whydrift.sources.encoders.text import UNSPACED
from whydrift.sources.values import is_list, matches, to_text

_LOOKED_AT = 1_000
_FEWEST_TEXTS = 50  # sentences that are fewer can each be a category
_OBJECT, _LIST = r'^\s*\{\s*"[^"]*"\s*:', r"(?s)^\s*(\[.*\]|\{[-+.\d].*,.*\})\s*$"


def encoding_of(name: str, stored: pa.Array) -> Column | None:
    """From its first values: an embedding, a free text, or None for a plain column. Any other shape is refused."""
    if pa.types.is_primitive(stored.type) or not len(first := stored[: 50 * _LOOKED_AT].drop_null()[:_LOOKED_AT]):
        return None
    if not (shape := _shape(first)):
        texts = to_text(first)
        words = pc.count_substring_regex(texts[:200], rf"{UNSPACED}{{1,3}}|\pL\pL\S*(\s|$)").to_numpy()
        return TEXT if np.median(words) >= 4 and len(texts.unique()) > max(len(texts) / 3, _FEWEST_TEXTS) else None
    if shape == "lists":
        lengths, items = read_vectors(first[:200])
        by_length = np.bincount(lengths, minlength=3)
        if by_length[2:].max() > 0.9 * by_length[1:].sum() and np.isfinite(items).mean() > 0.5:
            return EMBEDDING
    raise _refusal(name, shape)


def require_plain(name: str, stored: pa.Array) -> None:
    """As a number or a category, each list or object would be unreadable or unique, and nothing could ever move."""
    if not pa.types.is_primitive(stored.type) and (shape := _shape(stored[:_LOOKED_AT].drop_null())):
        raise _refusal(name, shape)


def _shape(first: pa.Array) -> str | None:
    kind = first.type
    if pa.types.is_nested(kind):
        return "lists" if is_list(kind) else "objects"
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        if (pc.mean(pc.binary_length(first)).as_py() or 0) <= 64:  # a key or a flag
            return None
        try:
            first.cast(pa.string())
        except pa.ArrowInvalid:
            return "bytes"
    texts = to_text(first)
    if len(texts.unique()) <= _FEWEST_TEXTS:  # such as [0, 10], the name of a band
        return None
    patterns = {"objects": _OBJECT, "lists": _LIST}
    return next((shape for shape, pattern in patterns.items() if matches(texts[:200], pattern).mean() > 0.5), None)


def _refusal(name: str, shape: str) -> WhydriftError:
    fix = {
        "lists": "List it under `features.embedding` if they are vectors of one length, or under `features.text` if "
        f"they are words; or name one item, as `{name}[0]`",
        "objects": f"Name the fields within it, as `{name}.field`",
        "bytes": "Log an embedding of them",
    }[shape]
    return WhydriftError(f"`{name}` holds {shape}, which cannot be monitored as they are. {fix}, or remove it.")
