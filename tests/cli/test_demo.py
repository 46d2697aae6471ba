import sqlite3
import sys

import pytest

from whydrift.demo.serving import offer_again
from whydrift.demo.story import warehouse_url


def test_the_tour_finds_both_planted_faults_through_the_dag(whydrift, tmp_path):
    pytest.importorskip("airflow.sdk", reason="Airflow is not installed")
    shown = whydrift("demo").stdout
    assert "Two faults are planted" in shown
    assert "through the Airflow DAG" in shown
    assert shown.endswith(f"{tmp_path}/.demo/report.html\n")
    assert "JFK" in (tmp_path / ".demo" / "report.html").read_text()
    assert not (tmp_path / "warehouse.db").exists()

    query = sqlite3.connect(tmp_path / ".demo" / "whydrift.db").execute
    pages = query(
        "SELECT day, action, feature FROM verdicts LEFT JOIN (SELECT * FROM suspects WHERE rank = 1) USING (day) "
        "WHERE action NOT IN ('ok', 'watch') AND day < '2013-11-11'"
    )
    assert pages.fetchall() == [("2013-10-29", "fix_data", "dep_delay"), ("2013-10-30", "fix_data", "dep_delay")]
    assert query("SELECT action, cause FROM verdicts WHERE day = '2013-11-21'").fetchall() == [("retrain", "concept")]
    (conditions,) = query("SELECT conditions FROM suspect_segments WHERE day = '2013-11-21' AND rank = 1").fetchone()
    assert '"JFK"' in conditions
    assert '"hour"' in conditions
    assert query("SELECT day FROM retrain_requests").fetchall() == [("2013-11-21",)]

    unannounced = "SELECT state FROM retrain_requests WHERE announced_at IS NULL"
    assert query(unannounced).fetchall() == []
    offer_again(warehouse_url(tmp_path / ".demo"))  # as `make airflow` does
    assert query(unannounced).fetchall() == [("requested",)]


def test_it_runs_twice_and_without_airflow(whydrift, monkeypatch):
    from whydrift.base.days import DayRange
    from whydrift.demo import story

    monkeypatch.setitem(sys.modules, "airflow", None)
    monkeypatch.setattr(story, "LIVE", DayRange.ending(story.LIVE.end, 2))
    monkeypatch.setattr(story, "TRAINING", DayRange.ending(story.TRAINING.end, 14))
    first = whydrift("demo").stdout
    assert "Airflow is not installed" in first
    assert "flights  2013-11-21" in first
    assert whydrift("demo").stdout == first


def test_it_deletes_nothing_of_the_users(whydrift, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "did not make" in whydrift("demo", "--folder", tmp_path, status=1).stderr
    assert list(tmp_path.iterdir()) == [notes]
