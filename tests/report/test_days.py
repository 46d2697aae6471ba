"""From the latest day of a report to any other, with a mouse, a finger or the keyboard, on any screen."""

from datetime import timedelta

import pytest

from tests.browser import PHONE, drawn
from tests.report.planted import LAST_DAY, plant
from whydrift.report.pages import warehouse_report
from whydrift.warehouse import open_warehouse

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

LONG_NAME = "customer_" * 7 + "lifetime"
DAYS = 12


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    warehouse = open_warehouse(f"sqlite:///{tmp_path_factory.mktemp('days')}/warehouse.db")
    plant(warehouse, days=DAYS, features=17, regions=1, name=LONG_NAME)
    return warehouse_report(warehouse, ["churn"], LAST_DAY)


def shows(page, day, status):
    expect(page.locator("header .about b")).to_contain_text(f"{day} Jun 2024")
    expect(page.locator(".verdict .status")).to_contain_text(status)


def test_an_incident_a_day_of_the_strip_and_a_cell_lead_to_their_day_and_back(report, visit):
    page = visit(report, fragment="#model=churn&day=2024-06-26")
    shows(page, 26, "OK")
    expect(page.locator(".suspects")).to_have_count(0)
    expect(page.locator(".metric strong").first).not_to_contain_text("0.700")

    page.locator(".incidents > li > a").click()
    shows(page, 27, "Fix the data")
    expect(page.locator(".verdict")).to_be_in_viewport()
    expect(page.locator(".verdict")).to_contain_text("New on this day")
    expect(page.get_by_role("row", name="Null", exact=False).first).to_have_text("Null0.2%41%")

    heat = page.locator(".feature", has_text=LONG_NAME).locator(".heat")
    heat.click(position={"x": heat.bounding_box()["width"] * 6.5 / DAYS, "y": 10})
    shows(page, 25, "OK")
    expect(page.get_by_role("img", name=f"Histogram of {LONG_NAME}")).to_be_in_viewport()
    expect(page.get_by_role("row", name="Null").first).to_have_text("Null0.2%0.3%")

    page.get_by_role("link", name="Sun 23 Jun 2024: No results").click()
    shows(page, 23, "No results")
    assert page.url.endswith("#model=churn&day=2024-06-23")
    page.go_back()
    shows(page, 25, "OK")

    page.get_by_label("Day", exact=True).fill("2024-06-29")
    page.get_by_role("button", name="Show", exact=True).click()
    shows(page, 29, "Fix the data")
    page.evaluate("location.hash = 'day=29/10/2013'")
    expect(page.get_by_role("status")).to_contain_text("holds nothing for “29/10/2013”")


def test_the_keyboard_reads_values_and_keeps_its_place(report, visit):
    page = visit(report)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator("summary", has_text="feature_15")).to_be_focused()

    chart = page.get_by_role("img", name="AUC by day")
    for key in ("End", "ArrowLeft"):
        chart.press(key)
    expect(page.get_by_role("tooltip")).to_contain_text("Sat 29 Jun 2024 AUC: 0.700")
    chart.press("Enter")
    shows(page, 29, "Fix the data")
    page.get_by_role("link", name="Earlier").press("Enter")
    shows(page, 28, "Fix the data")
    expect(page.get_by_role("link", name="Earlier")).to_be_focused()


def test_a_phone_in_the_dark_shows_values_on_a_tap_and_prints_light(report, visit):
    page = visit(report, PHONE, has_touch=True, color_scheme="dark")
    page.get_by_role("img", name="AUC by day").tap()
    expect(page.get_by_role("tooltip")).to_contain_text("Usual range: 0.780 to 0.820")
    shows(page, 30, "Fix the data")

    def brightness(selector, part):
        colour = page.locator(selector).first.evaluate("(node, part) => getComputedStyle(node)[part]", part)
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 765

    def overflowing():
        wider = "(tables) => tables.filter((each) => each.offsetWidth > each.parentElement.clientWidth + 1).length"
        return page.locator("table").evaluate_all(wider)

    assert brightness(".verdict", "backgroundColor") < 0.2 < 0.6 < brightness(".plot text", "fill")
    assert not overflowing()
    page.set_viewport_size({"width": 700, "height": 800})
    page.emulate_media(media="print")
    assert brightness(".plot text", "fill") < 0.5 < 0.9 < brightness(".verdict", "backgroundColor")
    assert not overflowing()


def test_a_segment_is_copied_as_sql(report, visit):
    page = visit(report)
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("searchbox").press("ControlOrMeta+v")
    expect(page.get_by_role("searchbox")).to_have_value(f"WHERE {LONG_NAME} IS NULL")


def test_a_run_years_later_leaves_the_history_in_view(warehouse, visit):
    plant(warehouse, days=6, features=2, regions=0)
    plant(warehouse, days=1, features=2, regions=0, action="ok", last=LAST_DAY + timedelta(900))
    page = visit(warehouse_report(warehouse, ["churn"], LAST_DAY + timedelta(900)))
    expect(page.get_by_role("img", name="AUC by day")).to_contain_text("892 days left out")
    page.get_by_role("link", name="Earlier").click()
    shows(drawn(page), 30, "Fix the data")
