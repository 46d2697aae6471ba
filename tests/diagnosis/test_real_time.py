"""Planted stories over weeks, through a backfill: seasons, thin days, several problems, releases and retraining."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whydrift
from benchmarks.accuracy.monitoring import backfill, day, table
from whydrift.base.findings import PAGES
from whydrift.pipeline import judging
from whydrift.verdict.judging import judge

FEATURES = ["a", "b", "c", "warmth", "shop"]


def inputs(days, rows=1_000, seed=0):
    """`b` goes with `warmth`; `a` and `c` go with nothing."""
    rng, count = np.random.default_rng(seed), days * rows
    a, c, shared, b, warmth = rng.normal(size=(5, count))
    log = {"a": a, "b": (b + shared) / 2**0.5, "c": c, "warmth": 15 + 5 * (warmth + shared) / 2**0.5}
    log["shop"] = rng.choice(["n", "s", "e", "w", "tiny"], count, p=[0.3, 0.3, 0.2, 0.17, 0.03])
    return pd.DataFrame(log).assign(day=np.arange(count) // rows, chance=rng.random(count), other=rng.random(count))


def margin(log):
    shop = log.shop.map({"n": 1, "s": -1}).fillna(0)
    return 1.5 * log.a.fillna(0) + log.b + 0.8 * log.c + (log.warmth - 15) / 8 + shop


def scored(log, broken=lambda log: log, truth=margin):
    label = (log.chance < expit(truth(log))).astype(float)
    log = broken(log.copy())
    return log.assign(score=expit(margin(log)), label=label)


def judged(folder, log, reference_days=14, **keys):
    return backfill(folder, log, reference_days, **{"features": FEATURES, "target": "label"} | keys)


def actions(verdicts):
    return [verdict.action for verdict in verdicts]


def first_suspect(folder, number):
    return table(folder, "suspects", number).feature[0]


def spoilt(log, where):
    """The outcomes of these rows become the opposite."""
    return log.assign(label=log.label.mask(where, 1 - log.label))


def test_a_bad_join_is_named_in_a_season_that_is_easier_than_the_reference(tmp_path):
    log = inputs(45, 600)
    log["a"] *= 1 + (log.day - 13).clip(0, 20) / 12

    def joined(log):
        rows = (log.day == 44) & (log.other < 0.8)
        log.loc[rows, "b"] = log.b[rows].to_numpy()[::-1]
        return log

    *before, last = judged(tmp_path, scored(log, joined))
    assert not set(actions(before)) & PAGES
    assert (last.action, first_suspect(tmp_path, 44)) == ("fix_data", "b")
    assert table(tmp_path, "loss_changes", 44).change[0] < 0


def test_an_input_that_breaks_during_a_lasting_change_has_its_own_incident(tmp_path):
    log = scored(inputs(32), lambda log: log.assign(a=log.a.mask(log.day.between(26, 27))))
    verdicts = judged(tmp_path, spoilt(log, (log.day >= 15) & (log.shop == "e")))
    assert actions(verdicts[3:]) == ["retrain"] * 9 + ["fix_data"] * 2 + ["retrain"] * 4
    assert (verdicts[12].incident_day, verdicts[12].incident_state, first_suspect(tmp_path, 26)) == (
        day(26),
        "opened",
        "a",
    )
    incidents = pd.concat(table(tmp_path, "incidents", number) for number in range(14, 32))
    assert incidents[["cause", "state"]].to_numpy().tolist() == [["concept", "ongoing"], ["data", "resolved"]]


def test_an_input_that_was_blamed_for_a_rise_is_cleared_when_the_loss_is_back(tmp_path):
    """From day 14 `c` is logged too high. From day 19 it really is that high."""
    log = inputs(26)
    log["c"] += 1.5 * (log.day >= 19)
    verdicts = judged(tmp_path, scored(log, lambda log: log.assign(c=log.c + 1.5 * log.day.between(14, 18))))
    assert actions(verdicts[:5]) == ["fix_data"] * 5 and not set(actions(verdicts[5:])) & PAGES
    assert table(tmp_path, "incidents", 14).state[0] == "resolved"


def test_a_fault_that_outlasts_the_recent_weeks_is_never_learnt_as_normal(tmp_path):
    log = scored(inputs(55, 400))
    verdicts = judged(tmp_path, spoilt(log, (log.day >= 15) & (log.shop == "e")))
    assert {(each.action, each.since, each.incident_day) for each in verdicts[3:]} == {("retrain", day(15), day(17))}


def test_one_quiet_day_restarts_nothing(tmp_path):
    log = scored(inputs(19))
    verdicts = judged(tmp_path, spoilt(log, log.day.isin([14, 15, 17, 18]) & (log.shop == "e")))
    assert actions(verdicts) == ["watch", "watch", "ok", "watch", "retrain"]


def test_a_gross_fault_pages_on_its_first_day_on_a_thin_log(tmp_path):
    log = inputs(60, 24)
    log = log.assign(score=margin(log), label=margin(log) + log.chance)
    log["label"] = log.label.mask(log.day == 59, 8 * log.other - 4)
    verdicts = judged(tmp_path, log, 50, task="regression")
    assert actions(verdicts) == ["ok"] * 9 + ["investigate"]


def test_a_thin_log_pages_for_a_change_before_it_has_the_rows_to_retrain_on(tmp_path):
    log = inputs(72, 24)
    change = 2 * ((log.day >= 60) & (log.shop == "n"))
    log = log.assign(score=margin(log), label=margin(log) + log.chance - 0.5 + change)
    paged = [each for each in judged(tmp_path, log, 50, task="regression") if each.action in PAGES]
    assert {each.action for each in paged if each.day < day(68)} == {"investigate"}
    assert (paged[-1].action, paged[-1].cause) == ("retrain", "concept")


def test_a_segment_that_is_weak_every_weekend_is_no_news(tmp_path):
    log = scored(inputs(42, 600))
    verdicts = judged(tmp_path, spoilt(log, (log.day % 7 >= 4) & (log.shop == "n") & (log.other < 0.4)), 28)
    assert set(actions(verdicts)) == {"ok"}


def test_a_muted_fault_hides_no_other(tmp_path):
    log = scored(inputs(17, 2_000), lambda log: log.assign(a=log.a.mask(log.day >= 14)))
    assert actions(judged(tmp_path / "alone", log, mute=["a"])) == ["ok"] * 3
    assert judged(tmp_path / "both", spoilt(log, (log.day >= 14) & (log.other < 0.2)), mute=["a"])[-1].action in PAGES


def test_a_change_of_unit_needs_no_labels(tmp_path):
    log = scored(inputs(15), lambda log: log.assign(warmth=log.warmth.mask(log.day == 14, 32 + 1.8 * log.warmth)))
    (verdict,) = judged(tmp_path, log, target=None)
    assert (verdict.action, first_suspect(tmp_path, 14)) == ("fix_data", "warmth")


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        ("c", lambda log: -log.c),
        ("c", lambda log: log.c + 2 * np.random.default_rng(0).normal(size=len(log))),
        ("c", lambda log: log.c.mask(log.shop == "n", 5 * log.c)),
        ("shop", lambda log: log.shop.replace({"n": "s", "s": "n"})),
    ],
    ids=["flipped", "noise", "unit in one segment", "codes swapped"],
)
def test_a_broken_input_with_no_mark_never_asks_for_retraining(tmp_path, column, fault):
    log = scored(inputs(17, 2_000), lambda log: log.assign(**{column: log[column].mask(log.day >= 14, fault(log))}))
    verdicts = judged(tmp_path, log)
    assert set(actions(verdicts)) <= {"fix_data", "investigate"}
    assert first_suspect(tmp_path, 16) == column


def test_two_columns_that_trade_places_never_ask_for_retraining(tmp_path):
    def traded(log):
        log.loc[log.day >= 14, ["a", "warmth"]] = log.loc[log.day >= 14, ["warmth", "a"]].to_numpy()
        return log

    verdicts = judged(tmp_path, scored(inputs(18), traded))
    assert {each.cause for each in verdicts} == {"data"} and first_suspect(tmp_path, 17) in ("a", "warmth")


def test_a_column_that_is_nearly_always_zero_is_not_taken_for_the_calendar(tmp_path):
    """On most days every row holds one value, as with the month. The model leans hard on the exceptions."""
    log = inputs(17, 300)
    log["c"] = 4.0 * ((log.day % 3 == 0) & (log.other < 0.05))
    verdicts = judged(tmp_path, scored(log, lambda log: log.assign(c=log.c + 4 * (log.day >= 14))))
    assert (verdicts[-1].action, first_suspect(tmp_path, 16)) == ("fix_data", "c")


def test_a_bad_join_of_the_main_feature_is_named_on_a_thin_log(tmp_path):
    log = inputs(64, 24)
    log["a"] *= 4
    log["label"] = margin(log) + 2 * log.chance
    log.loc[log.day >= 60, "a"] = log.a[log.day >= 60].to_numpy()[::-1]
    *_, last = judged(tmp_path, log.assign(score=margin(log) + 1), 50, task="regression")
    assert (last.action, first_suspect(tmp_path, 63)) == ("fix_data", "a")


def test_a_bad_place_is_found_on_days_that_are_easy_elsewhere(tmp_path):
    log = inputs(26)
    spread = np.where(log.day < 21, 1, 0.5)
    label = margin(log) + spread * np.random.default_rng(1).normal(size=len(log))
    log = log.assign(score=margin(log), label=label + 1.8 * ((log.day >= 21) & (log.shop == "e")))
    *_, last = judged(tmp_path, log, 21, task="regression")
    assert table(tmp_path, "loss_changes", 25).change[0] < 0
    assert (last.cause, first_suspect(tmp_path, 25)) == ("concept", "shop") and last.action in PAGES


def test_a_repeated_backfill_judges_each_day_once_and_alike(tmp_path, monkeypatch):
    log = scored(inputs(45, 300))
    first, days = judged(tmp_path, log := spoilt(log, (log.day >= 25) & (log.shop == "n"))), []
    monkeypatch.setattr(judging, "judge", lambda *given: days.append(given[1]) or judge(*given))
    assert judged(tmp_path, log) == first and days == [each.day for each in first]


def test_a_column_whose_partner_is_stuck_is_not_broken_too(tmp_path):
    judged(tmp_path, scored(inputs(17, 2_000), lambda log: log.assign(b=log.b.mask(log.day >= 14, 0))))
    findings = pd.concat(table(tmp_path, "findings", number) for number in range(14, 17))
    assert set(findings.feature[findings.cause == "data"]) == {"b"}


def test_an_input_that_doubles_with_its_outcomes_is_not_blamed_for_another_change(tmp_path):
    log = inputs(17, 2_000)
    log["warmth"] *= 1 + (log.day >= 14)
    label = log.warmth + 4 * (log.chance - 0.5) - 3 * ((log.day >= 14) & (log.shop == "e"))
    *_, last = judged(tmp_path, log.assign(score=log.warmth, label=label), task="regression")
    assert (last.cause, first_suspect(tmp_path, 16)) == ("concept", "shop")


def test_labels_that_are_missing_at_random_hide_no_rise(tmp_path):
    log = inputs(16, 2_000)
    noise = np.random.default_rng(1).normal(size=len(log)) * np.where(log.day >= 14, 1.45**0.5, 1)
    log = log.assign(score=margin(log), label=(margin(log) + noise).mask((log.day >= 14) & (log.other < 0.4)))
    assert judged(tmp_path, log, task="regression")[-1].action == "investigate"


def test_a_small_declared_segment_pages_for_itself(tmp_path):
    log = scored(inputs(19, 2_000))
    log["label"] = log.label.mask((log.day >= 14) & (log.shop == "tiny"), 1.0 * (log.other < 0.5))
    *_, last = judged(tmp_path, log, segments=["shop"])
    assert last.action in PAGES and "tiny" in last.summary


def test_a_rule_has_the_figures_of_the_rows_that_it_matches(tmp_path):
    log = scored(inputs(15, 4_000))
    judged(tmp_path, log := spoilt(log, (log.day == 14) & ((log.shop == "e") | (log.c > 0.8))))
    rules, today = table(tmp_path, "suspect_segments", 14), log[log.day == 14]
    matched = [whydrift.in_segments(today, [json.loads(each)]).sum() for each in rules.conditions]
    assert len(rules) > 1 and list(rules.row_count) == matched
    assert rules.loss_share.is_monotonic_decreasing


def test_infinities_that_the_reference_has_too_are_no_news(tmp_path):
    log = scored(inputs(17))
    assert actions(judged(tmp_path, log.assign(c=log.c.mask(log.other < 0.11, np.inf)))) == ["ok"] * 3


@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("no longer follow", lambda log: 0.5 + (log.other - 0.5) / 2),
        ("inverted", lambda log: 1 - log.score),
        ("rescaled", lambda log: log.score / 2),
        ("flat", lambda log: 0.4),
        ("wrong rows", lambda log: log.score.to_numpy()[::-1]),
    ],
)
def test_broken_scores_are_the_models_fault(tmp_path, words, fault, labels):
    log = scored(inputs(8, 600))
    log = log.assign(score=log.score.mask(log.day == 7, fault(log)), label=log.label.where(labels | (log.day < 7)))
    (verdict,) = judged(tmp_path, log, 7)
    assert (verdict.action, verdict.cause) == ("fix_model", "model") and words in verdict.summary
    assert table(tmp_path, "performance", 7).estimate.isna().all()


def weaker(log):
    return expit(margin(log) - 1.5 * log.a)


@pytest.mark.parametrize("share", [0.2, 1])
def test_a_worse_version_is_named_until_it_is_rolled_back(tmp_path, share):
    log = scored(inputs(20))
    new = log.day.between(14, 15) & (log.other <= share)
    log = log.assign(score=log.score.mask(new, weaker(log)), version=np.where(new, "v2", "v1"))
    _, second, *later = judged(tmp_path, log, model_version="version")
    assert second.action == "fix_model" and "'v2'" in second.summary
    assert actions(later) == ["watch", "watch", "ok", "ok"]


def test_a_weak_shadow_is_compared_and_pages_nobody(tmp_path):
    log = scored(inputs(18)).reset_index(names="id").assign(version="v1")
    shadow = log.assign(score=weaker(log), version="v2")[log.day >= 14]
    verdicts = judged(tmp_path, pd.concat([log, shadow]), model_version="version", id="id")
    assert not set(actions(verdicts)) & PAGES
    assert "'v2' runs in the shadow of 'v1'" in verdicts[0].summary


@pytest.mark.parametrize("keys", [{}, {"model_version": "version"}, {"target": None}])
def test_weekly_releases_that_are_as_good_never_page(tmp_path, keys):
    log = scored(inputs(35, 600)).assign(version=lambda log: (log.day // 7).clip(1).astype(str))
    wobble = np.random.default_rng(2).normal(0, 0.1, (5, 2))[log.version.astype(int)]
    log["score"] = expit(margin(log) + wobble[:, 0] * log.a + wobble[:, 1] * log.b)
    log["score"] = log.score.mask(log.day >= 28, log.score.round(1).clip(0.02, 0.98))
    assert not set(actions(judged(tmp_path, log, **keys))) & PAGES


def test_a_model_that_goes_stale_is_retrained_for_what_that_gains(tmp_path):
    """The outcome leans more on c each day. By day 41, the part that the model misses is 4/5 of its squared error."""
    log = inputs(42, 400)
    noise = np.random.default_rng(3).normal(size=len(log))
    log = log.assign(score=margin(log), label=margin(log) + log.c * (log.day - 13).clip(0) / 14 + noise)
    *_, last = judged(tmp_path, log, task="regression")
    assert last.action == "retrain" and 0.4 < last.retrain_gain < 0.8
    assert re.search(
        r"Retraining on the last \d+ days would remove about \d+% of the loss \(\d+% to \d+%\)", last.summary
    )
    assert "retrain" not in actions(judged(tmp_path / "strict", log, task="regression", retraining={"min_gain": 0.95}))


def test_a_model_that_lightgbm_would_always_have_beaten_has_not_got_worse(tmp_path):
    log = scored(inputs(42, 600), truth=lambda log: margin(log) + 2 * np.sin(3 * log.c))
    assert set(actions(judged(tmp_path, log))) == {"ok"}


def test_ok_says_when_performance_was_last_known(tmp_path):
    log = scored(inputs(17))
    *_, last = judged(tmp_path, log.assign(label=log.label.where(log.day < 15)))
    assert last.action == "ok" and f"The inputs look as usual. Performance was last known on {day(14)}." in last.summary


def test_the_incident_of_a_segment_that_ceases_to_come_is_resolved_after_two_weeks(tmp_path):
    log = scored(inputs(36, 500))
    log = spoilt(log, (log.day >= 14) & (log.shop == "w"))[(log.day < 19) | (log.shop != "w")]
    verdicts = judged(tmp_path, log)
    assert verdicts[4].action == "retrain"
    assert [verdict.day for verdict in verdicts if verdict.incident_state == "resolved"] == [day(18 + 14)]


def test_a_new_fault_in_a_column_pages_while_the_incident_of_its_last_one_is_still_open(tmp_path):
    def broken(log):
        return log.assign(a=log.a.mask(log.day.between(14, 20)).mask(log.day == 22, log.a * 100))

    verdicts = judged(tmp_path, scored(inputs(23, 500), broken))
    assert [(each.action, each.incident_day) for each in verdicts[-2:]] == [("watch", day(14)), ("fix_data", day(22))]


def test_nulls_in_a_minor_input_of_a_very_good_model_are_named(tmp_path):
    """The input moves the scores by a twentieth of their spread, and doubles the error."""
    log = inputs(16, 500)
    log["label"] = 10 * log.a + 0.5 * log.c + np.random.default_rng(1).normal(0, 0.5, len(log))
    log["c"] = log.c.mask(log.day == 15)
    verdicts = judged(tmp_path, log.assign(score=10 * log.a + 0.5 * log.c.fillna(0)), task="regression")
    assert (actions(verdicts), first_suspect(tmp_path, 15)) == (["ok", "fix_data"], "c")


def test_a_season_in_the_partner_of_a_segments_column_is_no_bad_join(tmp_path):
    log = inputs(18)
    log["warmth"] -= 30 * (log.day >= 14)
    log["score"] = expit(log.a + log.b)
    log = spoilt(log.assign(label=(log.chance < log.score).astype(float)), (log.day >= 14) & (log.b > 1))
    verdict = judged(tmp_path, log)[-1]
    assert (verdict.action, verdict.cause, first_suspect(tmp_path, 17)) == ("retrain", "concept", "b")


def test_a_change_that_a_release_overtakes_still_pages(tmp_path):
    log = scored(inputs(22))
    log = spoilt(log, (log.day >= 15) & (log.shop == "w")).assign(version=np.where(log.day >= 16, "new", "old"))
    verdicts = judged(tmp_path, log, model_version="version")
    assert (verdicts[-1].action, first_suspect(tmp_path, 21)) == ("retrain", "shop")


def test_a_release_is_not_blamed_when_the_world_returns_to_that_of_the_reference(tmp_path):
    """Versions 2 and 3 are the same model. It knows the reversed effect of `c`, which lasts from day 14 to day 43."""
    log = inputs(48, 500)
    turned = margin(log) - 1.6 * log.c
    log = scored(log, truth=lambda log: turned.where(log.day.between(14, 43), margin(log)))
    log["score"] = log.score.mask(log.day >= 14, expit(turned))
    log["version"] = np.select([log.day >= 44, log.day >= 14], ["3", "2"], "1")
    verdicts = judged(tmp_path, log, model_version="version")
    assert "fix_model" not in actions(verdicts)
    assert (verdicts[-1].action in PAGES, first_suspect(tmp_path, 47)) == (True, "c")


def test_the_days_since_a_release_do_not_set_what_an_input_never_does(tmp_path):
    """Rain falls on one day in five, and on none of the new version's first five."""
    log = inputs(28, 500)
    wet = ((log.day % 5 == 0) & (log.day < 21)) | (log.day == 27)
    log["rain"] = np.where(wet, log.other * 5, (log.other < 0.1) * 1.0)
    odds = expit(margin(log) / (1 + log.rain))
    log = log.assign(score=odds, label=(log.chance < odds) * 1.0, version=np.where(log.day >= 22, "new", "old"))
    verdicts = judged(tmp_path, log, 21, features=[*FEATURES, "rain"], model_version="version")
    assert not set(actions(verdicts)) & set(PAGES)


def test_a_filler_is_broken_data_even_among_the_values_that_the_model_takes_for_low(tmp_path):
    log = scored(inputs(16))
    log["a"] = log.a.mask((log.day == 15) & (log.other < 0.2), -999)
    log["score"] = expit(margin(log.assign(a=log.a.clip(lower=-1))))
    assert (actions(judged(tmp_path, log))[-1], first_suspect(tmp_path, 15)) == ("fix_data", "a")
