"""Choose the reader for a source."""

import pyarrow as pa

from whydrift.monitor import Source
from whydrift.sources.files import FileReader
from whydrift.sources.reading import Reader, Request
from whydrift.sources.values import stack


def reader_for(source: Source) -> Reader:
    if source.path:
        return FileReader(source)
    from whydrift.sources.sql import SqlReader  # SQLAlchemy is slow to import

    return SqlReader(source)


def read_table(source: Source) -> pa.Table:
    """A whole source, as it is stored."""
    return stack([batch.table for batch in reader_for(source).read(Request())])
