"""The DAGs under a live scheduler, which allows tasks less than dag.test() does."""

import shutil
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import sqlalchemy as sa

import whydrift
from tests.operations.support import headlines, query, receiving, scored_log, write_monitor
from whydrift.airflow.local import COMPONENTS
from whydrift.demo import story


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_health_checks_of_the_compose_file_pass(live):
    for name in COMPONENTS:
        live.airflow.run(*live.services[name]["healthcheck"]["test"][1:])
    assert httpx.get(f"{live.url}/api/v2/dags", trust_env=False).status_code == 401


def test_a_backfill_emits_no_event_and_the_nightly_run_waits_for_its_data_and_emits_one(live):
    """The source is an Airflow connection."""
    now = datetime.now(UTC) - timedelta(hours=12)  # the latest tick, far from the next one
    last = now.date() - timedelta(1)
    first, dag = last - timedelta(18), "whydrift_loans"
    log, engine = scored_log(19, changed_from=14, first=first), sa.create_engine(live.source, poolclass=sa.NullPool)
    log[log["at"].dt.date < last].to_sql("scores", engine, index=False)

    with receiving() as receiver:
        write_monitor(
            live.folder / "monitors",
            name="loans",
            source={"connection": "logs", "table": "scores"},
            reference={"start": first, "end": first + timedelta(13)},
            schedule={"hour": now.hour, "wait_hours": 24, "check_minutes": 0.25, "retries": 0},
            notify=receiver.url,
        )
        live.unpause(dag)
        (nightly,) = live.until(lambda: live.runs(dag), "the scheduled run")
        live.until(lambda: live.tasks(nightly)["pull"] == "up_for_reschedule", "the sensor to free its worker")

        days = ["--from-date", str(last - timedelta(4)), "--to-date", f"{last - timedelta(2)} 23:59"]
        live.airflow.run("airflow", "backfill", "create", "--dag-id", dag, *days)

        def backfill_states():
            states = [run["state"] for run in live.runs(dag) if run["run_type"] == "backfill"]
            return {"success", "failed"} >= set(states) and states

        assert live.until(backfill_states, "the backfill") == ["success"] * 3
        verdicts = "select day, action from verdicts where model = 'loans' order by day"
        assert query(live.warehouse, verdicts)[-1] == (last - timedelta(2), "retrain")
        assert (
            live.events(dag) == whydrift.retrain_requests("loans", warehouse=live.warehouse) == receiver.messages == []
        )

        log[log["at"].dt.date == last].to_sql("scores", engine, index=False, if_exists="append")
        assert {run["state"] for run in live.ended_runs(dag, 4)} == {"success"}
        assert (nightly["run_type"], query(live.warehouse, verdicts)[-1]) == ("scheduled", (last, "retrain"))
        (event,) = live.events(dag)
        assert (event["extra"]["day"], event["extra"]["suspects"][0]) == (str(last), "region")
        assert headlines(receiver) == ["Incident opened: retrain"]
    assert query(live.warehouse, "select count(*) from working_data where model = 'loans'") == [(0,)]


def test_the_loop_closes(live):
    """A concept change, a verdict, one request, retraining, promotion, a new reference, and `ok` again."""
    file, dag, night = story.prepare(live.folder), "whydrift_flights", story.LIVE.end
    whydrift.backfill(file, story.SLOW_TAXI.start, night - timedelta(1), warehouse=live.warehouse)
    live.unpause("retrain_flights")
    live.unpause(dag)

    def judge(day):
        count = len(live.runs(dag)) + 1
        live.api("POST", f"dags/{dag}/dagRuns", logical_date=None, conf={"day": str(day)})
        assert (run := live.ended_runs(dag, count)[-1])["state"] == "success", live.tasks(run)
        columns = "action, cause, reference_version"
        return run, query(live.warehouse, f"select {columns} from verdicts where model = 'flights' and day = '{day}'")[
            0
        ]

    run, (action, cause, old_reference) = judge(night)
    assert (action, cause) == ("retrain", "concept")
    log = live.api("GET", f"dags/{dag}/dagRuns/{run['dag_run_id']}/taskInstances/publish/logs/1")
    assert all(words in str(log) for words in ("retrain", "Suspects", "JFK", "Mix and rate"))

    (retraining,) = live.ended_runs("retrain_flights", 1)
    assert set(live.tasks(retraining).values()) == {"success"}
    (request,) = whydrift.retrain_requests("flights", warehouse=live.warehouse)
    assert (request.day, request.state, request.taken_by) == (night, "promoted", retraining["dag_run_id"])

    live.api(
        "POST", f"dags/{dag}/clearTaskInstances", dry_run=False, only_failed=False, task_ids=["request_retraining"]
    )
    live.until(lambda: live.tasks(run)["request_retraining"] == "skipped", "the cleared task to find nothing to do")

    ((last_day,),) = query(live.warehouse, "select last_day from baselines where model = 'flights'")
    _, (action, _, new_reference) = judge(last_day + timedelta(1))
    assert action == "watch"  # one good day is not yet a recovery
    assert new_reference != old_reference
    later = whydrift.backfill(file, last_day + timedelta(2), last_day + timedelta(7), warehouse=live.warehouse)
    assert "ok" in [verdict.action for verdict in later]
    assert set(query(live.warehouse, "select state from incidents where model = 'flights'")) == {("resolved",)}
    assert len(live.events(dag)) == len(live.runs("retrain_flights")) == 1
