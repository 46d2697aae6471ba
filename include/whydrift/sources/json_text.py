"""Parse JSON, in the lines of a file or in the cells of a column.

Arrow is fast, but refuses a key whose type changes, rounds long integers, and makes a whole column of every key that
it meets. Python takes those.
"""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from whydrift.sources.batches import arrow_input, from_objects, retyped
from whydrift.sources.values import to_text

_FIRST_LINES = 256
_RARE_KEYS = 100  # in the first lines: more than this shows keys that are data, such as ids


def parse_lines(block: bytes) -> pa.Table | None:
    """One object a line. None where Arrow is not the one to read them."""
    first = list(islice(filter(bytes.strip, io.BytesIO(block)), _FIRST_LINES))
    try:
        sample = _parse(b"".join(first), [])
        if len(list(_leaves(sample))) > _RARE_KEYS + max(line.count(b'":') for line in first):
            return None
        # Arrow takes some text for times and drops their zones, unless it is told that they are text.
        table = _parse(block, _times(sample.schema))
        if _times(table.schema):
            table = _parse(block, map(_as_text, table.schema))
        table.validate(full=True)  # the parser lets bytes that are not UTF-8 through
    except pa.ArrowInvalid:
        return None
    floats = (leaf for leaf in _leaves(table) if pa.types.is_floating(leaf.type))
    return None if any((pc.max(leaf).as_py() or 0) >= 2**63 for leaf in floats) else table


def _parse(block: bytes, known: Iterable[pa.Field]) -> pa.Table:
    options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    return pyarrow.json.read_json(arrow_input(block), options, pyarrow.json.ParseOptions(pa.schema(known)))


def _as_text(field: pa.Field) -> pa.Field:
    return field.with_type(retyped(field.type, lambda kind: pa.string() if pa.types.is_timestamp(kind) else kind))


def _times(fields: Iterable[pa.Field]) -> list[pa.Field]:
    """Only the fields that were taken for times, as text. The types of the others may yet widen."""
    return [
        field.with_type(pa.struct(_times(field.type))) if pa.types.is_struct(field.type) else _as_text(field)
        for field in fields
        if _as_text(field) != field
    ]


def _leaves(table: pa.Table) -> Iterator[pa.ChunkedArray]:
    columns = table.columns
    while columns:
        if pa.types.is_struct((column := columns.pop()).type):
            columns += column.flatten()
        elif pa.types.is_list(column.type):
            columns.append(pc.list_flatten(column))
        else:
            yield column


def parse_cells(cells: pa.Array) -> pa.Array | list[Any]:
    """The value in each cell of text, or null: as an array if Arrow reads them all, or else as Python's objects."""
    text = to_text(cells)
    lines = pc.binary_join_element_wise('{"":', text.fill_null("null"), "}\n", "")
    table = parse_lines("".join(lines.to_pylist()).encode()) if len(text) else None
    if table is not None and table.shape == (len(text), 1):
        return table[0].combine_chunks()
    return list(map(loaded, text.to_pylist()))


def loaded(text: str | bytes | None) -> Any:
    """None for what is not JSON."""
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return None


def from_json(values: Sequence[Any]) -> pa.Array:
    """Parsed values as an array. Objects become text again, so that only the keys that are wanted take up memory."""
    if any(isinstance(value, dict) for value in values):
        values = [json.dumps(value) if isinstance(value, dict | list) else value for value in values]
    return from_objects(values)
