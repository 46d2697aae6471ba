"""The loop as the commands run it, with nothing made by hand."""

import numpy as np

import whydrift
from tests.operations.support import day, headlines, scored_log, write_monitor


def test_a_backfill_is_silent_and_the_next_night_requests_and_notifies_once(tmp_path, warehouse_url, receiver):
    file = write_monitor(tmp_path, scored_log(18, changed_from=14), notify="${HOOK}")
    assert whydrift.backfill(file, day(14), day(16))[-1].action == "retrain"
    assert whydrift.retrain_requests("churn") == receiver.messages == []
    for _ in range(2):
        whydrift.run(file, day(17))
    (request,) = whydrift.retrain_requests("churn")
    assert (request.since, request.suspects[0]) == (day(14), "region")
    assert headlines(receiver) == ["Incident opened: retrain"]


def test_labels_that_come_five_days_late_request_and_notify_once(tmp_path, receiver):
    log = scored_log(24, changed_from=14)
    for night in range(14, 24):
        known = log.assign(label=np.where(log["at"].dt.date <= day(night - 5), log["label"], np.nan))
        whydrift.run(write_monitor(tmp_path, known, notify="${HOOK}"), day(night))
    assert [request.day for request in whydrift.retrain_requests("churn")] == [day(16)]
    assert headlines(receiver) == ["Incident opened: retrain"]


def test_a_failed_delivery_loses_no_result(tmp_path, receiver, caplog):
    log = scored_log(15)
    log.loc[log["at"].dt.date == day(14), "x"] = np.nan
    receiver.status = 503
    assert whydrift.run(write_monitor(tmp_path, log, notify="${HOOK}"), day(14)).action == "fix_data"
    assert "will be tried again" in caplog.text


def test_an_incident_that_is_too_long_for_the_pager_is_cut_to_fit(tmp_path, pager, receiver):
    name, log = "x of a very long name " * 20 + "x", scored_log(15, rows=100)
    log = log.assign(**{name: log["x"].mask(log["at"].dt.date == day(14))})
    whydrift.run(write_monitor(tmp_path, log, features=[name, "z"], notify=[pager.url, "${HOOK}"]), day(14))
    assert len(receiver.messages[0]["message"]) > 1024 and len(pager.alarms) == 1
