"""Runs of the DAG by dag.test(), all in one process because Airflow is slow to start."""

from types import SimpleNamespace

import numpy as np
import pytest

import whydrift
from tests.operations.support import day, headlines, query, receiving, scored_log, write_monitor
from whydrift.warehouse.tables import metadata

pytestmark = pytest.mark.xdist_group("nights")

NIGHTS = {
    "first": f"whydrift_churn/{day(17)}",
    "again": f"whydrift_churn/{day(17)}",
    "empty": f"whydrift_churn/{day(18)}",
    "no source": f"whydrift_lost/{day(17)}",
    "broken": f"whydrift_typo/{day(17)}",
    "future": "whydrift_churn/2199-01-01",
}


@pytest.fixture(scope="module")
def ran(drive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    monitors, log = folder / "monitors", scored_log(18, changed_from=14)
    dag, cli = f"sqlite:///{folder}/dag.db", f"sqlite:///{folder}/cli.db"
    with receiving() as incidents, receiving() as failures:
        file = write_monitor(monitors, log.assign(label=log["label"].mask(log["at"].dt.date > day(13), np.nan)))
        for warehouse in (dag, cli):
            whydrift.backfill(file, day(14), day(16), warehouse=warehouse)
        write_monitor(monitors, log)  # the labels arrive
        for night in (17, 18):
            whydrift.run(file, day(night), warehouse=cli)
        write_monitor(monitors, notify=incidents.url)
        write_monitor(monitors, name="lost", notify=failures.url, schedule={"retry_minutes": 0})
        write_monitor(monitors, name="typo", notify=failures.url, timezone="Paris")
        runs = dict(zip(NIGHTS, drive(folder, "run", *NIGHTS.values()), strict=True))
    return SimpleNamespace(runs=runs, dag=dag, cli=cli, incidents=incidents, failures=failures, folder=folder)


def test_the_dag_gives_the_rows_of_the_command_with_late_labels_too(ran):
    assert [ran.runs[name]["state"] for name in ("first", "again", "empty")] == ["success"] * 3
    actions = query(ran.dag, "select action from verdicts order by day")
    assert actions == [("watch",), ("watch",), ("retrain",), ("retrain",), ("no_data",)]
    for table in metadata.sorted_tables:
        if table.info.get("written_by") or table.name == "incidents":
            everything = f"select * from {table.name} order by {', '.join(table.primary_key.columns.keys())}"
            assert query(ran.dag, everything) == query(ran.cli, everything), table.name
    assert query(ran.dag, "select * from working_data") == []


def test_a_rerun_repeats_no_event_and_no_message(ran):
    (event,) = ran.runs["first"]["events"]
    (request,) = whydrift.retrain_requests("churn", warehouse=ran.dag)
    assert event == request.as_json()
    assert ran.runs["again"]["events"] == ran.runs["empty"]["events"] == []
    assert headlines(ran.incidents) == ["Incident opened: retrain"]


def test_only_the_tasks_with_something_to_do_follow_the_verdict(ran):
    last = "request_retraining", "confirm_event", "notify", "notify_failure"
    assert [ran.runs["first"]["tasks"][name] for name in last] == ["success"] * 3 + ["skipped"]
    assert {ran.runs["again"]["tasks"][name] for name in last} == {"skipped"}


def test_a_wrong_path_fails_the_run_at_once_and_says_why(ran):
    run = ran.runs["no source"]
    assert (run["state"], run["tasks"]["pull"], run["tasks"]["publish"]) == ("failed", "failed", "upstream_failed")
    assert run["tries"]["pull"] == 1
    assert "pull: No data file is found" in headlines(ran.failures)[0]
    assert query(ran.dag, "select model, kind from failures order by model") == [
        ("lost", "run"),
        ("typo", "monitor_file"),
    ]


def test_a_broken_monitor_file_fails_its_run_and_tells_its_recipients(ran):
    assert ran.runs["broken"]["state"] == "failed"
    assert "Europe/Paris" in ran.failures.messages[1]["message"]


def test_a_day_that_is_not_over_is_refused(ran):
    assert ran.runs["future"]["tasks"]["pull"] == "failed"
    assert "2199-01-01 is not over yet" in (ran.folder / "commands.log").read_text()
