"""`make airflow`: a local Airflow with the checkout's DAGs, plugin and monitors, beside the demo's model."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from whydrift.airflow.local import LocalAirflow
from whydrift.airflow.names import dag_id
from whydrift.api.retraining import retrain_requests, update_request
from whydrift.base.links import BASE_URL_VARIABLE, report_path
from whydrift.demo.story import LIVE, NAME, warehouse_url
from whydrift.errors import WhydriftError


def offer_again(warehouse: str) -> None:
    """The tour announced its request in an Airflow of its own, where no DAG was listening."""
    for request in retrain_requests(NAME, warehouse=warehouse):
        if request.state == "requested":
            update_request(request, "requested", warehouse=warehouse)


def local_airflow(folder: Path, checkout: Path, port: int) -> LocalAirflow:
    """`folder` is the one that `whydrift demo` left."""
    settings = {
        "WHYDRIFT_MONITORS": f"{folder / 'monitors'}{os.pathsep}{checkout / 'include' / 'monitors'}",
        "WHYDRIFT_WAREHOUSE": warehouse_url(folder),
        BASE_URL_VARIABLE: f"http://127.0.0.1:{port}",
        "AIRFLOW__CORE__DAGS_FOLDER": str(checkout / "dags"),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(checkout / "plugins"),
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
    }
    return LocalAirflow(folder / "live-airflow", settings, port)


def serve(folder: Path, checkout: Path, port: int) -> None:
    offer_again(warehouse_url(folder))
    airflow = local_airflow(folder, checkout, port)
    print(f"Starting Airflow, which takes about a minute. Its logs are in {airflow.home}.", flush=True)
    airflow.prepare()
    with airflow.serving() as components:
        print(
            f"\nLog in at {airflow.url} as admin, with the password {airflow.passwords['admin']}\n"
            f"The report is at {airflow.url}{report_path(NAME)}\n"
            f"To see the model retrained, trigger {dag_id(NAME)} with the day {LIVE.end}, and watch retrain_{NAME}.\n"
            "Each file in include/monitors gets a DAG too.\n"
            "Press Ctrl-C to stop.",
            flush=True,
        )
        while all(component.poll() is None for component in components):
            time.sleep(1)
        raise WhydriftError(f"A part of Airflow has stopped. See the logs in {airflow.home}.")


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):  # so that no part of Airflow outlives the terminal
        signal.signal(ending, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            serve(Path(sys.argv[1]).absolute(), Path.cwd(), int(os.environ.get("AIRFLOW_PORT") or 8080))
    except WhydriftError as error:
        sys.exit(str(error))
