"""A run that fails reaches a person and the warehouse."""

import subprocess
import sys

import pytest
import sqlalchemy as sa

import whydrift as api
from tests.operations.support import day, headlines, scored_log, write_monitor
from whydrift.errors import WhydriftError
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.failures import open_failures

LOG = scored_log(15, rows=40)


def failing():
    with open_warehouse().reading() as connection:
        return {model: failure.kind for model, failure in open_failures(connection).items()}


def test_a_failed_run_is_told_once_and_closed_by_the_next_good_one(whydrift, tmp_path, warehouse_url, receiver, pager):
    file = write_monitor(tmp_path, notify=["${HOOK}", pager.url])
    for _ in range(2):
        whydrift("run", file, "--day", day(14), status=1)
    assert (failing(), len(pager.alarms)) == ({"churn": "run"}, 1)
    LOG.to_parquet(tmp_path / "churn.parquet")
    for _ in range(2):
        whydrift("run", file, "--day", day(14))
    assert failing() == pager.alarms == {}
    (tmp_path / "churn.parquet").unlink()
    whydrift("run", file, "--day", day(14), status=1)
    assert pager.pages == 2
    assert [line[:43] for line in headlines(receiver)] == [
        "The run for 2024-01-15 failed. No data file",
        "Monitoring works again, after the run for 2",
        "The run for 2024-01-15 failed. No data file",
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "cause", "name"),
    [
        ("task: binary", "task: [binary", "not valid YAML", "churn"),
        ("name: churn", "name: churn\n\tx: 1", "not valid YAML", "churn"),
        ("name:", "nmae:", "name", "renamed"),
    ],
)
def test_a_broken_file_is_told_and_recorded_until_it_is_mended(whydrift, tmp_path, pager, right, wrong, cause, name):
    file = write_monitor(tmp_path, LOG, notify=[pager.url]).rename(tmp_path / "renamed.yaml")
    file.write_text((sound := file.read_text()).replace(right, wrong))
    whydrift("check", file, status=1)
    assert pager.received == []
    whydrift("run", tmp_path, "--day", day(14), status=1)
    (alarm,) = pager.alarms.values()
    assert f"{name} is not being monitored" in alarm
    assert cause in alarm
    assert failing() == {name: "monitor_file"}
    file.write_text(sound)
    whydrift("run", tmp_path, "--day", day(14))
    assert failing() == pager.alarms == {}


def test_a_copy_that_keeps_its_name_fails_alone_until_it_is_removed(whydrift, tmp_path):
    (tmp_path / "a copy.yaml").write_text(write_monitor(tmp_path, LOG).read_text())
    assert "churn" in whydrift("run", tmp_path, "--day", day(14), status=1).stdout
    assert failing() == {"broken_a_copy.yaml": "monitor_file"}
    (tmp_path / "a copy.yaml").unlink()
    whydrift("run", tmp_path, "--day", day(14))
    assert failing() == {}


def test_a_mistyped_path_is_no_models_failure(whydrift, tmp_path):
    whydrift("run", "chrun.yaml", status=1)
    assert not (tmp_path / "warehouse.db").exists()


def test_the_function_tells_of_a_broken_file_even_when_the_warehouse_is_down(tmp_path, receiver):
    with pytest.raises(WhydriftError, match="Europe/Paris"):
        api.run(write_monitor(tmp_path, notify="${HOOK}", timezone="Paris"), day(14), warehouse=f"sqlite:///{tmp_path}")
    assert "Europe/Paris" in headlines(receiver)[0]


def test_a_failed_run_is_told_when_the_warehouse_is_down(tmp_path, receiver):
    with pytest.raises(WhydriftError):
        api.run(write_monitor(tmp_path, notify="${HOOK}"), day(14), warehouse=f"sqlite:///{tmp_path}")
    assert "warehouse" in headlines(receiver)[0]


def test_a_source_that_hangs_is_told_and_the_next_monitor_runs(tmp_path, receiver, postgres_url):
    source = {"url": postgres_url, "table": "scores"}
    hanging = write_monitor(tmp_path, name="a", source=source, notify="${HOOK}", schedule={"timeout_minutes": 0.02})
    files = [hanging, write_monitor(tmp_path, LOG)]
    with sa.create_engine(postgres_url, poolclass=sa.NullPool).connect() as connection:
        LOG.to_sql("scores", connection)
        connection.commit()
        connection.exec_driver_sql("LOCK TABLE scores")
        command = [sys.executable, "-m", "whydrift", "run", *files, "--day", str(day(14))]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 1
    assert "churn" in ran.stdout
    assert "stopped after 0.02 minutes" in headlines(receiver)[0]
