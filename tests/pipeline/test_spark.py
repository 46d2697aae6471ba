"""Real PySpark against the local engine, which the other tests hold to formulas and other libraries."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whydrift
from tests.scan.measuring import assert_same, monitor_of
from tests.tasks.kinds import KINDS, NIGHT, assert_same_tables, write_kind, write_team_package
from whydrift.base.days import DayRange
from whydrift.errors import WhydriftError
from whydrift.pipeline.scanning import columns_to_read, label_fingerprints, scan_days, scan_log
from whydrift.scan import fit_reference
from whydrift.sources import has_rows
from whydrift.tasks import task_of
from whydrift.tasks.custom import installed_metric

pyspark = pytest.importorskip("pyspark", reason="PySpark is not installed")
pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed"),
    pytest.mark.filterwarnings("ignore:.*pandas"),
]

DAYS = DayRange(date(2024, 1, 2), date(2024, 1, 4))
KEYS = {
    "features": {"numeric": ["x", "a.b `c`"], "categorical": ["kind"]},
    "target": "y",
    "id": "id",
    "segments": ["kind"],
    "timezone": "America/New_York",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three days, in files of two formats that each hold some of every day, and labels with repeats and gaps."""
    folder, rng, rows = tmp_path_factory.mktemp("spark"), np.random.default_rng(0), 6_000
    x = rng.normal(size=rows)
    log = pd.DataFrame({"id": np.arange(rows), "x": x, "score": 1 / (1 + np.exp(-x))})
    log["a.b `c`"] = np.where(rng.random(rows) < 0.1, np.nan, rng.poisson(2, rows))
    log["kind"] = rng.choice(["a", "b", None], rows)
    log["at"] = pd.Timestamp("2024-01-01 05:00Z") + pd.to_timedelta(rng.integers(3 * 86_400, size=rows), "s")
    log["points"], log["w"] = (600 - 40 * x).round(), 1.0 + log["id"] % 3
    log.loc[:4, "at"] = None
    labels = pd.DataFrame({"id": log.id.astype(str), "y": rng.random(rows) < log.score, "sent": "2024-01-05"})[500:]
    corrected = labels[::7].assign(y=~labels.y[::7], sent="2024-01-06")
    (folder / "log").mkdir()
    log[:4_000].to_parquet(folder / "log" / "first.parquet")
    log[4_000:].to_csv(folder / "log" / "second.csv", index=False)
    log.to_parquet(folder / "log.parquet", coerce_timestamps="us")
    pd.concat([corrected, labels, labels[:50]]).to_parquet(folder / "labels.parquet")
    return folder


@pytest.fixture(scope="module")
def spark(folder):
    from whydrift.sources.spark import session

    with pytest.MonkeyPatch.context() as patch:
        for name in ("SPARK_HOME", "SPARK_CONF_DIR", "SPARK_REMOTE", "PYSPARK_SUBMIT_ARGS"):
            patch.delenv(name, raising=False)
        patch.chdir(folder)
        patch.setenv("PYTHONPATH", str(write_team_package(folder)), prepend=os.pathsep)
        running = session()
    for name in ("log", "labels"):
        running.read.parquet(str(folder / f"{name}.parquet")).repartition(2).createOrReplaceTempView(name)
    yield running
    running.stop()


def keys_for(folder, log="log", labels="labels.parquet"):
    def source(name):
        return name if isinstance(name, dict) else {"path": str(folder / name)}

    return KEYS | {"source": source(log), "labels": {"source": source(labels), "timestamp": "sent"}}


@pytest.fixture(scope="module")
def local(folder):
    task = task_of(monitor_of(**keys_for(folder)))
    days = task.monitor.reference.days
    plan = fit_reference(task, columns_to_read(task, dict), lambda *how: scan_log(task, *how, days).get(None)).plan
    return task, plan, scan_days(task, plan, 300, DAYS)


def test_an_unconfigured_session_stays_on_loopback(spark):
    assert spark.sparkContext.uiWebUrl is None
    assert spark.conf.get("spark.driver.bindAddress") == "127.0.0.1"


@pytest.mark.parametrize("sources", [(), ({"spark_table": "log"}, {"spark_table": "labels"})], ids=["files", "tables"])
def test_counts_and_the_sample_equal_the_local_engines(spark, folder, local, sources):
    _, plan, expected = local
    found = scan_days(task_of(monitor_of(engine="spark", **keys_for(folder, *sources))), plan, 300, DAYS)
    assert [scan.row_count > scan.labelled_count > 1_000 for scan in found.values()] == [True, True, False]
    for day in DAYS:
        assert_same(found[day], expected[day])
        assert [(problem.count, problem.out_of) for problem in found[day].problems] == [(5, 6_000)]


def test_queries_that_span_files_and_labels_that_mature_are_scanned_as_they_are_locally(spark, folder):
    keys = keys_for(folder) | {"task": "ranking", "query": "a.b `c`", "features": {"numeric": ["x"]}}
    keys["labels"] |= {"wait_days": 4, "absent_means": 0}
    here, there = (task_of(monitor_of(engine=engine, **keys)) for engine in ("local", "spark"))
    days = here.monitor.reference.days
    plan = fit_reference(here, columns_to_read(here, dict), lambda *how: scan_log(here, *how, days).get(None)).plan
    expected, found = (scan_days(task, plan, 300, DAYS) for task in (here, there))
    assert [scan.segments[0].totals.count > 1_000 for scan in found.values()] == [True, False, False]
    for day in DAYS:
        assert_same(found[day], expected[day])


@pytest.mark.parametrize("name", [name for name in KINDS if name != "search"])  # a ranker is tested above
def test_every_kind_of_model_gets_the_local_engines_tables(spark, folder, tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(folder)
    installed_metric.cache_clear()
    urls = {engine: f"sqlite:///{tmp_path}/{engine}.db" for engine in ("spark", "local")}
    for engine, url in urls.items():
        whydrift.run(write_kind(tmp_path, name, engine=engine), NIGHT, warehouse=url)
    assert_same_tables(*urls.values(), name)


def test_late_labels_are_noticed_in_spark_as_they_are_locally(spark, folder, local):
    task, _, _ = local
    monitor = monitor_of(engine="spark", **keys_for(folder, {"spark_table": "log"}))
    found = label_fingerprints(monitor, task.target_column, DAYS)
    assert len(found) == 2 and found == label_fingerprints(task.monitor, task.target_column, DAYS)
    assert [has_rows(monitor, day) for day in (DAYS.start, DAYS.end)] == [True, False]


def test_failures_name_their_cause(spark, folder, local):
    (folder / "broken.csv").write_text("id,score\n1,0.5\n")
    for source, message in (
        ({"spark_table": "absent"}, "Spark cannot read Spark table absent: .*cannot be found"),
        (str(folder / "broken.csv"), "^broken.csv has no column"),
    ):
        with pytest.raises(WhydriftError, match=message):
            scan_days(task_of(monitor_of(engine="spark", source=source, **KEYS)), local[1], 300, DAYS)


def test_a_night_on_separate_executors_publishes_the_local_engines_rows(folder, tmp_path):
    settings = {
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
        "ui.enabled": "false",
        "executor.memory": "512m",
        "executorEnv.SPARK_LOCAL_IP": "127.0.0.1",
    }
    options = " ".join(f"--conf spark.{key}={value}" for key, value in settings.items())
    home = tmp_path / "spark"  # workers write into Spark's home, so they get one of their own
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    cluster = {
        "SPARK_HOME": str(home),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_SUBMIT_ARGS": f"--master local-cluster[2,1,1024] {options} pyspark-shell",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
    }
    published = {}
    for engine in ("local", "spark"):
        keys = {"name": "m", "task": "binary", "timestamp": "at", "prediction": "score", "engine": engine}
        keys |= keys_for(folder) | {"reference": {"start": "2024-01-01", "end": "2024-01-02"}}
        keys |= {"prediction": "points", "cutoff": 600, "weight": "w", "cost": {"false_negative": 3}}
        (tmp_path / "m.yaml").write_text(json.dumps(keys))
        command = [sys.executable, "-c", "import whydrift; whydrift.run('m.yaml', '2024-01-03')"]
        warehouse = {"WHYDRIFT_WAREHOUSE": f"sqlite:///{engine}.db"}
        subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | cluster | warehouse)
        connection = sqlite3.connect(tmp_path / f"{engine}.db")
        names = ("feature_drift", "feature_bins", "feature_stats", "performance", "verdicts")
        published[engine] = [pd.read_sql(f"select * from {name}", connection) for name in names]
        connection.close()
    for found, expected in zip(published["spark"], published["local"], strict=True):
        assert len(found)
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9)
