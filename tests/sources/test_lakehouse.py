from datetime import date
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyarrow import fs
from pyiceberg.catalog import load_catalog
from pyiceberg.utils.config import Config

from tests.services import running_s3
from tests.sources.logs import january, read, values
from whydrift.base.rows import CATEGORICAL, NUMERIC
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources import read_table

HOURS = pd.date_range("2024-01-01", periods=96, freq="h", tz="UTC", unit="us")
TIMES = {
    "instant": HOURS,
    "wall clock": HOURS.tz_convert("America/New_York").tz_localize(None),
    "number": HOURS.asi8 // 1000,
}
# 2 January in New York is hours 29 to 52. Hour 30 is deleted, and hour 31 corrected.
LIVE = [-31, 29, *range(32, 53)]


def log(times):
    users = [{"plan": "pro", "tags": ["a"]}] * len(times)
    return pa.table({"Scored At": times, "x": np.arange(len(times)), "user": users})


def write_delta(folder, rows, options=None):
    for start in range(0, len(rows), 24):
        write_deltalake(folder, rows[start : start + 24], mode="append", storage_options=options)
    table = DeltaTable(folder, storage_options=options)
    table.update({"x": "-31"}, predicate="x = 31")
    table.delete("x = 30")


def write_iceberg(folder, rows, catalog=None, **options):
    catalog = catalog or load_catalog("test", type="in-memory", warehouse=str(folder), **options)
    catalog.create_namespace("ml")
    table = catalog.create_table("ml.log", rows.schema, location=str(folder))
    for start in range(0, len(rows), 24):
        table.append(rows[start : start + 24])
    table.overwrite(rows[31:32].set_column(1, "x", pa.array([-31])), "x = 31")
    table.delete("x = 30")


def live(source):
    columns = {"x": NUMERIC, "user.plan": CATEGORICAL}
    found = read(source, columns, january(2), timestamp="scored_at", timezone="America/New_York")
    assert set(values(rows := found[date(2024, 1, 2)], "user.plan")) == {"pro"}
    return sorted(values(rows, "x"))


@pytest.mark.parametrize("form", TIMES)
@pytest.mark.parametrize("write", [write_delta, write_iceberg])
def test_only_the_live_rows_of_the_day_are_read(tmp_path, write, form):
    write(tmp_path, log(TIMES[form]))
    assert read_table(Source(path=str(tmp_path)))["user.tags"].to_pylist() == [["a"]] * 95
    for file in tmp_path.rglob("*.parquet"):
        if pd.read_parquet(file, columns=["x"])["x"].min() == 72:
            file.write_bytes(b"another day's file")
    assert live(tmp_path) == LIVE
    with pytest.raises(WhydriftError, match="Cannot read"):
        read_table(Source(path=str(tmp_path)))


def write_hudi(folder, rows):
    (folder / ".hoodie").mkdir(parents=True)
    rows.to_pandas().to_parquet(folder / "part.parquet")


@pytest.mark.parametrize(("write", "name"), [(write_delta, "Delta"), (write_iceberg, "Iceberg"), (write_hudi, "Hudi")])
def test_no_path_reads_a_table_as_plain_files(tmp_path, write, name):
    write(folder := tmp_path / "lake" / "log", log(HOURS))
    file = next(folder.rglob("*.parquet"))
    (tmp_path / "link.parquet").symlink_to(file)
    paths = [
        file,
        file.parent / "*.parquet",
        folder / "**",
        tmp_path / "lake",
        tmp_path / "*/*/*",
        tmp_path / "link.parquet",
    ]
    for path in paths + [folder] * (name == "Hudi"):
        with pytest.raises(WhydriftError, match=f"{name} table, which also keeps replaced rows"):
            live(path)


def test_an_iceberg_catalog_knows_the_live_version(tmp_path, monkeypatch):
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", uri := f"sqlite:///{tmp_path}/catalog.db")
    monkeypatch.setattr("pyiceberg.catalog._ENV_CONFIG", Config())  # which it reads when it is imported
    write_iceberg(folder := tmp_path / "log", log(HOURS), load_catalog("lake", uri=uri))
    latest = max(folder.glob("metadata/*.metadata.json"))
    latest.with_name(f"{latest.name[:5]}-failed.metadata.json").write_text(latest.read_text())
    with pytest.raises(WhydriftError, match="Only its catalog.*`iceberg_table`"):
        live(folder)
    assert live({"iceberg_table": "lake.ml.log"}) == LIVE
    with pytest.raises(WhydriftError, match="Cannot read Iceberg table lake.ml.gone: Table does not exist"):
        live({"iceberg_table": "lake.ml.gone"})


def test_tables_in_an_object_store(monkeypatch):
    with running_s3(monkeypatch) as options:
        fs.FileSystem.from_uri(f"s3://lake?{options}&allow_bucket_creation=true")[0].create_dir("lake")
        endpoint = "http://" + dict(parse_qsl(options))["endpoint_override"]
        access = {"aws_endpoint_url": endpoint, "aws_region": "us-east-1", "aws_allow_http": "true"}
        write_delta("s3://lake/delta", log(HOURS), access)
        write_iceberg("s3://lake/iceberg", log(HOURS), **{"s3.endpoint": endpoint, "s3.region": "us-east-1"})
        assert live(f"s3://lake/delta/?{options}") == live(f"s3://lake/iceberg?{options}") == LIVE
