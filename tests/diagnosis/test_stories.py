"""Planted stories, from a log on disk to the tables in the warehouse."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whydrift
from benchmarks.accuracy.monitoring import backfill, table

REFERENCE_DAYS, DAY_ROWS = 14, 4_000


def days(count):
    return np.repeat(np.arange(count), DAY_ROWS)


def suspects(folder, number):
    return list(table(folder, "suspects", number).feature)


def first_rule(folder, number):
    rule = json.loads(table(folder, "suspect_segments", number).conditions[0])
    return {condition["column"]: (condition["op"], condition.get("value")) for condition in rule}


def ad_log(struck, count=20, base=-2):
    """From day 18, the rows that `struck` picks click as a coin falls."""
    rng, day = np.random.default_rng(1), days(count)
    log = pd.DataFrame(
        {
            "subscriber": rng.choice(["yes", "no"], len(day)),
            "ad": rng.choice(["shoes", "books", "winter", "games"], len(day)),
            "tenure": rng.integers(0, 36, len(day)),
            "interest": rng.normal(size=len(day)),
            "isp": rng.choice(["Anet", "Bcom", "Cfibre", "Dline", "Ewave"], len(day)),
            "day": day,
        }
    )
    log["score"] = expit(2 * log.interest + 0.6 * (log.subscriber == "yes") + 0.02 * log.tenure + base)
    chance = struck(log, np.asarray(log.score), day >= 17)
    return log.assign(label=(rng.random(len(day)) < chance).astype(int))


def run_ads(folder, log, **keys):
    features = ["subscriber", "ad", "tenure", "interest"]
    return backfill(folder, log, REFERENCE_DAYS, features=features, target="label", **keys)


def test_a_seasonal_ad_fails_for_non_subscribers(tmp_path):
    log = ad_log(lambda log, p, late: np.where(late & (log.ad == "winter") & (log.subscriber == "no"), 0.5, p))
    verdicts = run_ads(tmp_path, log)
    assert [verdict.action for verdict in verdicts] == ["ok", "ok", "ok", "watch", "watch", "retrain"]
    assert verdicts[3].cause == "concept"
    rule = first_rule(tmp_path, 17)
    assert rule.pop("subscriber") in [("in", ["no"]), ("not in", ["yes"])]
    assert rule == {"ad": ("in", ["winter"])}
    assert set(suspects(tmp_path, 17)[:2]) == {"ad", "subscriber"}


def test_a_place_where_a_category_is_missing_is_called_so(tmp_path):
    log = ad_log(lambda log, p, late: np.where(late & (log.ad == "winter"), 0.5, p), 18)
    run_ads(tmp_path, log.assign(ad=log.ad.where(log.ad != "winter")))
    assert first_rule(tmp_path, 17) == {"ad": ("is null", None)}


def test_the_dip_also_reaches_new_subscribers(tmp_path):
    def struck(log, p, late):
        return np.where(late & (log.ad == "winter") & ((log.subscriber == "no") | (log.tenure < 12)), 1 - p, p)

    run_ads(tmp_path, log := ad_log(struck, 18))
    rules = [json.loads(rule) for rule in table(tmp_path, "suspect_segments", 17).conditions]
    cuts = [condition for rule in rules for condition in rule if condition["column"] == "tenure"]
    assert cuts and all(cut["op"] == "<=" and 10 <= cut["value"] <= 12 for cut in cuts)
    today = log[log.day == 17]
    truth = (today.ad == "winter") & ((today.subscriber == "no") | (today.tenure < 12))
    found = np.asarray(whydrift.in_segments(today, rules))
    assert (found & truth).sum() / (found | truth).sum() > 0.9


@pytest.mark.parametrize("context", [["isp"], []])
@pytest.mark.parametrize("base", [0, -2, -3])
def test_clicks_fail_for_one_provider(tmp_path, context, base):
    """Where clicks are rare, their loss lowers the log loss."""
    log = ad_log(lambda log, p, late: np.where(late & (log.isp == "Bcom"), 0, p), base=base)
    *_, first, _, last = run_ads(tmp_path, log, context=context)
    if context:
        assert (first.cause, suspects(tmp_path, 17)[0]) == ("concept", "isp")
        assert first_rule(tmp_path, 17)["isp"] == ("in", ["Bcom"])
    else:
        assert (first.cause, last.action, suspects(tmp_path, 17)) == ("unexplained", "investigate", [])
        assert "outside the logged columns" in first.summary


def churn_log(income_lost=False, competitor=(), students=0.1):
    """Zip codes are ordered by wealth. The model never knew what students will do."""
    rng, day = np.random.default_rng(2), days(REFERENCE_DAYS + 3)
    late, wealth = day >= REFERENCE_DAYS, rng.normal(size=len(day))
    student = rng.random(len(day)) < np.where(late, students, 0.1)
    log = pd.DataFrame(
        {
            "income": 50 + 15 * wealth,
            "zip": np.char.add("z", pd.qcut(wealth + 0.5 * rng.normal(size=len(day)), 12, labels=False).astype(str)),
            "hours": rng.normal(size=len(day)),
            "profession": np.where(student, "student", rng.choice(["clerk", "nurse", "driver"], len(day))),
            "age": rng.normal(45 - 15 * student, 9),
            "day": day,
        }
    )

    def model(income):
        return expit(np.where(student, 0, -1.5 - (income - 50) / 6 + 2.5 * log.hours))

    chance = np.where(late & log.zip.isin(competitor), 0.8, model(log.income))
    log["income"] = log.income.mask(late & income_lost)
    return log.assign(score=model(log.income.fillna(50)), label=(rng.random(len(day)) < chance).astype(int))


def run_churn(folder, log):
    return backfill(
        folder, log, REFERENCE_DAYS, features=["zip", "age", "income", "hours", "profession"], target="label"
    )


def test_income_stops_being_logged(tmp_path):
    verdicts = run_churn(tmp_path, churn_log(income_lost=True))
    assert {(verdict.cause, verdict.action) for verdict in verdicts} == {("data", "fix_data")}
    assert suspects(tmp_path, REFERENCE_DAYS)[0] == "income"
    assert "income is null in 100% of rows, usually 0%" in verdicts[0].summary


def test_a_competitor_opens_in_some_zip_codes(tmp_path):
    first, _, last = run_churn(tmp_path, churn_log(competitor=["z7", "z10"]))
    assert (first.cause, last.action, suspects(tmp_path, REFERENCE_DAYS)[0]) == ("concept", "retrain", "zip")
    ((column, (op, codes)),) = first_rule(tmp_path, REFERENCE_DAYS).items()
    assert (column, op, set(codes)) == ("zip", "in", {"z7", "z10"})


def test_a_hard_group_triples_its_share(tmp_path):
    first, *_ = run_churn(tmp_path, churn_log(students=0.3))
    assert (first.cause, first.action, suspects(tmp_path, REFERENCE_DAYS)[0]) == ("population", "watch", "profession")
    (change,) = table(tmp_path, "loss_changes", REFERENCE_DAYS).itertuples()
    assert change.mix > 0.7 * change.change > 0
