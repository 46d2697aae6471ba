"""A table in Spark's catalog, and the session that reaches it."""

import atexit
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

import pyarrow as pa

from whydrift.base.cores import threads
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import Batch, ReadRequest, TimeForm, WantedDays, blank_table
from whydrift.sources.nesting import needed, unnesting

try:
    from pyspark.errors import PySparkException
    from pyspark.sql import Column, DataFrame, SparkSession
    from pyspark.sql import functions as f
except ImportError:
    raise WhydriftError("`engine: spark` needs PySpark. Install whydrift[spark], and Java 17 or later.") from None

# With any of these, the user's own Spark settings hold. spark-submit sets the last.
_SET_UP_BY = ("SPARK_HOME", "SPARK_CONF_DIR", "SPARK_REMOTE", "PYSPARK_SUBMIT_ARGS", "PYSPARK_GATEWAY_PORT")
_FORMS: dict[str, TimeForm] = {
    "timestamp": "instant",
    "timestamp_ntz": "wall clock",
    "date": "date",
    "bigint": "number",
}
_PRIVATE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


def session() -> SparkSession:
    """The one that is running, the one that the environment describes, or else a local one on loopback."""
    if running := SparkSession.getActiveSession():
        return running
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)  # Spark's default is the PATH's, which may lack whydrift
    builder = SparkSession.builder.appName("whydrift")
    if not any(map(os.environ.get, _SET_UP_BY)):
        builder = builder.master(f"local[{threads()}]").config(map=dict(_PRIVATE))
    started = builder.getOrCreate()
    atexit.register(started.stop)  # or a cluster sees a crash
    return started


@contextmanager
def plain_errors(source: Source) -> Iterator[None]:
    """Spark wraps an executor's error in the text of its own."""
    from py4j.protocol import Py4JError

    try:
        yield
    except (PySparkException, Py4JError) as error:
        if ours := re.search(r"^\s*whydrift\.errors\.WhydriftError: (.*)", str(error), re.MULTILINE):
            raise WhydriftError(ours[1]) from None
        raised = re.findall(r"^\s*(?:: )?[\w.]+(?:Error|Exception): (.*)", str(error), re.MULTILINE)
        cause = (raised[-1] if raised else str(error).strip().partition("\n")[0])[:300].rstrip(". ")
        raise WhydriftError(
            f"Spark cannot read {source}: {cause}. Check Spark's settings, that Java 17 or later is installed, "
            "and that the executors have whydrift and can reach the source."
        ) from None


@dataclass(frozen=True)
class SparkTableReader:
    source: Source

    def select(self, request: ReadRequest) -> tuple[DataFrame, list[str]]:
        """The wanted rows, and their columns' names. In Spark they are c0, c1 and so on, since it parses names."""
        table = session().table(self.source.spark_table or "")
        found, stored = needed(request, table.columns), table.columns
        table = table.toDF(*(f"s{at}" for at in range(len(stored))))
        rows = table.select(
            *(f.col(f"s{stored.index(name)}").alias(f"c{at}") for at, name in enumerate(found.values()))
        )
        if (window := request.window) and window.clock.column in found:
            time, kind = rows.dtypes[list(found).index(window.clock.column)]
            rows = rows.where(f.col(time).isNull() | _within(f.col(time), kind, window))
        return rows, list(found)

    @unnesting
    def read(self, request: ReadRequest) -> Iterator[Batch]:
        """To the driver, a partition at a time. It is for the few columns that checks read, not for the scan."""
        with plain_errors(self.source):
            rows, names = self.select(request)
            if not names:
                yield Batch(blank_table(rows.count()))
                return
            for row in rows.mapInArrow(_as_bytes, "rows binary").toLocalIterator():
                yield Batch(pa.ipc.open_stream(row.rows).read_all().rename_columns(names))

    def count(self) -> int:
        with plain_errors(self.source):
            return self.select(ReadRequest(()))[0].count()


def _within(time: Column, kind: str, window: WantedDays) -> Column:
    def bound(value: Any) -> Column:
        return f.lit(str(value)).cast(kind) if kind == "timestamp_ntz" else f.lit(value)

    ranges = [(time >= bound(least)) & (time < bound(past)) for least, past in window.ranges(_FORMS.get(kind))]
    return reduce(or_, ranges) if ranges else f.lit(True)


def _as_bytes(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield pa.record_batch({"rows": [batch.schema.serialize().to_pybytes() + batch.serialize().to_pybytes()]})
