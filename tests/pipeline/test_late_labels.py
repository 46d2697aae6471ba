"""Labels that arrive after their day was judged, and days that arrive in any order."""

import os

import numpy as np
import pandas as pd
import pytest

import whydrift
from tests.operations.support import day, query, scored_log, write_monitor
from whydrift.base.findings import PAGES

TABLES = ["verdicts", "incidents", "findings", "suspects", "suspect_segments", "performance", "feature_trends", "days"]


def contents(url):
    return {table: sorted(query(url, f"select * from {table}"), key=repr) for table in TABLES}


def actions():
    return [action for (action,) in query(os.environ["WHYDRIFT_WAREHOUSE"], "select action from verdicts order by day")]


@pytest.fixture(params=["in the log", "in their own source"])
def deliver(request, tmp_path):
    """Writes the log with the labels of the rows `known`, and gives the monitor file."""

    def write(log, known):
        if request.param == "in the log":
            return write_monitor(tmp_path, log.assign(label=log.label.where(known)))
        log = log.assign(id=np.arange(len(log)))
        labels = log.loc[known, ["id", "label"]]
        pd.concat([labels, labels[-100:]]).to_parquet(tmp_path / "labels.parquet")
        return write_monitor(tmp_path, log.drop(columns="label"), id="id", labels={"source": "labels.parquet"})

    return write


def test_late_labels_change_the_verdicts_of_earlier_days(deliver, tmp_path):
    log = scored_log(18, changed_from=14)
    number = (log["at"] - pd.Timestamp(day(0))).dt.days
    whydrift.backfill(deliver(log, number < 14), day(14), day(16))
    assert not PAGES & set(actions())

    whydrift.run(file := deliver(log, number < 17), day(17))
    assert actions()[:3] == ["watch", "watch", "retrain"]
    whydrift.backfill(file, day(14), day(17), warehouse=(fresh := f"sqlite:///{tmp_path}/fresh.db"))
    assert contents(os.environ["WHYDRIFT_WAREHOUSE"]) == contents(fresh)
    assert query(fresh, "select labelled_count from days order by day") == [(400,), (400,), (400,), (0,)]
    assert len(whydrift.retrain_requests("churn")) == 1


@pytest.mark.parametrize(("positives", "negatives"), [(1, 0), (1, 0.3), (0.6, 0.1), (0.2, 0.9)])
def test_the_labels_that_come_first_are_no_change_in_the_model(deliver, positives, negatives):
    log = scored_log(18, rows=1500)
    early = np.random.default_rng(1).random(len(log)) < np.where(log.label, positives, negatives)
    verdicts = whydrift.backfill(deliver(log, early | (log["at"] < pd.Timestamp(day(14)))), day(14), day(17))
    assert {verdict.action for verdict in verdicts} == {"ok"}


def test_rows_that_arrive_after_their_night_are_judged_on_the_next(tmp_path):
    log = scored_log(16)
    assert whydrift.run(write_monitor(tmp_path, log[log["at"] < pd.Timestamp(day(14))]), day(14)).action == "no_data"
    whydrift.run(write_monitor(tmp_path, log), day(15))
    assert actions() == ["ok", "ok"]


def test_shuffled_runs_and_reruns_end_as_a_backfill_does(tmp_path, warehouse_url):
    log = scored_log(23, changed_from=19)
    log["x"] = log.x.mask(log["at"].dt.date == day(15))
    file = write_monitor(tmp_path, log)
    for number in [*np.random.default_rng(0).permutation(np.arange(14, 23)).tolist(), 15, 20]:
        whydrift.run(file, day(number))
    shuffled = contents(warehouse_url)
    assert actions()[:5] == ["ok", "fix_data", "watch", "watch", "ok"] and actions()[-2:] == ["retrain"] * 2
    whydrift.backfill(file, day(14), day(22))
    assert contents(warehouse_url) == shuffled
