"""Stream a JSON Lines file."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import ReadRequest, from_objects, pick
from whydrift.sources.locating import File

_BLOCK_BYTES = 2**23


def read_jsonl(file: File, source: Source, request: ReadRequest) -> Iterator[pa.Table]:
    seen: dict[str, None] = {}
    line = 1
    with io.BufferedReader(file.stream(source.encoding)) as stream:
        while block := (stream.read(_BLOCK_BYTES) + stream.readline()).removeprefix(codecs.BOM_UTF8):
            if block.strip():
                table = _parse(block, file, line)
                seen |= dict.fromkeys(table.column_names)
                for name in seen.keys() - set(table.column_names):  # many writers leave out a key whose value is null
                    table = table.append_column(name, pa.nulls(len(table)))
                yield pick(table, request.match(table.column_names))
            line += block.count(b"\n")


def _parse(block: bytes, file: File, first_line: int) -> pa.Table:
    """Arrow is fast, but refuses a key whose type changes, and rounds long integers. Python takes those blocks."""
    with suppress(pa.ArrowInvalid):
        table = _parse_with_arrow(block)
        floats = (column for column in table.columns if pa.types.is_floating(column.type))
        if not any((pc.max(column).as_py() or 0) >= 2**63 for column in floats):
            return table
    lines = enumerate(block.split(b"\n"), first_line)
    records = [_record(text, file, line) for line, text in lines if text.strip()]
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({name: from_objects([record.get(name) for record in records]) for name in names})


def _parse_with_arrow(block: bytes) -> pa.Table:
    """Arrow takes some text for times and drops their zones, unless it is told that they are text."""
    options = pyarrow.json.ReadOptions(block_size=len(block))
    times: list[str] = []
    # The first line shows most of those keys, so the whole block is seldom parsed twice.
    for part in (block.lstrip().partition(b"\n")[0], block, block):
        as_text = pyarrow.json.ParseOptions(pa.schema(dict.fromkeys(times, pa.string())))
        table = pyarrow.json.read_json(pa.BufferReader(part), options, as_text)
        times += (more := [field.name for field in table.schema if pa.types.is_timestamp(field.type)])
        if part is block and not more:
            break
    table.validate(full=True)  # the parser lets bytes that are not UTF-8 through
    return table


def _record(text: bytes, file: File, line: int) -> dict[str, object]:
    try:
        record = json.loads(text.decode())
    except (json.JSONDecodeError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise WhydriftError(
            f"Line {line} of {file.name} is not a whole JSON object. Write one object a line, "
            "and check that the file is not truncated."
        )
    return record
