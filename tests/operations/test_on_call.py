"""Acknowledgements and shared faults, through the commands."""

import os

import numpy as np

from tests.operations.support import day, headlines, query, scored_log, write_monitor


def with_nulls(shares, days=24):
    """x is null in these shares of the rows of the days from 14 on."""
    log = scored_log(days, rows=300)
    by_day = np.r_[np.zeros(14), shares, np.zeros(days)][np.arange(len(log)) // 300]
    return log.assign(x=log["x"].mask(np.random.default_rng(1).random(len(log)) < by_day))


def test_ack_holds_until_its_end_or_until_the_fault_is_much_worse(whydrift, tmp_path, receiver):
    log, warehouse_url = with_nulls([0.3, 0.3, 0.3, 0.35, 1, 1], 20), os.environ["WHYDRIFT_WAREHOUSE"]
    log.loc[log["at"].dt.date >= day(17), "z"] = np.nan
    file = write_monitor(tmp_path, log, notify="${HOOK}", target=None)

    def told_on(number):
        receiver.messages.clear()
        whydrift("run", file, "--day", day(number))
        return "".join(message["message"] for message in receiver.messages)

    assert "Incident opened: fix_data" in told_on(14)
    assert "open and quiet until 2024-01-16" in whydrift("ack", "churn", "--until", day(15), "--note", "Asked").stdout
    assert told_on(15) == ""
    assert "acknowledged until 2024-01-16" in told_on(16)
    whydrift("ack", "churn", "--by", "on call")
    assert told_on(17).startswith("Incident opened: fix_data\n2024-01-18: z ")
    assert "much worse than when it was acknowledged: the PSI of x" in told_on(18)
    assert told_on(19) == ""
    assert query(warehouse_url, "select state from incidents") == [("ongoing",)] * 2
    assert query(warehouse_url, "select note from acknowledgements order by number") == [("Asked",), (None,)]


def test_a_false_alarm_closes_the_pager_and_mistakes_are_named(whydrift, tmp_path, pager):
    file = write_monitor(tmp_path, with_nulls([0, 1, 1], 17), notify=pager.url, target=None)
    whydrift("run", file, "--day", day(14))
    assert "no open incident" in whydrift("ack", "churn", status=1).stderr
    whydrift("run", file, "--day", day(15))
    for mistake, message in {
        ("chrun",): "no results for chrun",
        ("churn", "--until", day(3)): "is past",
        ("churn", "--incident", day(3)): "Name 2024-01-16",
        ("churn", "--false-alarm", "--until", day(30)): "has no end",
        ("churn", "--note", "x" * 1001): "Shorten it",
    }.items():
        assert message in whydrift("ack", *mistake, status=1).stderr
    whydrift("ack", "churn", "--false-alarm")
    whydrift("run", file, "--day", day(16))
    assert (pager.alarms, pager.pages) == ({}, 1)


def test_a_shared_fault_is_one_page_that_ends_with_the_last_model(whydrift, tmp_path, pager, receiver):
    keys = {"target": None, "features": ["x", "z"]}
    write_monitor(tmp_path, with_nulls([1], 19), "churn", notify=[pager.url, "${HOOK}"], **keys)
    write_monitor(tmp_path, with_nulls([1, 1], 19), "fraud", notify=pager.url, **keys)
    other = scored_log(19, rows=300)
    other.loc[other["at"].dt.date >= day(14), "z"] = np.nan
    write_monitor(tmp_path, other, "price", notify=pager.url, **keys)

    def shared_alarms():
        return [text for text in pager.alarms.values() if "2 models share this fault in x: churn, fraud" in text]

    whydrift("run", tmp_path, "--day", day(14))
    assert (len(pager.received), len(shared_alarms())) == (2, 1)
    assert "fraud" not in receiver.messages[0]["message"]
    whydrift("backfill", tmp_path, "--start", day(15), "--end", day(16))
    whydrift("run", tmp_path, "--day", day(17))
    assert headlines(receiver) == ["Incident opened: fix_data", "Incident resolved: ok"]
    assert len(shared_alarms()) == 1
    whydrift("run", tmp_path, "--day", day(18))
    assert (len(pager.alarms), len(shared_alarms()), pager.pages) == (1, 0, 2)
