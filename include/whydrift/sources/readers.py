"""Choose the reader for a source."""

import pyarrow as pa

from whydrift.monitor import Source
from whydrift.sources.batches import Reader, ReadRequest, first_rows
from whydrift.sources.files import FileReader
from whydrift.sources.lakehouse import IcebergCatalogReader
from whydrift.sources.values import stack


def reader_for(source: Source, may_be_empty: bool = False) -> Reader:
    if source.path:
        return FileReader(source, may_be_empty=may_be_empty)
    if source.iceberg_table:
        return IcebergCatalogReader(source)
    if source.spark_table:
        from whydrift.sources.spark import SparkTableReader  # PySpark is an extra

        return SparkTableReader(source)
    from whydrift.sources.sql import SqlReader  # SQLAlchemy is slow to import

    return SqlReader(source)


def read_table(source: Source, at_least: int | None = None) -> pa.Table:
    """A source as it is stored: all of it, or its first rows."""
    return stack([batch.table for batch in first_rows(reader_for(source).read(ReadRequest()), at_least)])
