"""Stream the live rows of a Delta or an Iceberg table, passing over the files that hold none of the wanted days."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa

from whydrift.errors import SettingsError, WhydriftError
from whydrift.monitor.source import Source, expand
from whydrift.sources.batches import Batch, Reader, ReadRequest, TimeForm, in_batches, pick
from whydrift.sources.locating import File
from whydrift.sources.nesting import needed, unnesting
from whydrift.sources.table_formats import iceberg_versions

# What each library calls the options of an S3 URL.
_DELTA_OPTIONS = ("aws_region", "aws_endpoint_url", "aws_access_key_id", "aws_secret_access_key")
_ICEBERG_OPTIONS = ("s3.region", "s3.endpoint", "s3.access-key-id", "s3.secret-access-key")


def read_delta(folder: File, source: Source, request: ReadRequest) -> Iterator[pa.Table]:
    with _explained(source, "delta"):
        from deltalake import DeltaTable

        address, options = _address(folder, source, _DELTA_OPTIONS)
        if options.get("aws_endpoint_url", "").startswith("http:"):
            options["aws_allow_http"] = "true"
        table = DeltaTable(address, storage_options=options)
        schema = pa.schema(table.schema().to_arrow())
        names = needed(request, schema.names)
        time, ranges = _time_ranges(schema, names, request)
        column = '"' + time.replace('"', '""') + '"'
        within = [f"{column} >= {_sql(least)} AND {column} < {_sql(past)}" for least, past in ranges]
        predicate = " OR ".join([f"{column} IS NULL", *within]) if ranges else None
        yield from _picked(pa.RecordBatchReader.from_stream(table.scan(_columns(schema, names), predicate)), names)


def read_iceberg(folder: File, source: Source, request: ReadRequest) -> Iterator[pa.Table]:
    """Without its catalog, as its latest metadata file describes it."""
    versions = iceberg_versions(folder.filesystem, f"{folder.path}/metadata")
    numbers = [number for number, _ in versions]
    if numbers.count(numbers[-1]) > 1 or numbers.count(0) > 1:  # a commit that failed, or a table that was made again
        raise SettingsError(f"Only its catalog can tell which version of {source} is live. Read it as `iceberg_table`.")
    with _explained(source, "iceberg"):
        from pyiceberg.table import StaticTable

        address, options = _address(folder, source, _ICEBERG_OPTIONS)
        yield from _scan(StaticTable.from_metadata(f"{address}/metadata/{versions[-1][1]}", options), request)


@dataclass(frozen=True)
class IcebergCatalogReader(Reader):
    source: Source

    @unnesting
    def read(self, request: ReadRequest) -> Iterator[Batch]:
        catalog, _, name = (self.source.iceberg_table or "").partition(".")
        with _explained(self.source, "iceberg"):
            from pyiceberg.catalog import load_catalog

            with load_catalog(catalog) as opened:
                yield from map(Batch, _scan(opened.load_table(name), request))


def _scan(table: Any, request: ReadRequest) -> Iterator[pa.Table]:
    from pyiceberg import expressions
    from pyiceberg.io.pyarrow import ArrowScan

    e: Any = expressions  # whose constructors mypy takes for those of plain pydantic models
    schema = table.schema().as_arrow()
    names = needed(request, schema.names)
    time, ranges = _time_ranges(schema, names, request)
    within = [e.And(e.GreaterThanOrEqual(time, least), e.LessThan(time, past)) for least, past in ranges]
    wanted = reduce(e.Or, within, e.IsNull(time)) if ranges else e.AlwaysTrue()
    scan = table.scan(wanted, tuple(_columns(schema, names)))
    reader = ArrowScan(table.metadata, table.io, scan.projection(), wanted)
    for file in scan.plan_files():  # one at a time: the library would read them all ahead
        yield from _picked(reader.to_record_batches([file]), names)


def _time_ranges(schema: pa.Schema, names: dict[str, str], request: ReadRequest) -> tuple[str, list[tuple[Any, Any]]]:
    if not request.window or not (time := names.get(request.window.clock.column)):
        return "", []
    kind = schema.field(time).type
    forms: dict[pa.DataType, TimeForm] = {pa.date32(): "date", pa.int64(): "number"}
    form = ("instant" if kind.tz else "wall clock") if pa.types.is_timestamp(kind) else forms.get(kind)
    return time, request.window.ranges(form)


def _sql(bound: date | int) -> str:
    return f"'{bound.isoformat()}'" if isinstance(bound, date) else str(bound)


def _columns(schema: pa.Schema, names: dict[str, str]) -> list[str]:
    """At least one, so that the rows can be counted."""
    return list(dict.fromkeys(names.values())) or schema.names[:1]


def _picked(batches: Iterable[pa.RecordBatch], names: dict[str, str]) -> Iterator[pa.Table]:
    for batch in batches:
        yield from in_batches(pick(pa.Table.from_batches([batch]), names))


def _address(folder: File, source: Source, keys: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    if "://" not in (path := expand(source.path or "")):
        return folder.path, {}
    url = urlsplit(path)
    if url.scheme != "s3":
        return url._replace(query="").geturl().rstrip("/"), {}
    given = dict(parse_qsl(url.query))
    if (endpoint := given.get("endpoint_override")) and "://" not in endpoint:
        endpoint = f"{given.get('scheme', 'https')}://{endpoint}"
    values = (given.get("region"), endpoint, unquote(url.username or ""), unquote(url.password or ""))
    return f"s3://{folder.path}", {key: value for key, value in zip(keys, values, strict=True) if value}


@contextmanager
def _explained(source: Source, extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise SettingsError(
            f"Reading {source} needs the library for {extra.title()}. Install whydrift[{extra}]."
        ) from None
    except WhydriftError:
        raise
    except Exception as error:  # noqa: BLE001 - the errors of these libraries have no common base
        raise WhydriftError(
            f"Cannot read {source}: {source.cause(error)}. Check that the table can be reached; "
            "or read it as a `spark_table`, or through a SQL engine."
        ) from None
