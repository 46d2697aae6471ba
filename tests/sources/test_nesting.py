import base64
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.sources.logs import january, monitor_of, read, values
from whydrift.base.rows import CATEGORICAL, NUMERIC, DataProblem
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources import batches, open_log, read_table
from whydrift.sources.batches import ReadRequest
from whydrift.sources.frames import FrameReader

REQUESTS = [
    {"at": "2024-01-03T01:00:00Z", "user": {"age": 31, "home.city": "Bern"}, "items": [{"price": 2.5}, {"price": 4}]},
    {"at": "2024-01-02T12:00:00Z", "user": None, "items": []},
    {"at": "2024-01-02T13:00:00Z", "user": {"age": 58}, "items": [{"price": 1}]},
]
PATHS = {"request.User.Age": NUMERIC, "request.user.home.city": CATEGORICAL, "request.items[1].price": NUMERIC}
EXPECTED = [[31, None, 58], ["Bern", None, None], [4, None, None]]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def followed(source, paths=PATHS):
    (rows,) = read(source, paths, january(2), timestamp="request.at", timezone="America/New_York").values()
    assert rows.problems == ()
    return [values(rows, path) for path in paths]


def test_paths_into_json_text(stored):
    assert followed(stored(pd.DataFrame({"n": 1, "request": map(json.dumps, REQUESTS)}))) == EXPECTED


@pytest.mark.parametrize("storage", ["parquet", "jsonl"])
def test_paths_into_structs(tmp_path, storage):
    records = [{"request": request} for request in REQUESTS]
    if storage == "parquet":
        pq.write_table(pa.Table.from_pylist(records), tmp_path / "log.parquet")
    else:
        write_lines(tmp_path / "log.jsonl", records)
    assert followed(tmp_path) == EXPECTED
    assert read_table(Source(path=str(tmp_path))).to_pydict() == {
        "request.at": [request["at"] for request in REQUESTS],
        "request.user.age": EXPECTED[0],
        "request.user.home.city": EXPECTED[1],
        "request.items": [request["items"] for request in REQUESTS],
    }


def test_paths_into_a_map_and_a_frame():
    table = pa.table({"m": pa.array([{"a": 1, "b": 2}, None, {"b": 3}], pa.map_(pa.string(), pa.int64()))})
    for data in (table, pd.DataFrame({"m": [{"a": 1, "b": 2}, None, {"b": 3}]})):
        for request in (ReadRequest(), ReadRequest(("m.a", "m.b", "m.c"))):
            (batch,) = FrameReader(data).read(request)
            assert batch.table.to_pydict() == {"m.a": [1, None, None], "m.b": [2, None, 3]}


def test_a_column_with_a_dot_in_its_name_comes_first():
    table = pa.table({"a": [{"b": 1, "c": 2}], "a.b": [7]})
    for request in (ReadRequest(), ReadRequest(("a.b", "a.c"))):
        assert next(FrameReader(table).read(request)).table.to_pydict() == {"a.b": [7], "a.c": [2]}


def test_odd_cells_spoil_no_other_row(tmp_path):
    cells = ['{"x": 1}', '{"x": "2"}', '{"x": 3', '1},\n{"":2', None, "[4]", '{\n "x": {"y": 5}}', "[" * 5000]
    pd.DataFrame({"request": cells}).to_parquet(tmp_path / "log.parquet")
    rows = read(tmp_path, dict.fromkeys(["request.x", "request.x.y", "request.z"], NUMERIC))[None]
    assert values(rows, "request.x") == [1, 2, *[None] * 6]
    assert values(rows, "request.x.y") == [*[None] * 6, 5, None]
    assert rows.problems == (
        DataProblem("request.x", "unreadable", 1, '{"a": 9}'),
        DataProblem("request.z", "missing", 8),
    )


def test_keys_that_are_ids_are_not_made_into_columns(tmp_path):
    records = [{"user": {"age": at, "seen": {f"item{at}": 1}}} for at in range(3000)]
    table = read_table(Source(path=str(write_lines(tmp_path / "log.jsonl", records))))
    assert table.column_names == ["user.age", "user.seen"] and table.nbytes < 200 * len(records)


def test_the_limits_on_nesting(tmp_path):
    (path := tmp_path / "log.jsonl").write_text('{"a":' * 20 + "1" + "}" * 20)
    assert read_table(Source(path=str(path))).to_pydict() == {(deepest := ".".join("a" * 20)): [1]}
    assert values(read(path, {deepest: NUMERIC})[None], deepest) == [1]
    with pytest.raises(WhydriftError, match="over 20 steps"):
        read(path, {f"{deepest}.a": NUMERIC})
    path.write_text('{"a":' * 50_000 + "1" + "}" * 50_000)
    with pytest.raises(WhydriftError, match="log.jsonl holds JSON that is nested"):
        read(path, {"a": NUMERIC})


def test_the_index_of_a_filtered_frame_is_no_column(tmp_path):
    pd.DataFrame({"x": range(4)}).iloc[[0, 1, 3]].to_parquet(path := tmp_path / "log.parquet")
    assert "__index_level_0__" in pq.read_schema(path).names
    assert read_table(Source(path=str(path))).column_names == ["x"]


def test_long_lists_come_whole_and_in_batches_of_bounded_size(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 2**18)
    table = pa.table({"v": list(np.random.default_rng(0).random((500, 256)))})
    pq.write_table(table, tmp_path / "log.parquet")
    for reader in (open_log(monitor_of(tmp_path), {}, None).reader, FrameReader(table)):
        parts = [batch.table for batch in reader.read(ReadRequest(("v",)))]
        assert max(part.nbytes for part in parts) < 1.1 * 2**18
        assert pa.concat_tables(parts).to_pylist() == table.to_pylist()


def captured(request, response, content_type, encoding):
    def side(mode, data):
        data = base64.b64encode(data.encode()).decode() if encoding == "BASE64" else data
        return {"observedContentType": content_type, "mode": mode, "data": data, "encoding": encoding}

    return {
        "captureData": {"endpointInput": side("INPUT", request), "endpointOutput": side("OUTPUT", response)},
        "eventMetadata": {"eventId": "e1", "inferenceTime": "2024-01-03T01:00:00Z"},
        "eventVersion": "0",
    }


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize(
    ("encoding", "calls", "feature", "score"),
    [
        ("CSV", [("7,31", "0.1"), ("7,58\n7,20\n", "0.2\n0.3\n")], "[1]", ""),
        ("CSV", [("7,31", "0.1"), ("7,58\n7,20", "0.2,0.3")], ".1", ""),
        (
            "JSON",
            [('{"age": 31}', '{"p": 0.1}'), ('{"age": 58}\n{"age": 20}', '[{"p": 0.2}, {"p": 0.3}]')],
            ".age",
            ".p",
        ),
        (
            "JSON",
            [
                ('{"instances": [{"features": [31]}]}', '{"predictions": [{"score": 0.1}]}'),
                (
                    '{"instances": [{"features": [58]}, {"features": [20]}]}',
                    '{"predictions": [{"score": 0.2}, {"score": 0.3}]}',
                ),
            ],
            ".features[0]",
            ".score",
        ),
    ],
)
def test_sagemaker_capture_gives_a_row_for_each_record(tmp_path, encoding, encoded, calls, feature, score):
    content_type = "text/csv" if encoding == "CSV" else "application/json"
    write_lines(
        tmp_path / "a.jsonl", [captured(*call, content_type, "BASE64" if encoded else encoding) for call in calls]
    )
    paths = dict.fromkeys(
        [f"captureData.endpointInput.data{feature}", f"captureData.endpointOutput.data{score}"], NUMERIC
    )
    keys = {"timestamp": "eventMetadata.inferenceTime", "timezone": "America/New_York"}
    (rows,) = read(tmp_path, paths, january(2), **keys).values()
    assert [values(rows, path) for path in paths] == [[31, 58, 20], [0.1, 0.2, 0.3]]
    assert len(*(rows.table for rows in read(tmp_path, {}, january(2), **keys).values())) == 3


def test_an_inference_table_gives_a_row_for_each_record(stored):
    calls = [
        ({"dataframe_records": [{"age": 1}, {"age": 2}]}, {"predictions": [0.1, 0.2]}, 200),
        ({"dataframe_split": {"columns": ["b", "age"], "data": [[0, 3], [0, 4]]}}, {"predictions": [0.3, 0.4]}, 200),
        ({"instances": [{"age": 5}]}, {"predictions": [0.5]}, 200),
        ({"inputs": {"age": [6, 7], "b": [0, 0]}}, {"predictions": [0.6, 0.7]}, 200),
        ({"age": 8}, {"error_code": "BAD_REQUEST"}, 400),
        ({"instances": [{"age": 9}, {"age": 10}]}, {"predictions": [0.1, 0.2, 0.3]}, 200),
    ]
    frame = pd.DataFrame(
        [(json.dumps(request), json.dumps(response), status) for request, response, status in calls],
        columns=["request", "response", "status_code"],
    )
    source = stored(frame.assign(databricks_request_id=list("abcdef"), timestamp_ms=1704200000000))
    (rows,) = read(source, {"request.age": NUMERIC, "response": NUMERIC}, january(2), timestamp="timestamp_ms").values()
    assert values(rows, "request.age") == list(range(1, 11))
    assert values(rows, "response") == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, None, None, None]


def test_only_the_requests_of_the_days_are_unpacked(tmp_path):
    calls = [captured("7,31\n7,58", "0.1\n0.2", "text/csv", "CSV") for _ in range(3)]
    for call, time in zip(calls, ["2024-01-02T01:00:00Z", "2024-01-03T01:00:00Z", "soon"], strict=True):
        call["eventMetadata"]["inferenceTime"] = time
    monitor = monitor_of(write_lines(tmp_path / "a.jsonl", calls), timestamp="eventMetadata.inferenceTime")
    for day, expected in ((2, ["2024-01-02T01:00:00Z"] * 2 + ["soon"] * 2), (9, ["soon"] * 2)):
        feed = open_log(monitor, {}, january(day))
        (batch,) = feed.reader.read(feed.decode.request)
        assert batch.table[monitor.timestamp].to_pylist() == expected
    write_lines(tmp_path / "a.jsonl", calls[:2])
    assert read(tmp_path, {"captureData.endpointInput.data.0": NUMERIC}, january(9), timestamp=monitor.timestamp) == {}
