"""Stream a CSV file as text. Typing is left to the rules that all formats share, so 007 keeps its zeros."""

import csv
import io
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv

from whydrift.monitor import Source
from whydrift.sources.locating import File
from whydrift.sources.reading import Request, pick

_BLOCK_BYTES = 2**21  # Arrow reads some thirty blocks ahead


def read_csv(file: File, source: Source, request: Request) -> Iterator[pa.Table]:
    with file.stream(source.encoding) as stream:
        head = stream.read(2**18).decode("utf-8-sig", "ignore")
    if not head.strip():
        return
    separator = source.separator or max(",;\t|", key=head.count)
    header = next(csv.reader(io.StringIO(head), delimiter=separator))
    names = request.match(header)
    with file.stream(source.encoding) as stream:
        for batch in pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                include_columns=list(names.values()) or header[:1],
                column_types=dict.fromkeys(header, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ):
            yield pick(pa.Table.from_batches([batch]), names)
