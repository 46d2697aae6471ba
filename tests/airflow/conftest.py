import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.live.compose import CHECKOUT
from whydrift.airflow.local import LocalAirflow, monitoring


@pytest.fixture(scope="session")
def drive():
    """Calls a function of drive.py in an Airflow whose monitors and warehouse are in the folder."""
    if not find_spec("airflow"):
        pytest.skip("Airflow is not installed")

    def call(folder, function, *arguments, airflow=None):
        settings = monitoring(folder / "monitors", f"sqlite:///{folder}/dag.db")
        airflow = airflow or LocalAirflow(folder, settings | {"AIRFLOW__CORE__DAGS_FOLDER": str(CHECKOUT / "dags")})
        if function == "run":
            airflow.prepare()
        airflow.run(sys.executable, Path(__file__).with_name("drive.py"), folder / "seen.json", function, *arguments)
        return json.loads((folder / "seen.json").read_text())

    return call
