"""An Airflow of one's own, on loopback and without Docker."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from whydrift.errors import WhydriftError
from whydrift.monitor import load_monitor

# `airflow standalone` would do, but its log servers listen on every interface.
COMPONENTS = {
    "api-server": ["airflow", "api-server"],
    "scheduler": ["airflow", "scheduler", "--skip-serve-logs"],
    "dag-processor": ["airflow", "dag-processor"],
    "triggerer": ["airflow", "triggerer", "--skip-serve-logs"],
}
START_SECONDS = 300
_MONITORS_DAG_FILE = """# Airflow DAGs
from whydrift.airflow.factory import monitor_dags

globals().update(monitor_dags())
"""
_ONE_NIGHT = """import sys
from whydrift.airflow.factory import monitor_dags
from whydrift.airflow.names import dag_id

dag = monitor_dags()[dag_id(sys.argv[1])]
for task in dag.tasks:
    task.retries = 0
sys.exit(dag.test(run_conf={"day": sys.argv[2]}).state != "success")
"""


@dataclass
class LocalAirflow:
    """`settings` are environment variables. Those of any other Airflow in this shell are left out."""

    home: Path
    settings: Mapping[str, str]
    port: int = 8080
    passwords: dict[str, str] = field(default_factory=lambda: {"admin": secrets.token_urlsafe(12)})
    _secret: str = field(default_factory=lambda: secrets.token_hex(64), repr=False)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        return inherited | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
            "AIRFLOW_HOME": str(self.home.absolute()),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__CORE__PARALLELISM": "3",
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(self.home.absolute() / "passwords.json"),
            "AIRFLOW__API_AUTH__JWT_SECRET": self._secret,
            "AIRFLOW__API__PORT": str(self.port),
            **self.settings,
            "AIRFLOW__API__HOST": "127.0.0.1",
        }

    def run(self, *command: str, log: str = "commands.log") -> None:
        with (self.home / log).open("a") as output:
            if subprocess.run(command, env=self.environment, stdout=output, stderr=output).returncode:
                raise WhydriftError(f"Airflow failed. See {self.home / log}.")

    def prepare(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / "passwords.json").write_text(json.dumps(self.passwords))
        self.run("airflow", "db", "migrate")

    @contextmanager
    def serving(self, components: Mapping[str, Sequence[str]] = COMPONENTS) -> Iterator[list[subprocess.Popen]]:
        """Until the block ends. It begins once every component is healthy."""
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind(("127.0.0.1", self.port))
            except OSError:
                raise WhydriftError(f"Port {self.port} is in use. Set AIRFLOW_PORT to another.") from None
        with ExitStack() as stack:
            running = [stack.enter_context(self._started(name, command)) for name, command in components.items()]
            give_up = time.monotonic() + START_SECONDS
            while not self._is_healthy():
                if time.monotonic() > give_up or any(process.poll() is not None for process in running):
                    raise WhydriftError(f"Airflow did not start. See the logs in {self.home}.")
                time.sleep(1)
            yield running

    @contextmanager
    def _started(self, name: str, command: Sequence[str]) -> Iterator[subprocess.Popen]:
        with (self.home / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, start_new_session=True)
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with any worker that it left behind
            process.wait()

    def _is_healthy(self) -> bool:
        try:
            with build_opener(ProxyHandler({})).open(f"{self.url}/api/v2/monitor/health", timeout=10) as response:
                return all(part["status"] == "healthy" for part in json.load(response).values())
        except OSError:
            return False


def monitoring(monitors: Path, warehouse: str) -> dict[str, str]:
    return {"WHYDRIFT_MONITORS": str(monitors.absolute()), "WHYDRIFT_WAREHOUSE": warehouse}


def run_night_in_airflow(monitor_file: Path, day: date, home: Path, warehouse: str) -> None:
    """One run of the monitor's real DAG, with no scheduler. Its log is home/night.log."""
    airflow = LocalAirflow(home, monitoring(monitor_file.parent, warehouse))
    airflow.prepare()
    (home / "dags").mkdir(exist_ok=True)
    (home / "dags" / "whydrift_monitors.py").write_text(_MONITORS_DAG_FILE)
    airflow.run(sys.executable, "-c", _ONE_NIGHT, load_monitor(monitor_file).name, str(day), log="night.log")
