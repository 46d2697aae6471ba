"""Bring the rows of each query together, in whatever order and files the log holds them.

Rows are dealt into parts by their query, and the parts are then read back one after another. On one machine they wait
in a temporary file, and in Spark they are shuffled.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from tempfile import SpooledTemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.rows import DataProblem, Rows, numbers
from whydrift.base.stored import Table, from_bytes, to_bytes
from whydrift.sources.batches import BATCH_BYTES, batch_rows

Decoded = Mapping[date | None, Rows]
Dealt = tuple[int, bytes]  # a part's number, and some of its rows

_LOCAL_PARTS = 64
_FILED_UNDER = "__filed_under__"  # the row's key in `Decoded`, which is not its day where all days are read together


@dataclass(frozen=True)
class _Packet:
    table: Table
    problems: tuple[tuple[date | None, DataProblem], ...] = ()


def deal(decoded: Decoded, query: str, parts: int) -> Iterator[Dealt]:
    if not decoded:
        return
    table = pa.concat_tables([_portable(rows.table, day) for day, rows in decoded.items()])
    if problems := tuple((day, problem) for day, rows in decoded.items() for problem in rows.problems):
        yield 0, to_bytes(_Packet(table.schema.empty_table(), problems))
    part = (np.nan_to_num(numbers(table, query)) % parts).astype(np.uint16)
    table, start = table.take(np.argsort(part, kind="stable")), 0
    for number, count in enumerate(np.bincount(part).tolist()):
        if count:
            yield number, to_bytes(_Packet(table.slice(start, count)))
        start += count


def _portable(table: pa.Table, day: date | None) -> pa.Table:
    """With plain text, or each packet would carry the dictionaries of the whole batch."""
    columns = [column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column for column in table.columns]
    filed = pa.repeat(pa.scalar(day, pa.date32()), len(table))
    return pa.table([*columns, filed], [*table.column_names, _FILED_UNDER])


def collect(dealt: Iterable[Dealt]) -> Iterator[Decoded]:
    """From packets in the order of their parts, batches that hold whole parts."""
    held: list[_Packet] = []
    for _, packets in groupby(dealt, lambda packet: packet[0]):
        held += (from_bytes(_Packet, payload) for _, payload in packets)
        if sum(len(packet.table) for packet in held) >= batch_rows(held[0].table.num_columns):
            yield _by_day(held)
            held = []
    if held:
        yield _by_day(held)


def _by_day(packets: list[_Packet]) -> Decoded:
    table = pa.concat_tables([packet.table for packet in packets]).combine_chunks()
    filed, table = table[_FILED_UNDER], table.drop_columns(_FILED_UNDER)
    problems = [each for packet in packets for each in packet.problems]
    return {
        day: Rows(
            table.filter(filed.is_null() if day is None else pc.equal(filed, day)),
            tuple(problem for own, problem in problems if own == day),
        )
        for day in dict.fromkeys([*filed.unique().to_pylist(), *(day for day, _ in problems)])
    }


def whole_queries(batches: Iterable[Decoded], query: str) -> Iterator[Decoded]:
    """The file has no name, only its owner can read it, and a small log never leaves memory."""
    spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
    with SpooledTemporaryFile(2 * BATCH_BYTES) as file:
        for decoded in batches:
            for part, payload in deal(decoded, query, _LOCAL_PARTS):
                spans[part].append((file.tell(), file.write(payload)))

        def read(start: int, size: int) -> bytes:
            file.seek(start)
            return file.read(size)

        yield from collect((part, read(*span)) for part in sorted(spans) for span in spans[part])
