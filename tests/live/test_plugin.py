"""The plugin in a live Airflow."""

from datetime import timedelta

import httpx
import pytest

from tests.browser import drawn, running_chromium, watched_page
from tests.report.planted import BAD_DAYS, SUMMARY, plant
from whydrift.base.days import yesterday
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.acknowledgements import read_acknowledgements

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

PATHS = ["", "models/spare_a", "dags/whydrift_spare_a"]


@pytest.fixture(scope="module", autouse=True)
def _results(live):
    for model, action in {"spare_a": "ok", "spare_b": "fix_data"}.items():
        plant(open_warehouse(live.warehouse), model, action=action, days=10, features=4, last=yesterday("UTC"))
        live.wait_for_dag(f"whydrift_{model}")


@pytest.fixture
def page(live):
    with running_chromium() as browser, watched_page(browser, f"{live.url}/") as page:
        page.context.add_cookies([{"name": "_token", "value": live.token("viewer"), "url": live.url}])
        yield page


def get(live, path, user=None):
    headers = {"Authorization": f"Bearer {live.token(user)}"} if user else {}
    return httpx.get(
        f"{live.url}/whydrift/{path}", headers=headers, timeout=120, trust_env=False, follow_redirects=True
    )


def test_a_request_with_no_login_is_refused(live):
    assert [get(live, path).status_code for path in PATHS] == [401] * len(PATHS)
    assert [get(live, path, "admin").status_code for path in ("docs", "redoc", "openapi.json")] == [404] * 3


def test_a_model_is_shown_only_to_those_who_may_read_its_dag(live):
    assert "Nothing that matters changed" in get(live, "models/spare_a", "only_spare_a").text
    assert get(live, "models/spare_b", "only_spare_a").status_code == 403
    for path in ("", "dags/whydrift_spare_b"):
        overview = get(live, path, "only_spare_a").text
        assert "spare_a" in overview and "spare_b" not in overview
    assert get(live, "models/spare_a", "stranger").status_code == 403
    assert "spare_" not in get(live, "", "stranger").text


def test_a_broken_file_shows_as_soon_as_airflow_has_parsed_it(live):
    file = live.folder / "monitors" / "spare_c.yaml"
    file.write_text("name: spare_c\nfeaturs: []\n")
    try:
        live.wait_for_dag("whydrift_spare_c")
        assert all(words in get(live, "", "viewer").text for words in ("Broken monitor file", "featurs"))
        assert "spare_c" not in get(live, "", "only_spare_a").text
    finally:
        file.unlink()


def test_a_day_can_be_asked_for(live):
    assert "This day has not been run" in get(live, "models/spare_b?day=2020-01-01", "viewer").text
    refused = get(live, "models/spare_b?day=29/10/2013", "viewer")
    assert (refused.status_code, "Write a day as YYYY-MM-DD" in refused.text) == (422, True)


def test_a_reader_goes_from_airflows_menu_to_a_feature_and_a_segment(live, page):
    page.goto(f"{live.url}/plugin/whydrift")
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="spare_b").click()
    expect(frame.locator(".verdict")).to_contain_text(SUMMARY)
    frame.locator("summary bdi", has_text="feature_2").click()
    expect(frame.get_by_role("img", name="Histogram of feature_2").locator("svg")).to_be_visible()
    frame.get_by_role("button", name="region = r1").click()
    expect(drawn(frame).locator("[data-section=segments]")).to_contain_text("AUC is 0.600")
    frame.get_by_label("Day", exact=True).fill(str(yesterday("UTC") - timedelta(BAD_DAYS)))
    frame.get_by_role("button", name="Show", exact=True).click()
    expect(frame.locator(".verdict .status")).to_contain_text("OK")
    expect(frame.locator(".strip .page")).to_have_count(BAD_DAYS)  # the later days stay in view
    frame.get_by_role("link", name="All models").click()
    expect(frame.get_by_role("link", name="spare_a")).to_be_visible()


def test_a_dags_tab_shows_its_report(live, page):
    page.set_viewport_size({"width": 2400, "height": 800})  # Airflow 3.4 folds the tabs that do not fit into a menu
    page.goto(f"{live.url}/dags/whydrift_spare_b")
    page.locator("a[href$='plugin/whydrift-report']").click()
    expect(page.frame_locator("iframe").locator(".verdict")).to_contain_text(SUMMARY)


def test_only_an_editor_on_airflows_own_page_can_acknowledge(live):
    def post(user, headers, **form):
        form["incident"] = str(yesterday("UTC") - timedelta(BAD_DAYS - 1))
        url, headers = (
            f"{live.url}/whydrift/models/spare_b/acknowledgements",
            headers | {"Cookie": f"_token={live.token(user)}"},
        )
        return httpx.post(url, data=form, headers=headers, timeout=120, trust_env=False)

    own = {"Origin": live.url}
    elsewhere = [{}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, own | {"Sec-Fetch-Site": "same-site"}]
    assert [post("admin", headers).status_code for headers in elsewhere] == [403] * len(elsewhere)
    assert [post(user, own).status_code for user in ("viewer", "only_spare_a")] == [403, 403]
    assert "false alarm" not in get(live, "models/spare_b", "viewer").text
    assert "is past" in post("admin", own, until="2001-01-01").text
    with open_warehouse(live.warehouse).reading() as connection:
        assert not read_acknowledgements(connection, "spare_b")


def test_a_link_leads_through_the_login_to_the_buttons(live):
    with running_chromium() as browser, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{live.url}/whydrift/models/spare_b?day={yesterday('UTC')}")
        page.locator("[name=username]").fill("admin")
        page.locator("[name=password]").fill(live.passwords["admin"])
        page.locator("[type=submit]").click()

        page.locator(".acknowledge summary").click()
        page.get_by_label("Note").fill("Upstream knows.")
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator(".verdict .status")).to_contain_text("Fix the data (acknowledged)")
        expect(page.locator(".story")).to_contain_text("Acknowledged by admin")
        expect(page.locator(".verdict")).to_contain_text("Upstream knows.")

        page.locator(".acknowledge summary").click()
        page.get_by_role("button", name="Close as a false alarm").click()
        expect(page.locator(".verdict .status")).to_contain_text("Closed as a false alarm")
