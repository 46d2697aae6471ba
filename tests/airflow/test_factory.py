import pytest

from tests.live.compose import CHECKOUT
from tests.operations.support import write_monitor
from whydrift.demo.serving import local_airflow

pytestmark = pytest.mark.xdist_group("parsed")


@pytest.fixture(scope="module")
def parsed(drive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsed")
    monitors, checkout = folder / "monitors", folder / "checkout"
    for number in range(100):
        write_monitor(monitors, name=f"m{number}")
    write_monitor(monitors, name="flights")
    (folder / "model.txt").touch()  # with these two the example DAG exists
    source = {"url": "postgresql://me:s3cr3t@127.0.0.1/logs", "table": "scores"}
    own = checkout / "include" / "monitors"
    write_monitor(own, name="café", owner="risk", tags="credit", source=source, notify="json://127.0.0.1/s3cr3t")
    write_monitor(monitors, name="typo", timezone="Paris").rename(monitors / "another name.yaml")
    (monitors / "not yaml.yml").write_text("a: [")
    (monitors / "twin.yaml").write_text((monitors / "m1.yaml").read_text())
    (airflow := local_airflow(folder, checkout, 8080)).home.mkdir()  # that of `make airflow`
    return drive(folder, "describe", CHECKOUT / "dags", airflow=airflow)


def test_make_airflow_serves_the_checkouts_monitors_beside_the_demo(parsed):
    assert {"whydrift_café", "whydrift_flights", "retrain_flights"} <= parsed["dags"].keys()


def test_every_dag_follows_the_policy(parsed):
    assert parsed["errors"] == {}
    assert len(parsed["dags"]) == 100 + 2 + 3 + 1
    for name, dag in parsed["dags"].items():
        assert dag["docs"], name
        assert dag["owner"] not in ("", "airflow"), name
        assert "whydrift" in dag["tags"], name
        assert not dag["catchup"], name
        assert "s3cr3t" not in dag["stored"], name
        assert all(task["retries"] and task["docs"] for task in dag["tasks"].values()), name
        assert "example" in dag["tags"] or all(task["limited"] for task in dag["tasks"].values()), name


def test_parsing_loads_no_numeric_library(parsed):
    assert not {"numpy", "pandas", "pyarrow", "scipy", "sklearn", "lightgbm"} & set(parsed["modules"])


def test_the_graph_shows_the_stages(parsed):
    dag = parsed["dags"]["whydrift_café"]
    assert {name: task["after"] for name, task in dag["tasks"].items()} == {
        "pull": [],
        "psi": ["pull"],
        "summary_statistics": ["pull"],
        "error_model": ["pull"],
        "publish": ["error_model", "psi", "summary_statistics"],
        "request_retraining": ["publish"],
        "confirm_event": ["publish", "request_retraining"],
        "notify": ["publish"],
        "notify_failure": ["confirm_event", "publish"],
    }
    assert dag["tasks"]["pull"]["mode"] == "reschedule"
    assert (dag["owner"], dag["tags"]) == ("risk", ["binary", "credit", "whydrift"])
    assert "(/whydrift/models/caf%C3%A9)" in dag["docs"]


def test_a_broken_file_gets_a_dag_that_says_why(parsed):
    broken = {name: dag["docs"] for name, dag in parsed["dags"].items() if "broken" in dag["tags"]}
    assert broken.keys() == {"whydrift_typo", "whydrift_not_yaml", "whydrift_broken_twin.yaml"}
    assert "Europe/Paris" in broken["whydrift_typo"]
    assert "m1.yaml both have the name" in broken["whydrift_broken_twin.yaml"]
