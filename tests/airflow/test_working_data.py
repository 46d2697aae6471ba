from datetime import timedelta

import pytest

from whydrift.airflow import working_data
from whydrift.airflow.working_data import WorkingData
from whydrift.base.findings import Results
from whydrift.errors import WhydriftError
from whydrift.warehouse import open_warehouse


def test_a_run_clears_its_own_data_and_what_failed_runs_left_days_ago(warehouse_url, monkeypatch):
    old, recent, own = (WorkingData(open_warehouse(), "churn", run) for run in ("old", "recent", "own"))
    old.put("part", Results())
    later = working_data.now() + timedelta(days=4)
    monkeypatch.setattr(working_data, "now", lambda: later)
    for run in (recent, recent, own):
        run.put("part", Results(notes=[run.run]))
    own.clear()
    assert recent.get("part", Results).notes == ["recent"]
    for run in (old, own):
        with pytest.raises(WhydriftError, match="Clear the run from `pull`"):
            run.get("part", Results)
