"""The scan on Spark's executors. They run the local engine's own readers and scan, and only the scans come back.

Labels from a source of their own are joined in Spark, so that each share of the log meets only its own. A ranker's
rows are shuffled before the scan, so that each query is in one place.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from whydrift.base.rows import merge_problems, whole
from whydrift.base.stored import from_bytes, to_bytes
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, Source
from whydrift.pipeline.regrouping import Decoded, collect, deal
from whydrift.scan import Scan, merge_scans
from whydrift.scan.scanning import Scans
from whydrift.sources import Decoder, Feed
from whydrift.sources.batches import Reader, ReadRequest, batch_rows
from whydrift.sources.feed import decoder_for
from whydrift.sources.files import FileReader
from whydrift.sources.frames import FrameReader
from whydrift.sources.identity import NO_ID, id_keys
from whydrift.sources.labels import index_labels
from whydrift.sources.nesting import follow, root_of
from whydrift.sources.payloads import PAYLOADS, payload_columns
from whydrift.sources.readers import reader_for
from whydrift.sources.spark import Column, DataFrame, SparkTableReader, f, plain_errors, session
from whydrift.sources.values import to_text

Batches = Iterable[pa.RecordBatch]
_SCANS = "day date, part int, scan binary"
_QUERY_PARTS = 512
_FAN_IN = 32  # scans are merged in two rounds, the first of this many parts


@dataclass(frozen=True)
class _Job:
    """What an executor is sent."""

    monitor: Monitor
    decode: Decoder
    scan: Callable[[Decoded], Scans]
    joins_labels: bool

    @property
    def label_columns(self) -> list[str]:
        return list(filter(None, (self.monitor.id, self.monitor.target, self.monitor.labels.timestamp)))

    def read(self, reader: Reader, labels: pa.ChunkedArray | None) -> Iterator[Decoded]:
        """`labels` holds lists of the share's label rows."""
        decode = self.decode
        if labels is not None:
            rows = pa.Table.from_struct_array(labels.combine_chunks().flatten()).rename_columns(self.label_columns)
            target = decode.columns[self.monitor.target or ""]
            decode = replace(decode, labels=index_labels(self.monitor, FrameReader(rows), target))
        return map(decode, Feed(reader, decode, whole=False).batches())

    def scans(self, shares: DataFrame, read: Callable[[Batches], Iterable[Decoded]]) -> DataFrame:
        """`read` gives the typed rows of one partition."""
        if (query := self.monitor.query) not in self.decode.columns:
            return shares.mapInArrow(lambda batches: self._scan(read(batches)), _SCANS)

        def dealt(batches: Batches) -> Iterator[pa.RecordBatch]:
            for decoded in read(batches):
                for part, rows in deal(decoded, query, _QUERY_PARTS):
                    yield pa.record_batch({"part": [part], "rows": [rows]})

        def collected(batches: Batches) -> Iterator[Decoded]:
            return collect((row["part"], row["rows"]) for batch in batches for row in batch.to_pylist())

        parts = shares.mapInArrow(dealt, "part long, rows binary").repartition("part").sortWithinPartitions("part")
        return parts.mapInArrow(lambda batches: self._scan(collected(batches)), _SCANS)

    def _scan(self, rows: Iterable[Decoded]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        task = TaskContext.get()
        return _pack(merge_scans(map(self.scan, rows)), task.partitionId() if task else 0)


def scan_in_spark(monitor: Monitor, decode: Decoder, source: Source | None, scan: Callable[[Decoded], Scans]) -> Scans:
    """A source other than the monitor's own holds its own labels."""
    job = _Job(monitor, decode, scan, not source and bool(monitor.labels.source) and monitor.target in decode.columns)
    log = source or monitor.source
    with plain_errors(log):
        parts = _scan_table(job, log) if log.spark_table else _scan_files(job, log)
        for together in (["day", (f.col("part") / _FAN_IN).cast("int")], ["day"]):
            parts = parts.repartition(*together).sortWithinPartitions("part").mapInArrow(_merge_parts, _SCANS)
        scans = merge_scans(_unpack(parts.toArrow().to_batches()))
    if rest := scans.get(None):
        undated = tuple(problem for problem in rest.problems if problem.out_of)
        others = tuple(problem for problem in rest.problems if not problem.out_of)
        scans[None] = replace(rest, problems=merge_problems(others + Feed(reader_for(log), decode).out_of_all(undated)))
    return scans


def _scan_files(job: _Job, log: Source) -> DataFrame:
    """The rows never enter Spark: only their ids do, to fetch the labels."""
    readers = FileReader(log).split(job.decode.request)
    shares = _numbered(len(readers))
    if job.joins_labels and readers:
        ids_only = decoder_for(job.monitor, {}, job.decode.calendar.days)
        keys = shares.mapInArrow(partial(_keys_by_share, readers, ids_only), "share int, key long")
        found = keys.join(_labels(job), "key").drop("key")
        shares = shares.unionByName(found, allowMissingColumns=True).repartitionById(len(readers), "share")

    def read(batches: Batches) -> Iterator[Decoded]:
        if given := list(batches):
            rows = pa.Table.from_batches(given)
            labels = rows["labels"] if "labels" in rows.column_names else None
            yield from job.read(readers[rows["share"][0].as_py()], labels)

    return job.scans(shares, read)


def _scan_table(job: _Job, log: Source) -> DataFrame:
    rows, names = SparkTableReader(log).select(job.decode.request)
    if job.joins_labels:
        key = _id_key(job.monitor.id or "", names)
        rows = rows.withColumn("key", key).join(_labels(job), "key", "left").drop("key")

    def read(batches: Batches) -> Iterator[Decoded]:
        for table in _gathered(batches):
            reader = FrameReader(table.select(range(len(names))).rename_columns(names))
            yield from job.read(reader, table["labels"] if job.joins_labels else None)

    return job.scans(rows, read)


def _id_key(path: str, names: list[str]) -> Column:
    """The key of each row's id, which may lie inside a column."""
    if not (root := path if path in names else root_of(path, names)):
        return f.lit(0)
    if payload_columns(names) and root in PAYLOADS:
        raise WhydriftError(
            f"Spark joins labels to whole requests, and `{path}` is inside one. Remove `engine: spark`, "
            "or read a view that has a row for each record."
        )

    def keys(values: pa.Array) -> pa.Array:
        ids = follow(pa.table({root: values}), [path])
        return _keys(whole(ids[path]) if ids.num_columns else pa.nulls(len(values)))

    return f.arrow_udf(keys, "long", f.ArrowUDFType.SCALAR)(f"c{names.index(root)}")


def _labels(job: _Job) -> DataFrame:
    """For each id's key, a list of all its label rows, as text. The local engine's rules choose among them."""
    source, request = job.monitor.labels.source, ReadRequest(tuple(job.label_columns))
    assert source
    fields = [f"c{at}" for at in range(len(job.label_columns))]
    schema = ", ".join(["key long", *(f"{field} string" for field in fields)])

    def keyed(tables: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
        for table in tables:
            # One row is enough for the usual message about a column that is absent.
            index_labels(job.monitor, FrameReader(table[:1]), job.decode.columns[job.monitor.target or ""])
            columns = [whole(table[name]) for name in job.label_columns]
            yield pa.record_batch([_keys(columns[0]), *map(to_text, columns)], ["key", *fields])

    if source.spark_table:
        rows, names = SparkTableReader(source).select(request)
        rows = rows.mapInArrow(
            lambda batches: keyed(follow(each.rename_columns(names), job.label_columns) for each in _gathered(batches)),
            schema,
        )
    else:
        readers = FileReader(source, may_be_empty=True).split(request)
        rows = _numbered(len(readers)).mapInArrow(
            lambda batches: keyed(part.table for at in _shares(batches) for part in readers[at].read(request)), schema
        )
    return rows.where(f.col("key") != int(NO_ID)).groupBy("key").agg(f.collect_list(f.struct(*fields)).alias("labels"))


def _numbered(count: int) -> DataFrame:
    return session().range(count, numPartitions=max(count, 1)).select(f.col("id").cast("int").alias("share"))


def _shares(batches: Batches) -> list[int]:
    return [share for batch in batches for share in batch["share"].to_pylist()]


def _keys(ids: pa.Array) -> pa.Array:
    return pa.array(id_keys(ids).view(np.int64))


def _keys_by_share(readers: list[FileReader], decode: Decoder, batches: Batches) -> Iterator[pa.RecordBatch]:
    for share in _shares(batches):
        for piece in Feed(readers[share], decode, whole=False).pieces():
            if decode.id in piece.table.column_names:
                keys = _keys(whole(piece.table[decode.id])).unique()
                yield pa.record_batch({"share": np.full(len(keys), share, np.int32), "key": keys})


def _gathered(batches: Batches) -> Iterator[pa.Table]:
    """Spark's batches are small, and each batch of a scan has a fixed cost."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        if held and sum(map(len, held)) + len(batch) > batch_rows(batch.num_columns):
            yield pa.Table.from_batches(held)
            held = []
        held.append(batch)
    if held:
        yield pa.Table.from_batches(held)


def _pack(scans: Scans, part: int) -> Iterator[pa.RecordBatch]:
    for day, scan in scans.items():
        columns = pa.array([day], pa.date32()), pa.array([part], pa.int32()), pa.array([to_bytes(scan)], pa.binary())
        yield pa.record_batch(list(columns), ["day", "part", "scan"])


def _unpack(batches: Batches) -> Iterator[Scans]:
    for batch in batches:
        for day, payload in zip(batch["day"], batch["scan"], strict=True):
            yield {day.as_py(): from_bytes(Scan, payload.as_py())}


def _merge_parts(batches: Batches) -> Iterator[pa.RecordBatch]:
    """They come sorted by part, and leave under the first one's number, so that a rerun adds up in the same order."""
    parts: list[int] = []

    def noted() -> Iterator[pa.RecordBatch]:
        for batch in batches:
            parts.extend(batch["part"].to_pylist())
            yield batch

    scans = merge_scans(_unpack(noted()))
    yield from _pack(scans, min(parts, default=0))
