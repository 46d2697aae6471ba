"""Logs as they really are, from the command line to the tables."""

import json

import pandas as pd
import pytest
import yaml
from deltalake import DeltaTable, write_deltalake

from tests.small_model import contents, scored_log, write_monitor

DAY = "2024-01-15"
LOG = scored_log(days=15, rows=100)
TODAY = LOG[LOG["at"].dt.day == 15]
INPUTS = ["income", "hours", "plan"]


def rows_of(table):
    return pd.DataFrame([row for row in contents().get(table, []) if str(row["day"]) == DAY])


def mean_of(feature):
    return rows_of("feature_stats").set_index("feature").loc[feature, "mean"]


@pytest.mark.parametrize("apart", [False, True], ids=["in the log", "in their own source"])
def test_a_label_that_the_reference_never_had_is_unknown(whydrift, tmp_path, apart):
    log = LOG.assign(id=LOG.index, churned=LOG["churned"].map({0: "stayed", 1: "churned"}))
    log.loc[TODAY.index[:40], "churned"] = "pending"
    log[["id", "churned"]].to_csv(tmp_path / "labels.csv")
    keys = {"id": "id", "labels": {"source": "labels.csv"}} if apart else {}
    whydrift("run", write_monitor(tmp_path, log=log, positive="churned", **keys), "--day", DAY)
    assert rows_of("days")["labelled_count"].item() == 60
    assert rows_of("data_problems")[["column_name", "kind", "row_count"]].values.tolist() == [
        ["churned", "unreadable", 40]
    ]
    accuracy = ((TODAY["score"] >= 0.5) == TODAY["churned"])[40:].mean()
    assert rows_of("performance").query("metric == 'accuracy'")["value"].item() == pytest.approx(accuracy)


def test_sagemaker_capture_from_init_to_a_night(whydrift, tmp_path):
    def side(record):
        return {"observedContentType": "application/json", "data": json.dumps(record), "encoding": "JSON"}

    lines = [
        {
            "captureData": {
                "endpointInput": side({name: row[name] for name in INPUTS}),
                "endpointOutput": side({"predictions": [{"score": row["score"]}]}),
            },
            "eventMetadata": {"eventId": f"event-{at}", "inferenceTime": f"{row['at'].isoformat()}Z"},
            "eventVersion": "0",
        }
        for at, row in enumerate(LOG.to_dict("records"))
    ]
    (tmp_path / "capture.jsonl").write_text("\n".join(map(json.dumps, lines)))
    whydrift("init", "capture.jsonl", "--out", "monitor.yaml")
    draft = yaml.safe_load((tmp_path / "monitor.yaml").read_text())
    assert (draft["timestamp"], draft["prediction"]) == (
        "eventMetadata.inferenceTime",
        "captureData.endpointOutput.data.score",
    )
    whydrift("run", "monitor.yaml", "--day", DAY)
    assert mean_of("captureData.endpointInput.data.income") == pytest.approx(TODAY["income"].mean())


def test_an_inference_table_in_delta_from_init_to_a_night(whydrift, tmp_path):
    calls = [LOG[start : start + 4] for start in range(0, len(LOG), 4)]
    table = pd.DataFrame({
        "databricks_request_id": [f"call-{at}" for at in range(len(calls))],
        "timestamp_ms": [int(call["at"].iloc[0].timestamp() * 1000) for call in calls],
        "status_code": 200,
        "request": [json.dumps({"dataframe_records": call[INPUTS].to_dict("records")}) for call in calls],
        "response": [json.dumps({"predictions": call["score"].tolist()}) for call in calls],
    })  # fmt: skip
    write_deltalake(tmp_path / "payload", table)
    DeltaTable(tmp_path / "payload").delete(f"databricks_request_id = 'call-{len(calls) - 1}'")
    whydrift("init", "payload", "--out", "monitor.yaml")
    draft = yaml.safe_load((tmp_path / "monitor.yaml").read_text())
    assert (draft["timestamp"], draft["prediction"], draft.get("id")) == ("timestamp_ms", "response", None)
    whydrift("run", "monitor.yaml", "--day", DAY)
    assert rows_of("days")["row_count"].item() == 96
    assert mean_of("request.income") == pytest.approx(TODAY["income"][:-4].mean())


def test_a_part_with_no_bytes_publishes_nothing(whydrift, tmp_path):
    (folder := tmp_path / "log").mkdir()
    LOG.to_csv(folder / "part-0.csv.gz")
    (folder / "part-1.csv.gz").touch()
    error = whydrift("run", write_monitor(tmp_path, source="log"), "--day", DAY, status=1).stderr
    assert "part-1.csv.gz has no bytes" in error and rows_of("days").empty


def test_a_part_with_no_extension_is_read(whydrift, tmp_path):
    (folder := tmp_path / "log").mkdir()
    LOG[:-40].to_parquet(folder / "part-0.parquet")
    LOG[-40:].to_parquet(folder / "20240115_000000_00001_abcde_0a1b")
    whydrift("run", write_monitor(tmp_path, source="log", target=None), "--day", DAY)
    assert rows_of("days")["row_count"].item() == len(TODAY)
