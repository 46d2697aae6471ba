import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import whydrift
from tests.small_model import BROKEN_DAY, ROWS_A_DAY, scored_log
from whydrift.api.roles import monitor_of

LOG = scored_log()
REFERENCE, HEALTHY, BROKEN = LOG.head(14 * ROWS_A_DAY), LOG[-2 * ROWS_A_DAY : -ROWS_A_DAY], LOG.tail(ROWS_A_DAY)


def test_the_manuals_example():
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    (code,) = (block for block in re.findall(r"```python\n(.*?)```", manual, re.S) if "make_regression" in block)
    exec(code, example := {})
    reference, current, result = example["reference"], example["current"], example["result"]

    assert result.drift["band"].to_dict() == {"prediction": "major", "x0": "major", "x1": "stable", "x2": "stable"}
    assert result.drift["psi"].to_dict() == pytest.approx(whydrift.psi(reference, current).to_dict())
    assert list(result.drift.index[:2]) == ["prediction", "x0"]
    outside = (~current["x0"].between(reference["x0"].min(), reference["x0"].max())).sum()
    assert result.statistics.loc["x0", "out_of_range_count"] == outside == pytest.approx(333, abs=25)
    assert result.table("feature_bins").query("feature == 'x0'")["row_count"].sum() == 500
    means = result.statistics.loc["prediction", ["reference_mean", "mean"]].tolist()
    assert means == pytest.approx([reference["prediction"].mean(), current["prediction"].mean()])
    assert f"mean {means[0]:.4g} to {means[1]:.4g}" in str(result)


def test_a_broken_input_is_named_with_its_cost():
    result = whydrift.compare(REFERENCE, BROKEN, prediction="score", target="churned", segments=["plan"])
    assert (result.verdict.action, result.verdict.cause) == ("fix_data", "data")
    assert result.suspects.loc[1, "feature"] == "income"
    auc = result.performance.loc[("all", "auc")]
    assert auc["value"] == pytest.approx(roc_auc_score(BROKEN["churned"], BROKEN["score"]), abs=1e-4)
    assert auc["reference_value"] == pytest.approx(roc_auc_score(REFERENCE["churned"], REFERENCE["score"]), abs=1e-4)
    assert result.performance.index.get_level_values("segment").nunique() == 3
    assert result.verdict.summary[:40] in str(result)
    assert "income" in result._repr_html_()


def test_a_changed_outcome_is_placed_in_a_context_column():
    log = scored_log(days=10, rows=1000).assign(isp=np.random.default_rng(1).choice(list("abcd"), 10_000))
    current = log.tail(3000).assign(churned=lambda rows: rows["churned"].where(rows["isp"] != "c", 0))
    result = whydrift.compare(log.head(7000), current, prediction="score", target="churned", context=["isp"])
    assert result.verdict.cause == "concept"
    assert '"isp"' in result.segments.loc[1, "conditions"]
    assert result.segments.loc[1, "description"] in str(result)


DATED = {"prediction": "score", "target": "churned", "timestamp": "at"}


def test_dated_rows_are_judged_as_their_own_weekday():
    log = scored_log(days=35)
    log = log.assign(hours=log["hours"] + 3 * (log["at"].dt.day_of_week >= 5), income=log["income"].fillna(0))
    log = log[log["at"].dt.date != BROKEN_DAY]
    reference, wednesday, sunday = (
        log[log["at"] < "2024-01-29"],
        log[log["at"] == "2024-01-31 12:00"],
        log.tail(ROWS_A_DAY),
    )
    result = whydrift.compare(reference, wednesday, **DATED)
    assert result.verdict.action == "ok" and not result.table("feature_importance").empty
    assert whydrift.compare(reference, sunday.assign(at=wednesday["at"].iloc[0]), **DATED).drift["unusual"]["hours"]


def test_several_days_get_the_verdict_of_their_gravest_night():
    log = scored_log(days=23)
    result = whydrift.compare(log.head(14 * ROWS_A_DAY), log.tail(5 * ROWS_A_DAY), **DATED)
    assert (result.verdict.action, result.suspects.loc[1, "feature"]) == ("fix_data", "income")
    assert f"the gravest is {BROKEN_DAY}" in result.verdict.summary
    assert result.statistics.loc["income", ["row_count", "null_count"]].tolist() == [5 * ROWS_A_DAY, ROWS_A_DAY]


def test_healthy_rows_are_ok_and_empty_tables_keep_their_columns():
    result = whydrift.compare(REFERENCE, HEALTHY, prediction="score", target="churned")
    assert result.verdict.action == "ok"
    assert result.suspects["feature"].empty
    assert result.segments["conditions"].empty


@pytest.mark.parametrize("columns", [["income", "hours", "plan"], ["income"], ["plan"]])
def test_features_alone(columns):
    result = whydrift.compare(REFERENCE[columns], BROKEN[columns])
    assert result.drift["band"].to_dict() == {name: "major" if name == "income" else "stable" for name in columns}
    assert (result.verdict.action == "ok") == ("income" not in columns)


@pytest.mark.parametrize("keys", [{}, {"positive": "fraud"}])
def test_it_guesses_as_init_does(keys):
    def served(log):
        words = np.where(log["churned"], "fraud", "sound")
        return log.assign(y_pred=1 * (log["score"] > 0.5), route=np.where(log["score"] > 0.7, "a", "b"), churned=words)

    result = whydrift.compare(served(REFERENCE), served(HEALTHY), prediction="score", target="churned", **keys)
    assert set(result.drift.index) == {"score", "income", "hours", "plan"}
    assert "`route` is no feature: it is a decision" in str(result)
    auc = roc_auc_score(HEALTHY["churned"], HEALTHY["score"])
    assert result.performance.loc[("all", "auc"), "value"] == pytest.approx(auc, abs=1e-4)


def test_columns_that_have_only_positions_or_paths_are_features():
    values = np.random.default_rng(0).normal(size=(600, 2))
    assert set(whydrift.compare(values, values).drift.index) == {"0", "1"}
    nested = pd.DataFrame({"user": [{"age": age, "hours": hours} for age, hours in values]})
    assert set(whydrift.compare(nested, nested).drift.index) == {"user.age", "user.hours"}


def test_times_ids_and_columns_with_a_role_are_not_features():
    log = REFERENCE.assign(user_id=range(len(REFERENCE)), isp="a")
    monitor, _ = monitor_of(log, {"prediction": "SCORE", "target": "churned", "context": "isp"})
    assert monitor.feature_names == ("income", "hours", "plan")


@pytest.mark.parametrize(
    ("prediction", "target", "task"),
    [
        ("score", "churned", "binary"),
        ("score", None, "binary"),
        ("score", "hours", "regression"),
        ("income", "hours", "regression"),
        ("income", None, "regression"),
        ("income", "churned", "binary"),
        ({"a": "score", "b": "hours"}, "plan", "multiclass"),
    ],
)
def test_the_task_is_inferred(prediction, target, task):
    assert monitor_of(REFERENCE, {"prediction": prediction, "target": target})[0].task == task


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ({"prediction": "plan"}, "Give `task`"),
        ({"prediction": "number"}, "Give `task`"),
        ({"target": "churned"}, "Give `prediction`"),
        ({"features": pd.Index(["incom"])}, "did you mean `income`"),
        ({"prediction": "score", "target": "churn"}, "did you mean `churned`"),
        ({"bin": 5}, "did you mean `bins`"),
    ],
)
def test_what_is_unclear_or_wrong_gets_its_fix(keys, fix):
    log = REFERENCE.assign(number=np.arange(len(REFERENCE)) % 4)
    with pytest.raises(whydrift.WhydriftError, match=fix):
        whydrift.compare(log, log, **keys)
