"""One live Airflow on loopback and PostgreSQL, started with the commands and settings of docker-compose.yaml."""

import json
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.live.compose import CHECKOUT, make_secrets, services
from tests.operations.support import write_monitor
from tests.services import free_port
from whydrift.airflow.local import COMPONENTS, LocalAirflow


@dataclass
class Live:
    airflow: LocalAirflow
    services: dict
    folder: Path  # its `monitors` folder is the one that Airflow reads
    warehouse: str
    source: str  # the database behind the Airflow connection `logs`
    passwords: dict  # of admin, viewer, only_spare_a, who may read that one DAG, and stranger, who may read none

    @property
    def url(self):
        return self.airflow.url

    def token(self, user="admin"):
        login = {"username": user, "password": self.passwords[user]}
        return self._send("POST", "/auth/token", json=login)["access_token"]

    def api(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.token()}", "Accept": "application/json"}
        return self._send(method, f"/api/v2/{path}", json=body or None, headers=headers)

    def _send(self, method, path, **options):
        import httpx

        response = httpx.request(method, self.url + path, timeout=60, trust_env=False, **options)
        assert response.is_success, response.text
        return response.json()

    def until(self, condition, what):
        give_up = time.monotonic() + 600
        while not (found := condition()):
            assert time.monotonic() < give_up, f"Gave up waiting for {what}. See the logs in {self.airflow.home}."
            time.sleep(1)
        return found

    def wait_for_dag(self, dag):
        self.until(lambda: dag in [each["dag_id"] for each in self.api("GET", "dags")["dags"]], dag)

    def unpause(self, dag):
        self.wait_for_dag(dag)
        self.api("PATCH", f"dags/{dag}", is_paused=False)

    def runs(self, dag):
        return self.api("GET", f"dags/{dag}/dagRuns?order_by=id")["dag_runs"]

    def ended_runs(self, dag, count):
        """Waits until that many runs of the DAG have ended, and no other is under way."""

        def ended():
            runs = self.runs(dag)
            return len(runs) >= count and all(run["state"] in ("success", "failed") for run in runs) and runs

        return self.until(ended, f"{count} runs of {dag}")

    def tasks(self, run):
        found = self.api("GET", f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}/taskInstances")
        return {task["task_id"]: task["state"] for task in found["task_instances"]}

    def events(self, dag):
        return self.api("GET", f"assets/events?source_dag_id={dag}")["asset_events"]


@pytest.fixture(scope="session")
def live(postgres, tmp_path_factory):
    if not find_spec("airflow"):
        pytest.skip("Airflow is not installed")
    folder, port = tmp_path_factory.mktemp("live"), free_port()
    for name in ("spare_a", "spare_b"):  # DAGs that stay paused
        write_monitor(folder / "monitors", name=name)
    secrets = make_secrets(folder)
    native = {
        "postgres:5432": f"127.0.0.1:{postgres.port}",
        "api-server:8080": f"127.0.0.1:{port}",
        "127.0.0.1:8080/": f"127.0.0.1:{port}/",
        "/opt/airflow/dags": CHECKOUT / "dags",
        "/opt/airflow/plugins": CHECKOUT / "plugins",
        "/opt/airflow/include/monitors": folder / "monitors",
        "/opt/airflow/passwords.json": folder / "passwords.json",
    }
    composed = services(secrets, native)
    for statement in ("CREATE ROLE airflow LOGIN SUPERUSER", "CREATE DATABASE airflow", "CREATE DATABASE whydrift"):
        postgres.execute(statement)
    with postgres.database() as source:
        settings = {name: str(value) for name, value in composed["scheduler"]["environment"].items()} | {
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin,viewer:viewer,only_spare_a:viewer,stranger:",
            "AIRFLOW__CORE__AUTH_MANAGER": "tests.live.access.OneDagEach",
            "PYTHONPATH": str(CHECKOUT),
            "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "10",
            "AIRFLOW_CONN_LOGS": source.replace("postgresql+psycopg", "postgres"),
            "WHYDRIFT_THREADS": "1",
        }
        airflow = LocalAirflow(folder / "airflow", settings, port)
        airflow.home.mkdir()
        airflow.run(*composed["init"]["command"])
        with airflow.serving({name: composed[name]["command"] for name in COMPONENTS}):
            passwords = json.loads((folder / "passwords.json").read_text())
            assert passwords["admin"] == secrets["AIRFLOW_ADMIN_PASSWORD"]
            yield Live(airflow, composed, folder, settings["WHYDRIFT_WAREHOUSE"], source, passwords)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each worker that met the fixture would start an Airflow of its own."""
    for item in items:
        if "live" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("live"))
