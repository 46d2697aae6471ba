"""Days that look alarming to a plain test, and the few that are."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy.monitoring import backfill, table
from benchmarks.accuracy.over_time import FEATURES, simulate
from tests.analyses.worlds import World
from whydrift.base.findings import PAGES

WORLD = World()


def log_of(sizes, seed=0, world=WORLD):
    rng = np.random.default_rng(seed)
    return pd.concat([world.day(rng, number, rows).assign(day=number) for number, rows in enumerate(sizes)])


def judge(folder, log, reference_days, extra=(), **keys):
    return backfill(folder, log, reference_days, features=[*WORLD.keys["features"], *extra], target="label", **keys)


def test_weekends_and_daily_noise_in_thirty_features(tmp_path):
    verdicts = backfill(tmp_path, simulate(np.random.default_rng(0), 42), 28, features=FEATURES, target="label")
    assert {verdict.action for verdict in verdicts} == {"ok"}


def test_a_feature_that_is_constant_within_each_day(tmp_path):
    log = log_of([600] * 35)
    log = log.assign(weekday=log.day % 7, temperature=np.random.default_rng(1).normal(15, 4, 35).round(1)[log.day])
    assert {verdict.action for verdict in judge(tmp_path, log, 28, ["weekday", "temperature"])} == {"ok"}
    assert table(tmp_path, "feature_drift", 28).set_index("feature").band["weekday"] == "major"


def test_a_new_month_is_no_fault(tmp_path):
    log = log_of([600] * 34)
    log = log.assign(month=np.where(log.day < 31, "January", "February"), day_of_month=log.day % 31 + 1)
    assert not {verdict.action for verdict in judge(tmp_path, log, 28, ["month", "day_of_month"])} & PAGES


def test_a_few_lost_values_are_watched_and_many_page(tmp_path):
    log = log_of([2000] * 9)
    log["x1"] = log.x1.mask(np.random.default_rng(3).random(len(log)) < log.day.map({7: 0.05, 8: 0.4}))
    assert [verdict.action for verdict in judge(tmp_path, log, 7)] == ["watch", "fix_data"]


def test_a_tiny_shift_on_a_huge_day(tmp_path):
    log = log_of([50_000] * 4 + [1_000_000])
    log["x1"] += 0.01 * (log.day == 4)
    assert [verdict.action for verdict in judge(tmp_path, log, 4)] == ["ok"]


def test_a_day_with_no_rows_or_ten_is_not_judged(tmp_path):
    verdicts = judge(tmp_path, log_of([1000] * 7 + [0, 10]), 7)
    assert [verdict.action for verdict in verdicts] == ["no_data", "no_data"]


def test_thin_days_are_pooled_and_a_fault_in_them_is_still_found(tmp_path):
    log = log_of([24] * 110)
    log["label"] = log.label.mask((log.day >= 90) & (log.x3 > 0), 1 - log.label)
    verdicts = judge(tmp_path, log, 70)
    assert {verdict.action for verdict in verdicts[:20]} == {"ok"}
    assert "were pooled" in verdicts[0].summary
    assert (verdicts[-1].action, verdicts[-1].cause) == ("retrain", "concept")


def test_a_random_id_neither_drifts_nor_is_a_suspect(tmp_path):
    log = log_of([5000] * 9)
    log["visitor"] = np.random.default_rng(2).integers(0, 100_000, len(log)).astype(str)
    log["label"] = log.label.mask((log.day == 8) & (log.x3 > 1), 1 - log.label)
    features = {"numeric": WORLD.keys["features"], "categorical": ["visitor"]}
    quiet, _ = backfill(tmp_path, log, 7, features=features, target="label")
    assert quiet.action == "ok"
    assert table(tmp_path, "feature_drift", 7).set_index("feature").band["visitor"] == "stable"
    assert list(table(tmp_path, "suspects", 8).feature) == ["x3"]


@pytest.mark.parametrize(("broken", "words"), [(lambda score: 100 * score, "cannot be read"), (np.nan, "is null")])
def test_broken_scores_are_a_data_fault(tmp_path, broken, words):
    log = log_of([1000] * 8)
    log["score"] = log.score.mask(log.day == 7, broken)
    (verdict,) = judge(tmp_path, log, 7)
    assert verdict.action == "fix_data"
    assert f"score {words}" in verdict.summary


def test_a_new_model_version_is_reported_as_such(tmp_path):
    log = log_of([1000] * 8)
    (verdict,) = judge(tmp_path, log.assign(version=np.where(log.day < 7, "v1", "v2")), 7, model_version="version")
    assert verdict.action not in PAGES
    assert "Model version 'v2' is new" in verdict.summary
