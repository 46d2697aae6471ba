"""Stream a CSV file as text. Typing is left to the rules that all formats share, so 007 keeps its zeros."""

import codecs
from collections.abc import Iterator
from functools import reduce
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import ReadRequest, blank_table
from whydrift.sources.layout import Layout, find_layout, is_filler
from whydrift.sources.locating import File
from whydrift.sources.values import matches

_HEAD_BYTES = 2**20
_BLOCK_BYTES = 2**21  # Arrow reads some thirty blocks ahead
_BLOCKS_JOINED = 6
_WITNESSES = 8  # leading columns that are read too, to tell an empty row from one that lacks the wanted values

_DECIMAL_COMMA = r"^[-+−(\p{Sc} ]*\d[\d. \x{a0}\x{202f}'’]*,\d+([eE][-+]?\d+)?[ \x{a0}]*[%)\p{Sc}]?$"
_THOUSANDS_POINTS = r"^[-+−(\p{Sc} ]*[1-9]\d{0,2}(\.\d{3})+[ \x{a0}]*[%)\p{Sc}]?$"


def read_csv(file: File, source: Source, request: ReadRequest) -> Iterator[pa.Table]:
    with file.stream(source.encoding) as stream:
        start = stream.read(_HEAD_BYTES)
    head = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    layout = find_layout(head, file.name, source, request)
    if not layout or (len(start) < _HEAD_BYTES and not "".join(head.splitlines()[layout.header_line :]).strip()):
        return
    positions = {name: layout.header.index(stored) for name, stored in request.match(layout.header).items()}
    for batch in _joined(_batches(file, source, layout, list(positions.values()))):
        columns = {name: batch[str(at)] for name, at in positions.items()}
        for name in columns.keys() - request.verbatim:
            columns[name] = _tidy(columns[name], layout, name in request.categorical)
        yield pa.table(columns) if columns else blank_table(len(batch))


def _batches(file: File, source: Source, layout: Layout, wanted: list[int]) -> Iterator[pa.RecordBatch]:
    keys = [str(at) for at in range(len(layout.header))]
    ragged: list[pyarrow.csv.InvalidRow] = []

    def skip_filler(row: pyarrow.csv.InvalidRow) -> str:
        if is_filler(row.text, layout.separator):
            return "skip"
        ragged.append(row)
        return "error"

    last = ""
    try:
        # Arrow closes the stream: it may still be reading ahead when a consumer stops early.
        for batch in pyarrow.csv.open_csv(
            file.stream(source.encoding),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=_BLOCK_BYTES, skip_rows=layout.header_line, column_names=keys
            ),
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
        ):
            if len(batch):
                last = batch[keys[-1]][-1].as_py() or ""
                yield _without_empty_rows(batch) if len(keys) > 1 else batch
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise WhydriftError(
            f"Row {ragged[0].number} of {file.name} has {ragged[0].actual_columns} cells, where the header has "
            f"{len(keys)}. Check that the file is not truncated, and that text with {layout.separator!r} in it is in "
            "quotes; or set the source's separator and skip_rows."
        ) from None
    if last.endswith("\n") and layout.separator in last:  # Arrow takes the rest of the file for one cell
        raise WhydriftError(f"{file.name} has a quote that is never closed, at {last[:40]!r}. Close or remove it.")


def _joined(blocks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A block of a wide file has few rows, and every later step pays for each column of each block."""
    while held := list(islice(blocks, _BLOCKS_JOINED)):
        yield pa.concat_batches(held)


def _without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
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
