"""Stream a file of JSON objects: one on each line, or all in one array."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import LONGEST_ROW, ReadRequest, blank_table, pick
from whydrift.sources.json_text import from_json, parse_lines
from whydrift.sources.locating import File
from whydrift.sources.nesting import needed

_BLOCK_BYTES = 2**23
_BETWEEN = re.compile(r"[\s,]*")

Records = list[dict[str, Any]]


def read_jsonl(file: File, source: Source, request: ReadRequest) -> Iterator[pa.Table]:
    seen: dict[str, None] = {}  # many writers leave out a key whose value is null
    with io.BufferedReader(file.stream(source.encoding)) as stream:
        is_array = stream.peek().removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
        for rows in _array(stream, file) if is_array else _lines(stream, file):
            keys = rows.column_names if isinstance(rows, pa.Table) else (key for record in rows for key in record)
            seen |= dict.fromkeys(keys)
            names = needed(request, list(seen))
            if isinstance(rows, pa.Table):
                for name in set(names.values()) - set(rows.column_names):
                    rows = rows.append_column(name, pa.nulls(len(rows)))
                yield pick(rows, names)
            else:
                columns = {name: from_json([record.get(key) for record in rows]) for name, key in names.items()}
                yield pa.table(columns) if columns else blank_table(len(rows))


def _lines(stream: io.BufferedReader, file: File) -> Iterator[pa.Table | Records]:
    line = 1
    while block := (stream.read(_BLOCK_BYTES) + stream.readline(LONGEST_ROW)).removeprefix(codecs.BOM_UTF8):
        if block.strip():
            lines = enumerate(io.BytesIO(block), line)
            yield parse_lines(block) or [_record(text, file, number) for number, text in lines if text.strip()]
        line += block.count(b"\n")


def _record(text: bytes, file: File, line: int) -> dict[str, Any]:
    try:
        record = json.loads(text.decode())
    except json.JSONDecodeError:
        record = None
    if not isinstance(record, dict):
        raise WhydriftError(
            f"Line {line} of {file.name} is not a whole JSON object. Write one object a line, of up to "
            f"{LONGEST_ROW >> 20} MiB, and check that the file is not truncated."
        )
    return record


def _array(stream: io.BufferedReader, file: File) -> Iterator[Records]:
    characters, decoder = io.TextIOWrapper(stream, "utf-8-sig"), json.JSONDecoder()
    text, count = characters.read(_BLOCK_BYTES).lstrip()[1:], 0
    while True:
        records, at = [], 0
        while text.startswith("{", at := _BETWEEN.match(text, at).end()):  # type: ignore[union-attr]
            try:
                record, at = decoder.raw_decode(text, at)
            except json.JSONDecodeError:  # the rest of it may be in the next block
                break
            records.append(record)
        if records:
            yield records
        text, count = text[at:], count + len(records)
        if len(text) > LONGEST_ROW or not (more := characters.read(_BLOCK_BYTES)):
            break
        text += more
    if text.strip() != "]":
        raise WhydriftError(
            f"Item {count + 1} of {file.name} is not a whole JSON object. Write one array of objects, each of up to "
            f"{LONGEST_ROW >> 20} MiB, and check that the file is not truncated."
        )
