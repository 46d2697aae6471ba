"""Weights, money, alerts, scorecards and a team's own metrics, as their owners meet them."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import special, stats
from sklearn import metrics

import whydrift
from tests.scan.measuring import in_batches_of, measured, of_feature, psi_of_shares
from tests.tasks.kinds import write_team_package
from tests.tasks.running import backfill, command, day, stored, values, write_monitor
from whydrift.errors import WhydriftError
from whydrift.tasks.custom import installed_metric

EXAMPLES = Path(__file__).parents[2] / "examples"
KEYS = {"task": "binary", "prediction": "score", "target": "y", "features": ["x"]}


def log_of(rows, seed=0, days=1):
    rng = np.random.default_rng(seed)
    log = pd.DataFrame({"day": np.arange(days).repeat(rows), "x": rng.normal(size=rows * days)})
    log["group"], log["amount"] = rng.choice(["a", "b"], len(log)), rng.lognormal(3, 1, len(log))
    log["margin"] = 1.5 * log["x"] - 1 + (log["group"] == "b")
    y = 1 * (rng.logistic(size=len(log)) < log["margin"])
    return log.assign(score=special.expit(log["margin"]), y=y, w=rng.choice([1.0, 4.0], len(log)))


def figures(before, after, segment="all", **keys):
    rows = measured(before, after, target="y", **keys)["performance"]
    return rows[rows["segment"] == segment].set_index("metric")


def example(name, folder):
    folder = shutil.copytree(EXAMPLES / name, folder / name)
    runpy.run_path(folder / "write_log.py")
    return next(folder.glob("*.yaml")), pd.read_parquet(folder / "log.parquet")


def test_a_new_sampling_rate_is_ok_and_larger_losses_page(tmp_path):
    file, log = example("fraud_cost", tmp_path)
    verdicts = backfill(file, 33, 37)
    assert verdicts.action.tolist()[:2] == ["ok"] * 2
    assert verdicts.action.iloc[-1] == "investigate" and verdicts.summary.iloc[-1].startswith("Cost is ")
    rows = log[log["paid_at"] == str(day(37))]
    flagged = rows["score"] >= 0.2
    cost = rows["amount"][rows["fraud"] & ~flagged].sum() + 5 * rows["sampling_weight"][~rows["fraud"] & flagged].sum()
    assert values(37)["cost"] == pytest.approx(cost)
    missed = rows["amount"][rows["fraud"] & ~flagged]
    assert f"at {missed.mean():.3g} each, usually 7" in verdicts.summary.iloc[-1]  # the planted mean is 75


def test_a_scorecard_that_stops_ranking_pages(tmp_path):
    file, log = example("scorecard", tmp_path)
    assert "points, where higher means that a positive is less likely" in " ".join(command("check", file).split())
    verdicts = backfill(file, 30, 31)
    assert verdicts.action[30] in ("ok", "watch") and verdicts.action[31] in ("fix_model", "investigate")
    assert verdicts.summary[31].startswith("Gini is ")
    rows = log[log["applied_at"] == str(day(30))]
    known, approved = rows.dropna(), (rows["points"] >= 560).groupby(rows["age_band"]).mean()
    assert values(30)["gini"] == pytest.approx(2 * metrics.roc_auc_score(known["defaulted"], -known["points"]) - 1)
    assert values(30, "age_band=under 30")["approval_rate"] == pytest.approx(approved["under 30"])
    assert values(30)["approval_ratio"] == pytest.approx(approved.min() / approved.max())

    command("report", file, "--period", "2024-Q1", "--out", page := tmp_path / "quarter.html")
    known = log.dropna()
    assert f"{2 * metrics.roc_auc_score(known['defaulted'], -known['points']) - 1:.3f}" in page.read_text()
    assert "2 of its 91 nights were run, and 1 called for a person. On 2024-02-01" in page.read_text()
    assert "Write a month" in command("report", file, "--period", "2024-13", "--out", page, status=1)


def test_alerts_page_after_their_days_and_name_the_segment(tmp_path):
    log = log_of(300, days=17)
    alerts = [{"metric": "approval_rate", "below": 0.65, "segment": "group", "days": 2}, {"psi": "x", "above": 0.25}]
    file = write_monitor(tmp_path, log, **KEYS, segments=["group"], alerts=alerts)
    verdicts = backfill(file, 14, 15)
    assert verdicts.action.tolist() == ["watch", "investigate"]
    assert "where group=b" in verdicts.summary[15] and "group=a" not in verdicts.summary[15]
    rows = log.query("day == 15")
    cells = stored("confusion", 15).set_index(["actual", "predicted"])["row_count"].sort_index()
    assert cells.tolist() == metrics.confusion_matrix(rows["y"], rows["score"] >= 0.5).ravel().tolist()
    by_class = stored("class_performance", 15).query("metric == 'recall'").sort_values("class_name")["value"]
    assert by_class.tolist() == pytest.approx(metrics.recall_score(rows["y"], rows["score"] >= 0.5, average=None))


@pytest.mark.parametrize(
    ("alert", "fired"),
    [
        ({"psi": "x", "above": 0.5, "segment": "group"}, "where group=b"),
        ({"psi": "x", "above": 0.5, "segment": "group=a"}, None),
        ({"psi": "score", "above": 0.1}, "the PSI of score is"),
        ({"metric": "auc", "below": 0.99}, "AUC is 0.8"),
    ],
)
def test_compare_checks_alerts(alert, fired):
    before, after = log_of(1_000), log_of(2_000, 1).query("group == 'a' or x > 0.3")
    summary = whydrift.compare(before, after, **KEYS, segments=["group"], alerts=[alert]).verdict.summary
    assert fired in summary if fired else "alert" not in summary


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"metric": "average_precison"}, "did you mean `average_precision`"),
        ({"metric": "os:system"}, "has no metric"),
        ({"alerts": [{"metric": "auc"}]}, "give the limit"),
        ({"alerts": [{"psi": "z", "above": 1}]}, "`z` is no feature"),
        ({"alerts": [{"metric": "auc", "below": 1, "segment": "group"}]}, "list its column under `segments`"),
        ({"threshold": 620}, "write `cutoff`"),
        ({"cutoff": 620}, "in the units of the score"),
        ({"cost": "amuont"}, "amuont"),
        ({"weight": "wieght"}, "wieght"),
    ],
)
def test_check_names_a_mistake(tmp_path, keys, error):
    file = write_monitor(tmp_path, log_of(20, days=14), **KEYS, **keys)
    assert error in " ".join(command("check", file, status=1).split())


def test_init_drafts_a_weighted_scorecard(tmp_path):
    log = log_of(50, days=40)
    log = log.assign(
        score=(600 - 50 * log["margin"]).round(), at=pd.Timestamp(day(0)) + pd.to_timedelta(log["day"], "D")
    )
    log[["at", "x", "score", "y", "w"]].rename(columns={"w": "sample_weight", "y": "label"}).to_parquet(
        tmp_path / "a.parquet"
    )
    command("init", tmp_path / "a.parquet", "--out", file := tmp_path / "a.yaml")
    drafted = yaml.safe_load(file.read_text())
    assert (drafted["task"], drafted["weight"]) == ("binary", "sample_weight")
    assert "sample_weight" not in json.dumps(drafted["features"])


@pytest.mark.parametrize(
    ("name", "roles"), [("scorecard", ["points", "defaulted"]), ("fraud_cost", ["score", "fraud"])]
)
def test_init_finds_points_and_the_events_of_a_sampled_log(tmp_path, name, roles):
    command("init", example(name, tmp_path)[0].with_name("log.parquet"), "--out", file := tmp_path / "a.yaml")
    drafted = yaml.safe_load(file.read_text())
    assert [drafted[key] for key in ("task", "prediction", "target")] == ["binary", *roles]


@pytest.mark.parametrize(
    ("written", "tolerance"),
    [
        (lambda log: 1 - log["score"], 1e-9),
        (lambda log: log["margin"], 1e-9),
        (lambda log: -log["margin"], 1e-9),
        (lambda log: 100 * log["score"], 1e-3),
        (lambda log: 600 - 29 * log["margin"], 0.01),
    ],
)
def test_the_scale_of_a_score_is_learnt(written, tolerance):
    before, after = log_of(3_000), log_of(1_000, 1)
    found = figures(*(log.assign(score=written(log)) for log in (before, after)))["value"]
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(after["y"], after["score"]))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(after["y"], after["score"]), rel=tolerance)


def test_a_failure_code_does_not_turn_probabilities_into_points():
    log = log_of(1_000)
    found = figures(*[log.assign(score=log["score"].mask(log.index < 100, -1))] * 2)
    assert found["value"]["log_loss"] == pytest.approx(metrics.log_loss(log["y"][100:], log["score"][100:]))


def test_points_with_no_labels_in_the_reference_have_no_metrics():
    log = log_of(300).assign(score=lambda log: 600 - 29 * log["margin"])
    found = figures(log.assign(y=np.nan), log)
    assert found["value"].isna().all() and "too few labels" in found["reason"]["auc"]


def test_rates_at_an_alert_rate_count_the_highest_scores():
    log = log_of(1_000)
    found = figures(log, log, metrics=["precision@5%", "recall@5%"], weight="w")["value"]
    repeated = log.loc[log.index.repeat(log["w"].astype(int))].sort_values("score", ascending=False)
    shares = (0.05 * len(repeated) - np.arange(len(repeated))).clip(0, 1)
    assert found["precision@5%"] == pytest.approx(np.average(repeated["y"], weights=shares))
    assert found["recall@5%"] == pytest.approx(shares @ repeated["y"] / repeated["y"].sum())


def test_a_cost_whose_amounts_are_missing_is_not_low_but_unknown():
    log = log_of(500)
    found = figures(log, log.assign(amount=log["amount"].mask(log.index % 2 == 0)), cost="amount").loc["cost"]
    assert np.isnan(found["value"]) and "lack a value" in found["reason"]


def test_drift_and_statistics_are_weighted(monkeypatch):
    in_batches_of(monkeypatch, 700)
    before, after = log_of(2_000), log_of(2_000, 1).sort_values("x")
    after["w"] *= np.exp(after["x"])
    drift, summary, bins = of_feature(measured(before, after, weight="w", columns={"x": {"edges": [-1, 0, 1]}}))
    old, new = (log["w"].groupby(np.digitize(log["x"], [-1, 0, 1])).sum() / log["w"].sum() for log in (before, after))
    assert drift["psi"] == pytest.approx(psi_of_shares(old, new))
    scale = sum((log["w"] ** 2).sum() / log["w"].sum() ** 2 for log in (before, after))
    assert np.log(drift["p_value"]) == pytest.approx(stats.chi2.logsf(drift["psi"] / scale, 3))
    assert summary["mean"] == pytest.approx(np.average(after["x"], weights=after["w"]))
    assert summary["variance"] == pytest.approx(np.cov(after["x"], aweights=after["w"]), rel=0.01)
    assert summary["median"] == pytest.approx(
        np.quantile(after["x"], 0.5, weights=after["w"], method="inverted_cdf"), abs=0.02
    )
    assert summary["commonest"] == "[]"  # every value is one row's, however heavy


@pytest.mark.parametrize("weight", [0, np.nan])
def test_a_day_without_weights_is_a_fault(weight):
    verdict = whydrift.compare(log_of(300), log_of(300, 1).assign(w=weight), **KEYS, weight="w").verdict
    assert verdict.action == "fix_data" and "w " in verdict.summary


def test_compare_models_follows_the_weights():
    log = log_of(2_000).assign(flat=0.4)
    keys = {"task": "binary", "target": "y", "serving": "flat", "candidate": "score", "weight": "w"}
    whole = whydrift.compare_models(log, **keys).table.iloc[0]
    assert whole["candidate"] == pytest.approx(metrics.log_loss(log["y"], log["score"], sample_weight=log["w"]))
    gains = special.xlogy(log["y"], 0.4 / log["score"]) + special.xlogy(1 - log["y"], 0.6 / (1 - log["score"]))
    draws = np.random.default_rng(0).integers(len(log), size=(1_000, len(log)))
    spread = np.average(gains.to_numpy()[draws], 1, log["w"].to_numpy()[draws]).std()
    assert whole["upper"] - whole["change"] == pytest.approx(1.96 * spread, rel=0.1)


@pytest.fixture
def team_package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write_team_package(tmp_path))
    installed_metric.cache_clear()


def test_a_teams_own_metric_is_measured_with_its_interval(team_package, monkeypatch):
    in_batches_of(monkeypatch, 700)
    log = log_of(2_000)
    found = figures(log, log, metric="f2", weight="w").loc["f2"]
    y, flagged, w = (column.to_numpy() for column in (log["y"], log["score"] >= 0.5, log["w"]))
    assert found["value"] == pytest.approx(metrics.fbeta_score(y, flagged, beta=2, sample_weight=w))
    w = w * np.random.default_rng(0).poisson(size=(1_000, len(log)))
    spread = (5 * w @ (y * flagged) / (w @ (4 * y + flagged))).std()
    assert found["upper"] - found["value"] == pytest.approx(1.96 * spread, rel=0.1)
    with pytest.raises(WhydriftError, match="`broken` failed: ZeroDivisionError.*Mend risk_metrics:broken"):
        figures(log, log, metric="broken")
