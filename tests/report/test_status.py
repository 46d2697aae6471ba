"""Where models stand, as `status` and the overview both tell it, and the story of an incident."""

import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from tests.report.planted import BAD_DAYS, EVIDENCE, SUMMARY, plant
from tests.small_model import BROKEN_DAY, scored_log, write_monitor
from whydrift.base.days import yesterday
from whydrift.cli.app import app
from whydrift.report.pages import warehouse_report
from whydrift.retraining.requests import Request, set_state, write_request
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.acknowledgements import acknowledge
from whydrift.warehouse.failures import Failure, record_failure
from whydrift.warehouse.tables.verdicts import incidents, verdicts
from whydrift.warehouse.writing import replace_days

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

LAST = yesterday("UTC")
OPENED = LAST - timedelta(BAD_DAYS - 1)
SMALL = {"days": 6, "features": 2, "regions": 0, "detailed": 0, "last": LAST}
OUTCOME = "The log loss goes from 0.52 to 0.31."


def whydrift(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def request_retraining(warehouse, model):
    with warehouse.writing(model) as connection:
        write_request(connection, Request(model, OPENED, OPENED, OPENED, "concept", "", [], [], OPENED, LAST, []))


def test_status_and_the_overview_agree_on_who_needs_a_person(warehouse_url, visit, tmp_path):
    warehouse = open_warehouse(warehouse_url)
    plant(warehouse, "a_old", **SMALL | {"last": LAST - timedelta(700)})
    plant(warehouse, "b_fine", action="ok", **SMALL)
    for model in ("c_known", "d_false"):
        plant(warehouse, model, name=f"{model}_input", **SMALL)
        acknowledge(warehouse, model, by="ops", note="<b>ticket 7</b>", false_alarm=model == "d_false")
    plant(warehouse, "e_lagging", action="retrain", **SMALL | {"last": LAST - timedelta(2)})
    with warehouse.writing("e_lagging") as connection:  # its last days have no labels yet, and look calm
        calm = {"verdicts": [{"action": "watch", "cause": "none", "summary": "Performance was not judged."}]}
        replace_days(connection, "e_lagging", "verdict", {LAST - timedelta(1): calm, LAST: calm})
        record_failure(connection, Failure("f_typo", LAST, "monitor_file", "Unknown key `featurs`."))
    for model in ("g_first", "i_second"):
        plant(warehouse, model, **SMALL)
    plant(warehouse, "h_other", name="age", **SMALL)
    by_need = ["g_first", "i_second", "h_other", "f_typo", "e_lagging", "a_old", "c_known", "d_false", "b_fine"]

    listed = json.loads(whydrift("status", "--json"))
    assert [each["model"] for each in listed] == by_need
    assert [each["needs_person"] for each in listed] == [True] * 6 + [False] * 3
    assert [each["status"] for each in listed[3:5]] == ["monitor_file", "retrain"]
    assert [each["shared_fault"] for each in listed[:3]] == [{"column": "income", "day": str(OPENED)}] * 2 + [None]
    text = " ".join(whydrift("status").split())
    assert f"income broke in 2 models on {OPENED}: g_first, i_second." in text
    assert "Unknown key `featurs`." in text

    whydrift("report", "--out", tmp_path / "all.html")
    page = visit((tmp_path / "all.html").read_text())
    expect(page.get_by_role("heading", level=1)).to_have_text("6 of 9 models need you")
    expect(page.locator(".model h2")).to_have_text(by_need)
    expect(page.locator(".shared h2")).to_have_text(by_need[:2])
    lagging = page.locator(".model", has_text="e_lagging")
    expect(lagging.locator(".status")).to_contain_text("Retrain")
    expect(lagging).to_contain_text(f"The same inputs now lead to other outcomes. {SUMMARY}")
    expect(page.locator(".model", has_text="c_known")).to_contain_text("<b>ticket 7</b>")
    page.get_by_role("link", name="e_lagging").click()
    expect(page.locator(".suspects:visible")).to_contain_text(EVIDENCE)  # of its last labelled day
    page.get_by_role("link", name="All models").click()
    page.get_by_role("link", name="f_typo").click()
    expect(page.locator(".verdict:visible")).to_contain_text("Broken monitor file")


def test_status_of_an_earlier_day_knows_only_what_was_open_then(warehouse):
    plant(warehouse, **SMALL)
    acknowledge(warehouse, "churn", by="ops")
    before, during = (json.loads(whydrift("status", "--json", "--day", OPENED + timedelta(n)))[0] for n in (-1, 1))
    assert (before["status"], before["open_incidents"], before["stale"]) == ("ok", [], False)
    assert (during["status"], during["day"], during["needs_person"]) == ("fix_data", str(OPENED + timedelta(1)), True)
    assert "not run; the latest" in " ".join(whydrift("status", "--day", "2001-01-01").split())


def test_an_incident_tells_its_story_and_a_promotion_replaces_the_call_to_retrain(warehouse, visit):
    plant(warehouse, action="retrain", **SMALL)
    request_retraining(warehouse, "churn")
    with warehouse.writing("churn") as connection:
        first = {"retrain_gain": 0.35, "summary": "The first day's loss.", "since": OPENED - timedelta(2)}
        connection.execute(verdicts.update().where(verdicts.c.day == OPENED).values(first))
    acknowledge(warehouse, "churn", by="ops", note="Looking.")
    with warehouse.writing("churn") as connection:  # an older call to retrain, which the same model answers
        older = {"day": OPENED - timedelta(1), "last_day": OPENED, "state": "ongoing", "action": "retrain"}
        connection.execute(incidents.insert().values(model="churn", summary="Retrain on recent rows.", **older))
    set_state(warehouse, "churn", OPENED, "promoted", OUTCOME)

    page = visit(warehouse_report(warehouse, ["churn"]))
    expect(page.locator(".verdict .status")).to_have_text(["↻Retrained"] * 2)
    expect(page.locator(".verdict .summary")).to_have_text(OUTCOME)
    story = [
        "began",
        "Opened: retrain. The first day's loss.",
        f"remove 35% of the loss. A retrained model was promoted. {OUTCOME}",
        SUMMARY,
        "Acknowledged by ops",
    ]
    expect(page.locator(".story li")).to_contain_text(story)

    plant(warehouse, days=1, features=2, regions=0, action="ok", last=(after := LAST + timedelta(1)))
    with warehouse.writing("churn") as connection:
        ended = {"state": "resolved", "last_day": LAST, "resolved_day": after}
        connection.execute(incidents.insert().values(model="churn", day=OPENED, action="retrain", summary="", **ended))
    html = warehouse_report(warehouse, ["churn"])
    assert "Resolved." in html and "on this day, and was 0.700 on" in html


def test_a_second_problem_stands_beside_the_first_from_the_night_to_the_page(tmp_path, visit):
    log = scored_log(days=22)
    log.loc[log["at"].dt.date > BROKEN_DAY, "income"] = None
    log.loc[log["at"] == log["at"].max(), "hours"] = None
    whydrift("backfill", write_monitor(tmp_path, log=log), "--start", BROKEN_DAY, "--end", "2024-01-22")
    whydrift("ack", "churn", "--incident", BROKEN_DAY)
    whydrift("report", "--out", tmp_path / "churn.html")

    page = visit((tmp_path / "churn.html").read_text())
    expect(page.locator(".verdict .status")).to_have_text(["!Fix the data", "!Fix the data (acknowledged)"])
    expect(page.locator(".verdict .summary")).to_contain_text("hours is null")
    page.locator(".incidents > li > a", has_text="20 Jan").click()
    expect(page.locator(".verdict .status")).to_have_text(["!Fix the data"])
    expect(page.locator(".suspects [data-feature]")).to_have_text(["income"])
