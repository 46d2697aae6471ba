"""Stream a JSON Lines file."""

import codecs
import io
import json
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.json

from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.locating import File
from whydrift.sources.reading import Request, from_objects, pick

_BLOCK_BYTES = 2**23


def read_jsonl(file: File, source: Source, request: Request) -> Iterator[pa.Table]:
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
    """Arrow is fast, but refuses a key whose type changes from line to line. Python's parser takes those blocks."""
    options = pyarrow.json.ReadOptions(block_size=len(block))
    try:
        # Arrow takes some text for times and drops their zones, unless it is told that they are text.
        schema = pyarrow.json.read_json(io.BytesIO(block[: block.find(b"\n") + 1 or None]), options).schema
        for _ in range(2):
            text = [field.name for field in schema if pa.types.is_timestamp(field.type) or field.type == pa.string()]
            as_text = pyarrow.json.ParseOptions(pa.schema(dict.fromkeys(text, pa.string())))
            table = pyarrow.json.read_json(pa.BufferReader(block), options, as_text)
            schema = table.schema
            if not any(map(pa.types.is_timestamp, schema.types)):
                break
        table.validate(full=True)
        return table
    except pa.ArrowInvalid:
        records = [
            _record(text, file, line) for line, text in enumerate(block.split(b"\n"), first_line) if text.strip()
        ]
        names = dict.fromkeys(name for record in records for name in record)
        return pa.table({name: from_objects([record.get(name) for record in records]) for name in names})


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
