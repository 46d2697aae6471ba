"""`init` and `check` for rankers, quantile forecasts and predicted classes."""

import pytest
import yaml

from benchmarks.accuracy.other_models import CLASSIFIER, QUANTILES, RANKER
from tests.tasks.running import command, dated, write_monitor

SEARCHES = RANKER.log(4).rename(columns={"unit": "search_id", "label": "relevance"})
SALES = QUANTILES.log(4).rename(columns={"label": "actual"}).assign(series_id=lambda log: log["unit"] % 50, horizon=1)
TICKETS = CLASSIFIER.log(4).rename(columns={"guess": "predicted", "label": "queue"})
RANKING = {"task": "ranking", "query": "search_id", "prediction": "score", "target": "relevance"}
CLASSES = {"task": "multiclass", "prediction": "predicted", "target": "queue"}
NUMBERED = TICKETS.replace({"billing": "0", "delivery": "1", "returns": "2"}).astype({"predicted": int, "queue": int})


@pytest.mark.parametrize(
    ("log", "options", "expected"),
    [
        (SEARCHES, (), RANKING | {"position": "position"}),
        (SEARCHES.drop(columns="position"), (), RANKING),
        (
            SEARCHES.drop(columns="position").rename(columns={"search_id": "request_id", "relevance": "clicked"}),
            ("--task", "ranking"),
            RANKING | {"query": "request_id", "target": "clicked"},
        ),
        (SALES, (), {"prediction": QUANTILES.keys["prediction"], "target": "actual", "series": "series_id"}),
        (TICKETS, (), CLASSES | {"confidence": "confidence"}),
        (TICKETS.drop(columns="confidence"), (), CLASSES),
        (NUMBERED.drop(columns="confidence"), ("--task", "multiclass"), CLASSES),
    ],
)
def test_the_draft_is_right_and_passes_the_check(tmp_path, log, options, expected):
    dated(log).drop(columns=["day", "noise", "unit"], errors="ignore").to_parquet(tmp_path / "log.parquet")
    command("init", tmp_path / "log.parquet", "--out", file := tmp_path / "model.yaml", *options)
    draft = yaml.safe_load(file.read_text())
    assert {key: draft.get(key) for key in expected} == expected
    assert draft["features"] == {"numeric": ["first", "second"], "categorical": ["group"]}
    command("check", file)


def test_percentiles_beside_a_prediction_are_inputs(tmp_path):
    dated(SALES.assign(prediction=SALES["p50"])).to_parquet(tmp_path / "log.parquet")
    command("init", tmp_path / "log.parquet", "--out", file := tmp_path / "model.yaml")
    assert yaml.safe_load(file.read_text())["prediction"] == "prediction"


@pytest.mark.parametrize(
    ("log", "keys", "message"),
    [
        (SEARCHES, RANKING | {"prediction": "position"}, "lowest first, as `position`"),
        (TICKETS.assign(predicted=NUMBERED["predicted"]), CLASSES, "spelt alike"),
    ],
)
def test_a_wrong_key_is_caught(tmp_path, log, keys, message):
    found = command("check", write_monitor(tmp_path, log, features=["first"], **keys), status=1)
    assert message in " ".join(found.split())
