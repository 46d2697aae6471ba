"""Stream a CSV file as text. Typing is left to the rules that all formats share, so 007 keeps its zeros."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from whydrift.base.rows import whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import LONGEST_ROW, ReadRequest, arrow_input, blank_table
from whydrift.sources.block_index import TextBlock, day_span, recall, remember
from whydrift.sources.layout import SEPARATORS, Layout, find_layout, is_filler
from whydrift.sources.locating import File
from whydrift.sources.nesting import needed
from whydrift.sources.quoting import Quoting
from whydrift.sources.values import matches

_HEAD_BYTES = 2**20
_BLOCK_BYTES = 12 * 2**20
_WITNESSES = 8  # leading columns that are read too, to tell an empty row from one that lacks the wanted values

_DECIMAL_COMMA = r"^[-+−(\p{Sc} ]*\d[\d. \x{a0}\x{202f}'’]*,\d+([eE][-+]?\d+)?[ \x{a0}]*[%)\p{Sc}]?$"
_THOUSANDS_POINTS = r"^[-+−(\p{Sc} ]*[1-9]\d{0,2}(\.\d{3})+[ \x{a0}]*[%)\p{Sc}]?$"


def read_csv(file: File, source: Source, request: ReadRequest) -> Iterator[pa.Table]:
    window = request.window
    key = (file.path, file.size, file.modified, source, window and window.clock)
    known = recall(key)
    if known and window and not (known := [block for block in known if block.may_hold(window.days)]):
        return
    with file.stream(source.encoding) as stream:
        start = stream.read(_HEAD_BYTES)
        if not (layout := _layout(start, file, source, request)):
            return
        positions = {name: layout.header.index(stored) for name, stored in needed(request, layout.header).items()}
        body = re.sub(rb"\A(?:[^\r\n]*+(?:\r\n?|\n|\Z)){%d}" % layout.header_line, b"", start, count=1)
        rows, index = layout.header_line, []
        blocks = _blocks(body, len(start), stream, Quoting(layout.separator, source.escape), file)
        for block, text in _blocks_again(known, file, source, layout) if known else blocks:
            cells = _parse(text, layout, list(positions.values()), file, rows)
            rows += len(cells)
            if not len(cells := _without_empty_rows(cells) if len(layout.header) > 1 else cells):
                continue
            columns = {name: whole(cells[str(at)]) for name, at in positions.items()}
            for name in columns.keys() - request.verbatim:
                columns[name] = _tidy(columns[name], layout, name in request.categorical)
            if window and not known and len(start) == _HEAD_BYTES:
                index.append(replace(block, days=day_span(columns.get(window.clock.column), window.clock)))
            yield pa.table(columns) if columns else blank_table(len(cells))
    if index:
        remember(key, index)


def _layout(start: bytes, file: File, source: Source, request: ReadRequest) -> Layout | None:
    quoting = Quoting(source.separator or SEPARATORS, source.escape)
    head = b"".join(quoting.whole_rows(start.removeprefix(codecs.BOM_UTF8), is_all=True))
    return find_layout(codecs.getincrementaldecoder("utf-8")().decode(head), file.name, source, request)


def _blocks_again(
    blocks: list[TextBlock], file: File, source: Source, layout: Layout
) -> Iterator[tuple[TextBlock, bytes]]:
    with file.stream(source.encoding) as stream:
        position = 0
        for block in blocks:
            if stream.seekable():
                position = stream.seek(block.start)
            while position < block.start and (passed := stream.read(min(block.start - position, _BLOCK_BYTES))):
                position += len(passed)
            text, position = stream.read(block.end - block.start), block.end
            if block.escape == "\\":
                text, _ = Quoting(layout.separator, block.escape).whole_rows(text, is_all=True)
            yield block, text


def _blocks(
    rest: bytes, position: int, stream: pa.NativeFile, quoting: Quoting, file: File
) -> Iterator[tuple[TextBlock, bytes]]:
    """Whole rows at a time. Arrow's own stream cannot take a row that is longer than its block."""
    while len(rest) <= LONGEST_ROW:
        start, more = position - len(rest), stream.read(_BLOCK_BYTES)
        text, rest = quoting.whole_rows(rest + more, is_all=not more)
        position += len(more)
        if text and not text.isspace():
            yield TextBlock(start, position - len(rest), quoting.escape), text
        if not more:
            break
    if rest:
        raise WhydriftError(
            f"{file.name} has a quote that is never closed, or a row of over {LONGEST_ROW >> 20} MiB. "
            "Check that the file is not truncated, and close or remove the quote."
        )


def _parse(block: bytes, layout: Layout, wanted: list[int], file: File, rows_before: int) -> pa.Table:
    keys = [str(at) for at in range(len(layout.header))]
    ragged: list[pyarrow.csv.InvalidRow] = []

    def skip_filler(row: pyarrow.csv.InvalidRow) -> str:
        if is_filler(row.text, layout.separator):
            return "skip"
        ragged.append(row)
        return "error"

    try:
        return pyarrow.csv.read_csv(
            arrow_input(block),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=keys),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=skip_filler
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=sorted({*map(str, wanted), *keys[:_WITNESSES], keys[-1]}),
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=["", *layout.nulls],
                strings_can_be_null=True,
                quoted_strings_can_be_null=not layout.nulls,  # R writes the text "NA" in quotes, and a null without
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise WhydriftError(
            f"Row {rows_before + ragged[0].number} of {file.name} has {ragged[0].actual_columns} cells, where the "
            f"header has {len(keys)}. Check that the file is not truncated, and that text with {layout.separator!r} in "
            "it is in quotes; or set the source's separator, escape and skip_rows."
        ) from None


def _without_empty_rows(batch: pa.Table) -> pa.Table:
    if all(batch.column(at).null_count for at in range(batch.num_columns)):
        return batch.filter(reduce(pc.or_, (column.is_valid() for column in batch.columns)))
    return batch


def _tidy(cells: pa.Array, layout: Layout, categorical: bool) -> pa.Array:
    """Without padding, and with a point for the decimal mark."""
    if _holds(cells, " "):
        if _holds(cells, '"'):
            cells = pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")
        cells = pc.ascii_trim(cells, " ")
    if layout.decimal == ",":
        # With no comma in it, 1.234 may be a code.
        numbers = matches(cells, _DECIMAL_COMMA if categorical else f"{_DECIMAL_COMMA}|{_THOUSANDS_POINTS}")
        cells = pc.if_else(numbers, pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", "."), cells)
    return cells


def _holds(cells: pa.Array, character: str) -> bool:
    """A look at the raw bytes, which is many times faster than a string kernel."""
    return bool((np.frombuffer(cells.buffers()[2] or b"", np.uint8) == ord(character)).any())
