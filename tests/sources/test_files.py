import json
import pickle
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from tests.services import running_s3
from tests.sources.logs import drain, january, monitor_of, read, store, values
from whydrift.base.rows import CATEGORICAL, NUMERIC, DataProblem
from whydrift.errors import WhydriftError
from whydrift.monitor import Source, make_monitor
from whydrift.sources import Feed, has_rows, jsonl, open_log, parquet, read_table
from whydrift.sources.batches import BATCH_ROWS

X = {"x": NUMERIC}
LOG = pd.DataFrame({"ts": pd.date_range("2024-01-01", periods=96, freq="h", tz="UTC"), "x": np.arange(96.0)})


def by_day(source, days, **keys):
    return {day and day.day: values(rows, "x") for day, rows in read(source, X, days, **keys).items()}


def hours(start, stop):
    return list(range(start, stop))


@pytest.fixture
def daily(tmp_path):
    folder = tmp_path / "my logs [v2]"
    for day, rows in LOG.groupby(LOG["ts"].dt.date):
        (folder / f"day={day}").mkdir(parents=True)
        rows.to_parquet(folder / f"day={day}" / "part.parquet")
    for name in ("_SUCCESS", ".part.parquet.crc", "README.txt"):
        (folder / name).write_text("not data")
    return folder


@pytest.mark.parametrize(
    "path", [".", "*/*.parquet", "**/*.parquet", "**", "day=*", "day={day}", "day={day}\\*.parquet"]
)
def test_paths_start_at_the_monitor_file(daily, path):
    monitor = make_monitor(monitor_of(path).model_dump(), daily)
    assert values(drain(open_log(monitor, X, january(2)))[date(2024, 1, 2)], "x") == hours(24, 48)


def test_a_literal_path_may_hold_brackets_and_a_variable(daily, monkeypatch):
    monkeypatch.setenv("LOGS", str(daily))
    assert by_day("${LOGS}", january(2)) == {2: hours(24, 48)}
    with pytest.raises(WhydriftError, match="NOT_SET.*Export"):
        by_day("${NOT_SET}/a.csv", january(2))


def test_hive_folders_are_columns(daily):
    rows = read(daily, {"day": CATEGORICAL, **X}, january(3), timestamp="day")[date(2024, 1, 3)]
    assert set(values(rows, "day")) == {"2024-01-03"} and values(rows, "x") == hours(48, 72)


def test_a_day_reads_only_its_own_file_and_an_absent_one_is_no_rows(tmp_path):
    store(LOG[24:48], "csv", tmp_path, name="log-2024-01-02")
    (tmp_path / "log-2024-01-03.csv").write_bytes(b"\xff still being written")
    assert by_day(tmp_path / "log-{day}.csv", january(1, 2)) == {2: hours(24, 48)}
    assert not has_rows(monitor_of(tmp_path / "log-{day}.csv"), date(2024, 1, 1))


@pytest.mark.parametrize(("timezone", "first"), [("America/New_York", 29), ("Asia/Tokyo", 15)])
def test_files_cut_at_midnight_utc_give_local_days(tmp_path, timezone, first):
    for day, rows in LOG.groupby(LOG["ts"].dt.date):
        store(rows, "parquet", tmp_path, name=str(day))
    alone = by_day(tmp_path / "{day}.parquet", january(2), timezone=timezone)
    assert alone == {2: hours(first, first + 24)}
    assert by_day(tmp_path / "{day}.parquet", january(1, 5), timezone=timezone)[2] == alone[2]


def test_a_stray_or_undated_row_counts_on_the_day_of_its_file(tmp_path):
    (tmp_path / "2024-01-02.csv").write_text("ts,x\n2024-01-01 23:59,1\nsoon,2\n2024-01-02 10:00,3\n")
    for days in (january(2), january(1, 3)):
        found = read(tmp_path / "{day}.csv", X, days)
        assert list(found) == [date(2024, 1, 2)]
        assert values(found[date(2024, 1, 2)], "x") == [1, 2, 3]
        assert found[date(2024, 1, 2)].problems == (DataProblem("ts", "unreadable", 1, "a"),)


@pytest.mark.parametrize("path", ["gone.csv", "*.csv", ".", "gone/{day}.csv"])
def test_an_absent_source_is_a_mistake(tmp_path, path):
    with pytest.raises(WhydriftError, match="No data file is found"):
        by_day(tmp_path / path, january(1))


def test_a_part_with_no_extension_is_read_or_named(tmp_path):
    LOG[:2].to_parquet(tmp_path / "20240101_000000_00001_abcde_0a1b")
    for name, rows in (("b.gz", LOG[2:4]), ("c", LOG[4:6])):
        rows.to_json(tmp_path / name, orient="records", lines=True, date_format="iso", compression="gzip")
    LOG[6:8].to_parquet(tmp_path / "part-00000.c000")
    (tmp_path / "logs_$folder$").touch()
    assert by_day(tmp_path, january(1)) == {1: hours(0, 8)}
    LOG[8:10].to_csv(path := tmp_path / "log.csv.1")
    with pytest.raises(WhydriftError, match="log.csv.1 is not clear.*set the source's format"):
        by_day(tmp_path, january(1))
    assert by_day({"path": str(path), "format": "csv"}, january(1)) == {1: hours(8, 10)}


@pytest.mark.parametrize("name", ["b.csv.gz", "b.jsonl.zst", "b.gz", "b.csv", "b.parquet"])
def test_a_part_with_no_bytes_is_named(tmp_path, name):
    store(LOG, "csv", tmp_path, name="a")
    (tmp_path / name).touch()
    with pytest.raises(WhydriftError, match=name):
        by_day(tmp_path, january(1))


def test_files_may_differ_in_format_type_and_columns(tmp_path):
    store(LOG[:2].astype({"x": int}), "parquet", tmp_path, name="a")
    store(LOG[2:4].rename(columns=str.upper), "csv", tmp_path, name="b")
    store(LOG[4:7].drop(columns="x"), "jsonl", tmp_path, name="c")
    rows = read(tmp_path, X, january(1))[date(2024, 1, 1)]
    assert values(rows, "x") == [0, 1, 2, 3, None, None, None]
    assert rows.problems == (DataProblem("x", "missing", 3),)
    assert len(read_table(Source(path=str(tmp_path)))) == 7


@pytest.mark.parametrize("storage", ["parquet", "jsonl"])
def test_a_truncated_file_is_refused(tmp_path, storage):
    source = store(LOG, storage, tmp_path)
    (path := tmp_path / f"log.{storage}").write_bytes(path.read_bytes()[:-10])
    with pytest.raises(WhydriftError, match=f"log.{storage}.*truncated"):
        by_day(source, january(1))


def test_spark_stores_times_in_utc_without_saying_so(tmp_path):
    pq.write_table(pa.table(LOG), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert by_day(tmp_path, january(2), timezone="America/New_York") == {2: hours(29, 53)}


def test_row_groups_of_other_days_are_not_read(tmp_path):
    LOG.to_parquet(path := tmp_path / "log.parquet", row_group_size=24)
    feed = open_log(monitor_of(path, timezone="Europe/Paris"), X, january(2))
    assert sum(len(batch.table) for batch in feed.reader.read(feed.decode.request)) == 48


def test_small_row_groups_are_joined_and_large_ones_cut(tmp_path):
    table = pa.table({"x": np.arange(2.0 * BATCH_ROWS + 5)})
    for size in (BATCH_ROWS // 16, len(table)):
        pq.write_table(table, tmp_path / "log.parquet", row_group_size=size)
        assert [len(batch.table) for batch in open_log(monitor_of(tmp_path), X, None).batches()] == [
            BATCH_ROWS,
            BATCH_ROWS,
            5,
        ]


def test_a_wide_file_is_read_whole_and_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_HELD_BATCHES", 1)  # so that its first row group takes two passes
    cells = np.arange(250 * 40_000.0).reshape(250, -1)
    table = pa.table({f"x{at}": column for at, column in enumerate(cells)})
    pq.write_table(table, tmp_path / "log.parquet", row_group_size=35_000, compression="none", use_dictionary=False)
    assert read_table(Source(path=str(tmp_path / "log.parquet"))).equals(table)


def test_shares_give_the_same_rows_between_them(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_SHARE_BYTES", 100)
    LOG[:72].to_parquet(tmp_path / "a.parquet", row_group_size=24)
    store(LOG[72:], "csv", tmp_path, name="b")
    feed = open_log(monitor_of(tmp_path), X, None)
    shares = pickle.loads(pickle.dumps(feed.reader.split(feed.decode.request)))
    assert [values(drain(Feed(share, feed.decode))[None], "x") for share in shares] == [
        hours(at, at + 24) for at in (0, 24, 48, 72)
    ]


def test_bare_arrow_rows_are_decoded_too():
    decoded = open_log(monitor_of("unused.csv"), X, january(2)).decode(pa.RecordBatch.from_pandas(LOG))
    assert values(decoded[date(2024, 1, 2)], "x") == hours(24, 48)


@pytest.mark.parametrize("block", [1, 2**20])
def test_json_lines_keep_zones_and_may_change_type_or_leave_out_keys(tmp_path, monkeypatch, block):
    monkeypatch.setattr(jsonl, "_BLOCK_BYTES", block)
    records = [{"ts": "2024-01-03T01:00:00Z", "x": x} for x in (1, "2", 2.5, float("nan"), True)]
    lines = [*map(json.dumps, records), "", '{"ts": "2024-01-02 12:00:00"}']
    (tmp_path / "log.jsonl").write_text("\ufeff" + "\r\n".join(lines))
    rows = read(tmp_path, X, january(2), timezone="America/New_York")[date(2024, 1, 2)]
    assert (values(rows, "x"), rows.problems) == ([1, 2, 2.5, None, 1, None], ())


def test_json_lines_keep_long_integers(tmp_path):
    (tmp_path / "log.jsonl").write_text("".join(f'{{"x": {2**64 - at}}}\n' for at in (1, 2)))
    assert values(read(tmp_path, {"x": CATEGORICAL})[None], "x") == [str(2**64 - 1), str(2**64 - 2)]


def test_an_object_store(monkeypatch):
    with running_s3(monkeypatch) as options:
        bucket, _ = fs.FileSystem.from_uri(f"s3://logs?{options}&allow_bucket_creation=true")
        bucket.create_dir("logs")
        pq.write_table(pa.table(LOG[:24]), "logs/churn/2024-01-01.parquet", filesystem=bucket)
        with bucket.open_output_stream("logs/churn/2024-01-02.csv.gz") as file:
            file.write(LOG[24:48].to_csv().encode())
        for path in ("churn", "churn/", "churn/*", "churn/{day}.*"):
            assert by_day(f"s3://logs/{path}?{options}", january(1, 3)) == {1: hours(0, 24), 2: hours(24, 48)}
        with pytest.raises(WhydriftError, match="No data file") as raised:
            by_day(f"s3://key:hunter2@logs/gone.parquet?{options}", january(1))
        assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("block", [5, 2**20])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_whole_and_truncated(tmp_path, monkeypatch, block, indent):
    monkeypatch.setattr(jsonl, "_BLOCK_BYTES", block)
    LOG.to_json(path := tmp_path / "log.json", orient="records", date_format="iso", indent=indent)
    assert by_day(path, january(2)) == {2: hours(24, 48)}
    path.write_text(path.read_text().rstrip("]\n"))
    with pytest.raises(WhydriftError, match="Item 97 of log.json.*truncated"):
        by_day(path, january(2))
