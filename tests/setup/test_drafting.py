import json
import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from tests.sources.logs import store
from whydrift.errors import WhydriftError
from whydrift.monitor import load_monitor
from whydrift.setup import check_monitor, draft_monitor

ROWS = 6_000
RNG = np.random.default_rng(0)
FLAG, NOISE = RNG.integers(2, size=ROWS), RNG.normal(size=ROWS)
CHANCE = 0.2 + 0.3 * FLAG + 0.05 * np.tanh(NOISE)
OUTCOME = (RNG.random(ROWS) < CHANCE).astype(int)
INPUTS = pd.DataFrame(
    {
        "customer_id": np.arange(ROWS),
        "signed_up": pd.Timestamp("2020-05-05"),
        "scoredAt": pd.date_range("2024-01-01", periods=ROWS, freq="864s"),
        "flag": FLAG,
        "credit_score": NOISE,
        "no": RNG.choice(["007", "010"], ROWS),
    }
)


@pytest.fixture
def draft(tmp_path):
    def draft(storage="parquet", options=None, inputs=INPUTS, **outputs):
        path = store(inputs.assign(**outputs), storage, tmp_path)["path"]
        (file := tmp_path / "monitor.yaml").write_text(draft_monitor(path, **options or {}))
        assert check_monitor(monitor := load_monitor(file)).ok
        return monitor

    return draft


@pytest.mark.parametrize("storage", ["parquet", "csv", "jsonl"])
def test_a_binary_model(draft, storage):
    monitor = draft(storage, churned=OUTCOME, y_pred=(CHANCE > 0.5).astype(int), score=CHANCE, model_version="v1")
    assert (monitor.task, monitor.prediction, monitor.target) == ("binary", "score", "churned")
    assert (monitor.timestamp, monitor.id, monitor.model_version) == ("scoredAt", "customer_id", "model_version")
    assert (monitor.features.numeric, monitor.features.categorical) == (("flag", "credit_score"), ("no",))
    assert (monitor.reference.start, monitor.reference.end) == (date(2024, 1, 1), date(2024, 1, 28))


def test_a_score_is_preferred_to_the_decision_made_from_it(draft):
    assert draft(churned=OUTCOME, risk=CHANCE, prediction=1 * (CHANCE > 0.5)).prediction == "risk"
    assert draft(churned=OUTCOME, risk=CHANCE, prediction=np.where(CHANCE > 0.5, "yes", "no")).prediction == "risk"


@pytest.mark.parametrize(("name", "overruled"), [("decision", 0), ("decision", 0.02), ("route", 0)])
def test_a_decision_is_neither_the_target_nor_a_feature(draft, name, overruled):
    score = RNG.beta(0.3, 0.3, ROWS) * 0.8  # too low, so the decision agrees with it better than the outcome does
    decision = np.where((score > 0.5) ^ (RNG.random(ROWS) < overruled), "decline", "approve")
    monitor = draft(defaulted=1 * (RNG.random(ROWS) < score / 0.8), score=score, **{name: decision})
    assert monitor.target == "defaulted" and name not in monitor.feature_names


@pytest.mark.parametrize(
    ("outputs", "doubts"),
    [
        ({"score": CHANCE, "label": OUTCOME}, []),
        ({"score": CHANCE, "proba": CHANCE**2, "label": OUTCOME}, ["prediction"]),
        ({"prediction": FLAG, "label": OUTCOME}, ["prediction"]),
        ({"prediction": FLAG + OUTCOME, "label": 2 * OUTCOME + FLAG}, ["task"]),
        ({"score": CHANCE, "left": OUTCOME, "late": 1 * (RNG.random(ROWS) < CHANCE)}, ["target"]),
        ({"score": CHANCE, "label": OUTCOME, "scoredAt": pd.Timestamp("2024-01-01")}, ["reference"]),
    ],
)
def test_it_says_what_it_is_unsure_of(tmp_path, outputs, doubts):
    text = draft_monitor(store(INPUTS.assign(**outputs), "parquet", tmp_path)["path"])
    assert re.findall(r"# UNSURE of `(\w+)`", text) == doubts and "&id" not in text


def test_a_score_in_points_is_binary(tmp_path):
    chance = RNG.beta(1, 3, ROWS)
    log = INPUTS.assign(score=np.rint(850 - 550 * chance), bad=1 * (RNG.random(ROWS) < chance))
    keys = yaml.safe_load(draft_monitor(store(log, "parquet", tmp_path)["path"]))
    assert (keys["task"], keys["prediction"], keys["target"]) == ("binary", "score", "bad")


def test_the_payloads_of_an_inference_table(draft):
    log = pd.DataFrame(
        {
            "databricks_request_id": [f"r{at}" for at in range(ROWS)],
            "date": INPUTS["scoredAt"].dt.date,
            "timestamp_ms": INPUTS["scoredAt"].astype("datetime64[ms]").astype("int64"),
            "status_code": 200,
            "execution_time_ms": RNG.integers(5, 90, ROWS),
            "request": [json.dumps({"dataframe_records": [{"user": {"score": each}}]}) for each in NOISE],
            "response": [json.dumps({"predictions": [each]}) for each in CHANCE],
        }
    )
    monitor = draft(inputs=log)
    assert (monitor.task, monitor.prediction, monitor.timestamp) == ("binary", "response", "timestamp_ms")
    assert (monitor.id, monitor.feature_names) == ("databricks_request_id", ("request.user.score",))


def test_the_positive_word_is_the_one_that_the_score_predicts(draft):
    monitor = draft(status=np.where(OUTCOME, "left", "stayed"), proba=CHANCE)
    assert (monitor.target, monitor.positive) == ("status", "left")


def test_an_input_is_not_taken_for_an_absent_target(draft):
    assert draft(score=CHANCE).target is None


def test_a_regression(draft):
    monitor = draft(price=100 + 10 * NOISE + RNG.normal(0, 10, ROWS), predicted=100 + 10 * NOISE)
    assert (monitor.task, monitor.prediction, monitor.target) == ("regression", "predicted", "price")


def test_classes_are_spelt_as_the_target_spells_them(draft):
    scores = dict(zip(["p_good", "p_very_good", "p_fair"], RNG.dirichlet([1, 1, 1], ROWS).T, strict=True))
    monitor = draft(cut=RNG.choice(["Good", "Very Good", "Fair"], ROWS), **scores)
    assert (monitor.task, monitor.target) == ("multiclass", "cut")
    assert monitor.prediction == {"Good": "p_good", "Very Good": "p_very_good", "Fair": "p_fair"}


def test_both_probabilities_of_a_binary_model(draft):
    monitor = draft(label=OUTCOME, proba_0=1 - CHANCE, proba_1=CHANCE)
    assert (monitor.task, monitor.prediction, monitor.target) == ("binary", "proba_1", "label")


def test_unsupervised_models(draft):
    assert draft(cluster=FLAG).task == "clustering"
    assert draft(options={"task": "projection"}).prediction is None


def test_what_cannot_be_guessed_is_asked_for(draft):
    with pytest.raises(WhydriftError, match="--prediction"):
        draft(inputs=INPUTS.drop(columns="credit_score"), risk=CHANCE)
    with pytest.raises(WhydriftError, match="did you mean `risk`"):
        draft(options={"prediction": "risc"}, risk=CHANCE)
    with pytest.raises(WhydriftError, match="--timestamp"):
        draft(signed_up=1, scoredAt=2, score=CHANCE)
    assert draft(options={"prediction": "risk", "name": "a"}, risk=CHANCE).prediction == "risk"


def test_the_path_is_relative_to_where_the_monitor_is_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "churn logs").mkdir()
    store(INPUTS.assign(score=CHANCE), "csv", tmp_path / "churn logs")
    text = draft_monitor("churn logs/*.csv", folder=Path("monitors"))
    assert "path: ../churn logs/*.csv" in text and "name: churn_logs" in text
