"""A table of chargebacks alone, as it stands on some night."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import whydrift
from tests.tasks.running import backfill, command, dated, day, stored, values, write_monitor
from whydrift.base.findings import PAGES
from whydrift.errors import WhydriftError

WAIT, TODAY, CHANGE = 10, 26, 21
KEYS = {"task": "binary", "id": "id", "prediction": "score", "target": "fraud", "features": ["x", "country", "channel"]}
LABELS = {"source": "labels.parquet", "wait_days": WAIT, "absent_means": 0, "exclude": {"decision": "blocked"}}
TIMED = LABELS | {"timestamp": "reported"}


def payments(chance=lambda log: log["score"], rows=1_000):
    """From the day of the change, fraud has the given chance."""
    random = np.random.default_rng(0)
    log = pd.DataFrame({"day": np.arange(TODAY + 1).repeat(rows)}).rename_axis("id").reset_index()
    log["x"] = random.normal(size=len(log))
    log["country"], log["channel"] = random.choice(list("ABCDE"), len(log)), random.choice(["web", "app"], len(log))
    log["score"] = 1 / (1 + np.exp(4 - log["x"]))
    log["decision"] = np.where(log["x"] > 2.3, "blocked", "accepted")
    log["fraud"] = (random.random(len(log)) < log["score"].where(log["day"] < CHANGE, chance(log))).astype(int)
    return log.assign(arrives=log["day"] + random.integers(WAIT + 1, size=len(log)))


def deliver(folder, log, until=TODAY):
    known = log[(log["fraud"] == 1) & (log["decision"] == "accepted") & (log["arrives"] <= until)]
    known.assign(reported=dated(known.assign(day=known["arrives"]))["at"]).to_parquet(folder / "labels.parquet")


def monitored(folder, log, labels=TIMED, until=TODAY):
    deliver(folder, log, until)
    return write_monitor(folder, log.drop(columns=["fraud", "arrives"]), labels=labels, **KEYS)


def auc(log, number):
    rows = log[(log["day"] == number) & (log["decision"] == "accepted")]
    return roc_auc_score(rows["fraud"], rows["score"])


def test_absent_labels_count_once_the_wait_is_over_and_young_ones_alone_page_nobody(tmp_path):
    verdicts = backfill(monitored(tmp_path, log := payments()), TODAY - WAIT, TODAY)
    assert set(verdicts["action"]) == {"ok"}
    mature = TODAY - WAIT
    assert values(mature)["auc"] == pytest.approx(auc(log, mature))
    assert stored("days", mature)["labelled_count"][0] == len(log.query("day == @mature and decision == 'accepted'"))
    assert stored("days", mature + 1)["labelled_count"][0] == 0
    assert "not final" in verdicts["summary"][TODAY]


def test_a_ring_pages_within_days_and_is_named(tmp_path):
    log = payments(lambda log: log["score"].mask((log["country"] == "B") & (log["channel"] == "app"), 0.4))
    verdicts = backfill(monitored(tmp_path, log, until=CHANGE + 2), CHANGE - 1, CHANGE + 2)
    assert verdicts["action"][CHANGE - 1] == "ok" and verdicts["action"][CHANGE + 2] in PAGES
    assert verdicts["cause"][CHANGE + 2] == "concept"
    assert set(stored("suspects", CHANGE + 2)["feature"]) == {"country", "channel"}


def test_fraud_that_doubles_pages_before_it_is_mature(tmp_path):
    verdicts = backfill(monitored(tmp_path, payments(lambda log: 2 * log["score"], rows=2_000)), TODAY, TODAY)
    assert verdicts["action"][TODAY] in PAGES


def test_labels_that_come_in_batches_are_no_rise(tmp_path):
    log = payments(rows=2_000)
    log["arrives"] = log["day"] + (TODAY - log["day"]) % 7
    assert set(backfill(monitored(tmp_path, log), TODAY - 1, TODAY)["action"]) == {"ok"}


def test_a_feed_that_stops_makes_no_negatives_and_pages(tmp_path):
    verdicts = backfill(monitored(tmp_path, payments(), until=14), TODAY, TODAY)
    assert verdicts["action"][TODAY] == "fix_data" and f"since {day(14)}" in verdicts["summary"][TODAY]


def test_ids_that_stop_matching_page(tmp_path):
    file = monitored(tmp_path, log := payments())
    deliver(tmp_path, log.assign(id=log["id"].where(log["day"] < 20, -log["id"])))
    verdicts = backfill(file, TODAY, TODAY)
    assert verdicts["action"][TODAY] == "fix_data" and "ids" in verdicts["summary"][TODAY]


def test_without_delivery_times_a_day_matures_on_the_night_that_ends_its_wait(tmp_path):
    file, young = monitored(tmp_path, log := payments(), LABELS, until=TODAY - 1), TODAY - WAIT
    deliver(tmp_path, log, young)
    command("run", file, "--day", day(young))
    assert stored("days", young)["labelled_count"][0] == 0
    deliver(tmp_path, log)
    assert whydrift.run(file, day(TODAY)).action == "ok"
    assert values(young)["auc"] == pytest.approx(auc(log, young))
    command("run", file, "--day", day(young - 1))  # an old night knows that time has passed
    assert values(young - 1)["auc"] == pytest.approx(auc(log, young - 1))


def test_compare_fills_in_absent_labels_and_refuses_a_value_that_no_label_has():
    log = payments().query("day == 0")
    events = log.assign(fraud=log["fraud"].replace(0, np.nan))
    labels = {"absent_means": 0, "exclude": {"decision": ["blocked"]}}
    found = whydrift.compare(events[:100], events, labels=labels, **KEYS).performance
    assert found["value"]["all", "auc"] == pytest.approx(auc(log, 0))
    with pytest.raises(WhydriftError, match="`labels.absent_means`: 'good' is not a value"):
        whydrift.compare(events, events, labels={"absent_means": "good"}, **KEYS)
