"""Nights as DAG runs under a live scheduler, by Airflow's own times."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime
from pathlib import Path
from uuid import uuid4

from benchmarks.peers import WORKSPACE
from benchmarks.speed.headline import THOUSAND, Rows, judged
from benchmarks.speed.limits import copies
from tests.services import free_port
from whydrift.airflow.local import LocalAirflow, monitoring

RELEASE = "5cebd1f"  # 0.1.0


@contextmanager
def scheduling(monitors: Path, **settings: str) -> Iterator[Callable[[str, date], float]]:
    """Gives a function that runs a model's DAG for a day, and returns the seconds from the run's start to its end."""
    with tempfile.TemporaryDirectory() as home:
        usual = monitoring(monitors, f"sqlite:///{home}/warehouse.db") | {
            "AIRFLOW__CORE__DAGS_FOLDER": str(WORKSPACE.parent / "dags" / "whydrift_monitors.py"),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
            "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "false",
            "PYTHONDONTWRITEBYTECODE": "",
        }
        airflow = LocalAirflow(Path(home), usual | settings, free_port())

        def night(model: str, day: date) -> float:
            run, conf = uuid4().hex, json.dumps({"day": str(day)})
            airflow.run("airflow", "dags", "trigger", f"whydrift_{model}", "--run-id", run, "--conf", conf)
            ended = f"select state, start_date, end_date from dag_run where run_id = '{run}' and end_date not null"
            state, start, end = _awaited(airflow.home, ended)
            assert state == "success", "The run failed."
            return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()

        airflow.prepare()
        with airflow.serving():
            _awaited(airflow.home, "select 1 from serialized_dag")
            yield night


def scheduler() -> Rows:
    """The best of the runs after the first, which fits the reference."""
    seconds = []
    with copies(THOUSAND, 1) as folder, tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", RELEASE, "include"], cwd=WORKSPACE.parent)
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        for code in (WORKSPACE.parent, release):
            with scheduling(folder, PYTHONPATH=f"{code}/include") as night:
                seconds.append(min([night("model0", THOUSAND.last_day) for _ in range(4)][1:]))
    ratio, work = seconds[0] / seconds[1], "A night of 1,000 rows under a live scheduler"
    cells = f"{seconds[0]:.3g} s", f"Release 0.1.0 {seconds[1]:.3g} s", f"{ratio:.2f}× as long"
    yield work, *cells, judged(ratio <= 0.5, "0.5×")


def _awaited(home: Path, query: str) -> tuple:
    for _ in range(900):
        with closing(sqlite3.connect(home / "airflow.db", timeout=60)) as connection:
            if row := connection.execute(query).fetchone():
                return row
        time.sleep(1)
    sys.exit(f"Airflow gave no row for: {query}")
