"""What the DAG's tasks hand to each other is stored and read again, whatever the kind of model."""

import os

import pytest

import whydrift
from tests.tasks.kinds import KINDS, NIGHT, assert_same_tables, write_kind, write_team_package
from whydrift.airflow.names import STAGES_BY_TASK
from whydrift.airflow.steps import Steps
from whydrift.monitor import load_monitor
from whydrift.tasks.custom import installed_metric


@pytest.mark.parametrize("name", KINDS)
def test_the_steps_give_the_tables_of_the_command(tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(write_team_package(tmp_path))
    installed_metric.cache_clear()
    whydrift.run(file := write_kind(tmp_path, name), NIGHT, warehouse=(command := f"sqlite:///{tmp_path}/command.db"))

    def task():
        return Steps(load_monitor(file), NIGHT, "run", replacing=False)

    task().pull()
    for each in STAGES_BY_TASK:
        task().analyse(each)
    task().publish(nightly=True)
    assert_same_tables(os.environ["WHYDRIFT_WAREHOUSE"], command, name)
