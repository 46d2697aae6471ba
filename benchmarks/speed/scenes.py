"""A monitor with its log and warehouse. Logs are written once, and kept in .benchmarks/speed."""

import json
import sqlite3
import sys
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from deltalake import write_deltalake

from benchmarks.peers import WORKSPACE
from benchmarks.speed import data
from benchmarks.speed.data import World, day_number
from benchmarks.speed.running import WHYDRIFT, Cost, process

DATA = WORKSPACE / "speed" / f"{zlib.crc32(Path(data.__file__).read_bytes()):08x}"
_POSTGRES_TYPES = {"int64": "bigint", "double": "double precision", "string": "text", "timestamp[us]": "timestamp"}
_POSTGRES_ROWS = 1_000_000


@dataclass(frozen=True)
class Scene:
    """The reference's days, and then the days to judge. The last third of those have a fault."""

    rows: int
    days: int = 1
    world: World = World()
    format: str = "parquet"  # or "delta", "postgres", or the name of one file for all days, such as "log.csv"
    reference_rows: int = 20_000
    reference_days: int = 14
    late_labels: bool = False

    @property
    def folder(self) -> Path:
        parts = (*vars(self.world).values(), *(value for value in vars(self).values() if value != self.world))
        return DATA / "-".join(map(str, parts))

    @property
    def monitor(self) -> Path:
        return self.folder / "monitor.yaml"

    @property
    def first_day(self) -> date:
        return day_number(self.reference_days)

    @property
    def last_day(self) -> date:
        return day_number(self.reference_days + self.days - 1)

    @property
    def environment(self) -> dict[str, str]:
        return {"WHYDRIFT_WAREHOUSE": f"sqlite:///{self.folder}/warehouse.db"}

    def _tables(self, number: int) -> Iterator[pa.Table]:
        if (judged := number - self.reference_days) < 0:
            return self.world.day(number, self.reference_rows)
        return self.world.day(number, self.rows, fault=judged >= self.days * 2 // 3)

    def prepare(self, **keys: Any) -> "Scene":
        """The log, its monitor file with any further keys, and an empty warehouse."""
        if not (written := self.folder / "written").exists():
            print(f"Writing {self.folder}", file=sys.stderr)
            self._write_log()
            written.touch()
        for path in self.folder.glob("warehouse.db*"):
            path.unlink()
        return self.write_monitor(**keys)

    def write_monitor(self, **keys: Any) -> "Scene":
        source = {"path": "[rd]*/{day}.parquet" if self.format == "parquet" else self.format}
        reference = {"start": str(day_number(0)), "end": str(day_number(self.reference_days - 1))}
        labels = {"labels": {"source": {"path": "labels"}}} if self.late_labels else {}
        settings = {"name": "model", "source": source, "reference": reference} | self.world.keys | labels | keys
        self.monitor.write_text(json.dumps(settings))
        return self

    def copy_monitor(self, folder: Path, name: str) -> Path:
        """For the same log, under another name."""
        keys = json.loads(self.monitor.read_text()) | {"name": name}
        for source in (keys["source"], *([keys["labels"]["source"]] if self.late_labels else [])):
            source["path"] = f"{self.folder}/{source['path']}"
        (file := folder / f"{name}.yaml").write_text(json.dumps(keys))
        return file

    def _write_log(self) -> None:
        for name in ("reference", "days", "labels"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        numbers = range(self.reference_days + self.days)
        every_day = chain.from_iterable(map(self._tables, numbers))
        if self.format == "delta":
            write_deltalake(self.folder / "delta", next(every_day), mode="overwrite")
            for table in every_day:
                write_deltalake(self.folder / "delta", table, mode="append")
        elif "." in self.format:
            _write(self.folder / self.format, every_day)
        for number in numbers if self.format == "parquet" else ():
            name, tables = f"{day_number(number)}.parquet", self._tables(number)
            if self.late_labels:
                _write(self.folder / "labels" / name, (table.select(["id", "label"]) for table in self._tables(number)))
                tables = (table.drop_columns("label") for table in tables)
            _write(self.folder / ("reference" if number < self.reference_days else "days") / name, tables)

    def whydrift(self, *arguments: object, repeats: int = 1) -> Cost:
        return process(WHYDRIFT, *arguments, repeats=repeats, **self.environment)

    def night(self, repeats: int = 1) -> Cost:
        return self.whydrift("run", self.monitor, "--day", self.last_day, repeats=repeats)

    def backfill(self, repeats: int = 1) -> Cost:
        days = "--start", self.first_day, "--end", self.last_day
        return self.whydrift("backfill", self.monitor, *days, repeats=repeats)

    def verdict(self) -> str:
        """Of the last day, so that a reader can see that the time was spent on finding the fault."""
        with closing(sqlite3.connect(self.folder / "warehouse.db")) as connection:
            day = [str(self.last_day)]
            (cause,) = connection.execute("select cause from verdicts where day = ?", day).fetchone()
            suspects = connection.execute("select feature from suspects where day = ? order by rank limit 2", day)
            return f"`{cause}`: {', '.join(feature for (feature,) in suspects) or 'no suspect'}"

    @contextmanager
    def ready(self) -> Iterator["Scene"]:
        """Like `prepare`, and with a server where the format needs one."""
        if self.format != "postgres":
            yield self.prepare()
            return
        from tests.services import running_postgres

        with running_postgres() as server, server.database() as url:
            stored = replace(self, rows=min(self.rows, _POSTGRES_ROWS))
            tables = chain.from_iterable(map(stored._tables, range(self.reference_days + self.days)))
            _copy_to_postgres(url, tables, self.rows // stored.rows, self.first_day)
            yield self.prepare(source={"url": url, "table": "log"})


def _write(path: Path, tables: Iterator[pa.Table]) -> None:
    first = next(tables)
    kind = pq.ParquetWriter if path.suffix == ".parquet" else pyarrow.csv.CSVWriter
    with pa.output_stream(str(path)) as stream, kind(stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _copy_to_postgres(url: str, tables: Iterator[pa.Table], copies: int, first_day: date) -> None:
    """A large day is a view that repeats stored rows under new ids: it loads sooner, and costs its reader the same."""
    import psycopg

    first = next(tables)
    with psycopg.connect(url.replace("+psycopg", "")) as connection:
        columns = ", ".join(f"{field.name} {_POSTGRES_TYPES[str(field.type)]}" for field in first.schema)
        connection.execute(f"create unlogged table stored ({columns})")
        with connection.cursor().copy("copy stored from stdin (format csv)") as copy:
            for table in chain([first], tables):
                pyarrow.csv.write_csv(
                    table, text := pa.BufferOutputStream(), pyarrow.csv.WriteOptions(include_header=False)
                )
                copy.write(memoryview(text.getvalue()))
        connection.execute("create index on stored (scored_at)")
        connection.execute("analyze stored")
        others = ", ".join(first.column_names[1:])
        repeats = (
            f" union all select id + {copy * _POSTGRES_ROWS}, {others} from stored where scored_at >= '{first_day}'"
            for copy in range(1, copies)
        )
        connection.execute(f"create view log as select * from stored{''.join(repeats)}")
