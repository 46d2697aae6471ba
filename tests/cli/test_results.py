import json
from datetime import timedelta

import pytest

from tests.small_model import BROKEN_DAY, scored_log, write_monitor
from whydrift import run
from whydrift.base.days import yesterday

HOSTILE = "[bold]in\x1b[2Jcome[/x] :smile:"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitors")
    url = f"sqlite:///{folder}/results.db"
    log = scored_log(days=16)
    log["at"] += yesterday("UTC") - log["at"].max().date()
    first = log["at"].min().date()
    fresh = write_monitor(folder, "a_fresh", log, reference={"start": first, "end": first + timedelta(13)})
    run(fresh, yesterday("UTC"), warehouse=url)
    stale = write_monitor(folder, "b_stale")
    for day in ("2024-01-15", "2024-01-18"):
        run(stale, day, warehouse=url)
    log = scored_log().rename(columns={"income": HOSTILE})
    run(write_monitor(folder, "c_broken", log, features=["hours", HOSTILE, "plan"]), BROKEN_DAY, warehouse=url)
    write_monitor(folder, "d_never_run")
    return folder


@pytest.fixture
def filled(folder, monkeypatch):
    monkeypatch.setenv("WHYDRIFT_WAREHOUSE", f"sqlite:///{folder}/results.db")


def test_status_is_worst_first_with_gaps_and_staleness(whydrift, filled):
    broken, stale, fresh = json.loads(whydrift("status", "--json").stdout)
    assert (broken["model"], broken["action"], broken["suspects"][0]["feature"]) == ("c_broken", "fix_data", HOSTILE)
    assert [row["feature"] for row in broken["feature_drift"][:2]] == ["score", HOSTILE]
    assert [incident["day"] for incident in broken["open_incidents"]] == [str(BROKEN_DAY)]
    assert (stale["action"], stale["stale"]) == ("ok", True)
    assert stale["gaps"] == [{"start": "2024-01-16", "end": "2024-01-17"}]
    assert (fresh["model"], fresh["stale"], fresh["gaps"]) == ("a_fresh", False, [])


def test_status_shows_the_evidence_and_users_text_as_text(whydrift, filled, folder):
    shown = whydrift("status", folder).stdout
    for words in ("not run: 2024-01-16 to 2024-01-17", "days behind", "no results yet", "Suspects", "Mix and rate"):
        assert words in shown
    assert "null 0% to 100%" in shown
    assert r"[bold]in\x1b[2Jcome[/x] :smile:" in shown
    assert "\x1b" not in shown


def test_status_takes_a_name_even_beside_a_folder_of_that_name(whydrift, filled, tmp_path):
    (tmp_path / "b_stale").mkdir()
    shown = whydrift("status", "b_stale").stdout
    assert "Performance" in shown
    assert "c_broken" not in shown
    assert whydrift("status", "absent.yaml", status=1).stdout == ""


def test_report_writes_one_page(whydrift, filled, folder, tmp_path):
    whydrift("report", folder / "b_stale.yaml", "--day", "2024-01-15", "--out", "pages/report.html")
    page = (tmp_path / "pages" / "report.html").read_text()
    assert "b_stale" in page
    assert "2024-01-15" in page
    assert "c_broken" not in page


def test_a_report_of_a_misspelt_model_is_refused(whydrift, filled, tmp_path):
    assert "no results for b_stael" in whydrift("report", "b_stael", "--out", "report.html", status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", [["status"], ["report", "--out", "report.html"]])
def test_reading_commands_create_no_warehouse(whydrift, tmp_path, command):
    assert "There is no warehouse" in whydrift(*command, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_broken_file_leads_the_list_before_any_night_has_met_it(whydrift, filled, folder, tmp_path):
    (tmp_path / "a.yaml").write_text((folder / "a_fresh.yaml").read_text().replace("features:", "featurs:"))
    first, _ = json.loads(whydrift("status", "a.yaml", "b_stale", "--json", status=1).stdout)
    assert (first["model"], first["action"], first["status"]) == ("a_fresh", "ok", "monitor_file")
    whydrift("report", "a.yaml", "b_stale", "--out", "all.html", status=1)
    assert all(words in (tmp_path / "all.html").read_text() for words in ("1 of 2 models needs you", "featurs"))
