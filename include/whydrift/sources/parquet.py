"""Stream a Parquet file, passing over the row groups that hold none of the wanted days."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from whydrift.monitor import Source
from whydrift.sources.batches import ReadRequest, WantedDays, batch_rows, blank_table, pick
from whydrift.sources.locating import File
from whydrift.sources.nesting import needed

_SHARE_BYTES = 2**27
_BUFFER_BYTES = 2**18  # for each column; without one, Arrow holds a whole row group
_READER_BYTES = 2**21  # a column's reader holds a page and a dictionary, each of up to 1 MB
_WIDE, _BAND = 100, 25  # columns
_HELD_BATCHES = 6  # of half the usual size


def read_parquet(file: File, source: Source, request: ReadRequest) -> Iterator[pa.Table]:
    with file.filesystem.open_input_file(file.path) as handle:
        metadata = pq.read_metadata(handle)
        schema = metadata.schema.to_arrow_schema()
        names = needed(request, schema.names)
        groups = list(file.row_groups or range(metadata.num_row_groups))
        if not names:
            yield blank_table(sum(metadata.row_group(at).num_rows for at in groups))
            return
        leaves = {metadata.schema.column(at).path: at for at in range(metadata.num_columns)}
        if (window := request.window) and (time := names.get(window.clock.column)) in leaves:
            kind = schema.field(time).type
            groups = [at for at in groups if _may_hold(metadata.row_group(at).column(leaves[time]), kind, window)]
        if not groups:
            return
        parquet = pq.ParquetFile(
            handle,
            metadata=metadata,
            read_dictionary=[names[name] for name in request.categorical if names.get(name) in leaves],
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",
        )
        instants = [name for name, stored in names.items() if _is_instant(metadata, leaves.get(stored))]
        columns = list(dict.fromkeys(names.values()))
        nested = tuple(f"{name}." for name in columns if name not in leaves)
        inner = [at for path, at in leaves.items() if path.startswith(nested)]
        for group in groups:
            for stored in _read_group(parquet, group, columns, inner):
                table = pick(stored, names)
                for name in instants:
                    table = table.drop_columns(name).append_column(name, table[name].cast(pa.timestamp("us", "UTC")))
                yield table


def _read_group(parquet: pq.ParquetFile, group: int, columns: list[str], inner: list[int]) -> Iterator[pa.Table]:
    """Streamed, unless it is wide and short: a few batches then take less memory than all its columns' readers."""
    chunks = parquet.metadata.row_group(group)
    rows = chunks.num_rows
    in_lists = sum(chunks.column(at).num_values for at in inner)
    size = batch_rows(max(len(columns) + in_lists // max(rows, 1), chunks.total_byte_size // max(8 * rows, 1)))

    def stream(some: list[str]) -> Iterator[pa.RecordBatch]:
        return parquet.iter_batches(size, [group], some, use_threads=False)

    if inner or len(columns) <= _WIDE or not 0 < 8 * rows < _READER_BYTES:
        yield from (pa.Table.from_batches([batch]) for batch in stream(columns))
        return
    size = max(size // 2, 1)
    bands = [columns[start : start + _BAND] for start in range(0, len(columns), _BAND)]
    for first in range(0, math.ceil(rows / size), _HELD_BATCHES):  # a reader cannot seek, so each pass starts anew
        tables = (pa.Table.from_batches(islice(stream(band), first, first + _HELD_BATCHES)) for band in bands)
        left = pa.table({name: table[name] for table in tables for name in table.column_names})
        while len(left):
            yield left[:size]
            left = left[size:]  # which lets go of the rows that were given


def _is_instant(metadata: pq.FileMetaData, leaf: int | None) -> bool:
    """Spark and Hive store times as INT96, in UTC, and Arrow reads them as having no zone."""
    by_arrow = b"ARROW:schema" in (metadata.metadata or {})
    return leaf is not None and metadata.schema.column(leaf).physical_type == "INT96" and not by_arrow


def split_parquet(file: File) -> list[File]:
    """The file as runs of row groups, each about the size of one worker's share."""
    with file.filesystem.open_input_file(file.path) as handle:
        metadata = pq.read_metadata(handle)
    runs: dict[int, list[int]] = {}
    offset = 0
    for at in range(metadata.num_row_groups):
        runs.setdefault(offset // _SHARE_BYTES, []).append(at)
        offset += metadata.row_group(at).total_byte_size
    return [replace(file, row_groups=tuple(run)) for run in runs.values()]


def _may_hold(chunk: pq.ColumnChunkMetaData, kind: pa.DataType, window: WantedDays) -> bool:
    statistics = chunk.statistics
    typed = (pa.types.is_timestamp(kind) or pa.types.is_date32(kind)) and chunk.physical_type != "INT96"
    if not (typed and statistics and statistics.has_min_max and statistics.null_count == 0):
        return True
    bounds = window.clock.read(pa.array([statistics.min_raw, statistics.max_raw], kind))
    try:
        days: list[date] = bounds.cast(pa.date32()).to_pylist()
    except (OverflowError, ValueError):  # a year that Python's dates do not reach
        return True
    return days[0] <= window.days.end and days[1] >= window.days.start
