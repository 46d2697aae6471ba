"""The pages in a real browser, drawn from planted rows. `visit` fails on a console error or a request."""

import pytest

from tests.browser import PHONE, drawn
from tests.report.planted import EVIDENCE, LAST_DAY, SUMMARY, plant
from whydrift.base.days import ONE_DAY
from whydrift.report.pages import warehouse_report

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect


def section(page, name):
    return page.locator(f"[data-section={name}]:visible")


def point_at(page, target, across):
    """The tooltip, with the pointer this far across the target."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.move(box["x"] + across * box["width"], box["y"] + box["height"] / 2, steps=2)
    return page.get_by_role("tooltip")


@pytest.fixture
def report(warehouse):
    plant(warehouse)
    return warehouse_report(warehouse, ["churn"], LAST_DAY)


@pytest.mark.parametrize("width", [1200, PHONE])
def test_the_first_screen_says_what_why_and_since_when(report, visit, width):
    page = visit(report, width)
    verdict = page.locator(".verdict")
    for text in ("Fix the data", "The data is broken", "Since Thu 27 Jun 2024 (4 days)", SUMMARY, EVIDENCE):
        expect(verdict.get_by_text(text).last).to_be_in_viewport()
    expect(verdict).to_contain_text("410 rows (41%). AUC: 0.550, usually 0.790.")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_performance_shows_its_range_estimate_gaps_and_marks(report, visit):
    page = visit(report)
    chart = section(page, "performance").locator("figure").first
    for text in ("Usual range", "Estimate without labels", "Not computed", "Incident", "model v2", "new reference"):
        expect(chart).to_contain_text(text)
    tip = point_at(page, chart.locator("svg"), 0.985)
    expect(tip).to_contain_text("Sun 30 Jun 2024 AUC: 0.700")
    expect(tip).to_contain_text("Usual range: 0.780 to 0.820 Incident: Fix the data")
    expect(section(page, "performance")).to_contain_text("+0.0200 from which cases arrived (mix), and +0.100")

    page.get_by_role("button", name="Recall").click()
    expect(page.get_by_role("img", name="Recall by day").locator("svg")).to_be_visible()
    expect(section(page, "segments").get_by_role("columnheader", name="Recall")).to_be_visible()


def test_a_reader_drills_down_to_a_pair_of_segments_and_back(report, visit):
    page = visit(report)
    segments = section(page, "segments")
    names = segments.locator("tbody button")
    assert set(names.all_inner_texts()[:2]) == {"plan = free", "region = r1"}

    segments.get_by_role("button", name="region = r1").click()
    expect(segments).to_contain_text("AUC is 0.600")
    expect(point_at(drawn(page), segments.locator(".plot svg"), 0.985)).to_contain_text("segment: 0.600")
    expect(page.get_by_role("tooltip")).to_contain_text("All rows: 0.700")
    expect(names).to_have_text(["plan = free", "plan = income"])
    names.first.click()
    expect(segments).to_contain_text("AUC is 0.500")
    expect(point_at(drawn(page), segments.locator(".plot svg"), 0.985)).to_contain_text("segment: 0.500")

    segments.get_by_role("button", name="All rows").click()
    expect(names).to_have_count(5)


def test_features_are_sorted_by_impact_and_can_be_searched_and_opened(report, visit):
    page = visit(report)
    features = section(page, "features")
    names = features.locator("summary bdi")
    assert names.all_inner_texts()[:3] == ["income", "feature_1", "feature_2"]
    expect(features.get_by_role("button", name="5 not shown, of which 1 drifted")).to_be_visible()
    never_ran = (40 - 7 - 0.5) / 40
    expect(point_at(page, features.locator(".heat").first, never_ran)).to_contain_text("23 Jun 2024 PSI: not computed")

    features.get_by_role("combobox").select_option("psi")
    expect(names.first).to_have_text("feature_19")
    features.get_by_role("searchbox").fill("URE_17")
    expect(names).to_have_text(["feature_17"])
    names.click()
    expect(features.get_by_role("img", name="Histogram of feature_17")).to_contain_text("income bin 10")
    expect(features.get_by_role("img", name="PSI of feature_17 by bin")).to_contain_text("0.800")
    expect(features.get_by_role("img", name="PSI by day")).to_contain_text("0.100.25")
    expect(features.get_by_role("row", name="Null")).to_have_text("Null0.2%41%")

    page.locator(".suspects").get_by_role("button", name="income").click()
    expect(features.get_by_role("img", name="Histogram of income")).to_be_in_viewport()


@pytest.mark.parametrize(
    "name", ['</script><b>x</b><!-- \'); -- {{ 1 }} "=1+1" \\ a.b[0] $$é$$', "__proto__", "constructor"]
)
def test_names_stay_text(warehouse, visit, name):
    plant(warehouse, name=name, features=3, regions=1, days=16)
    page = visit(warehouse_report(warehouse, ["churn"], LAST_DAY))
    expect(page.locator(".suspects [data-feature]")).to_have_text(name)
    expect(page.locator("summary bdi").first).to_have_text(name)
    expect(point_at(page, page.locator(".heat").first, 0.5)).to_contain_text(name)
    bars = page.locator(".detail .mark-rect path").first
    expect(point_at(page, bars, 0.5)).to_contain_text(f"{name} bin 0")
    section(page, "segments").get_by_role("button", name=f"plan = {name}").click()
    assert drawn(page).get_by_text("x", exact=True).count() == 0


def test_the_policy_lets_no_other_script_run(report, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(report.replace("<main>", "<main><script>document.title = 'changed'</script>"))
        assert drawn(page).title() == "churn: Fix the data · whydrift"


def test_the_overview_puts_the_worst_first_and_leads_to_each_report(warehouse, visit):
    small = {"days": 6, "features": 3, "regions": 1}
    for model, action in {"a": "ok", "b": "watch", "d": "retrain", "e": "fix_data"}.items():
        plant(warehouse, model, action=action, **small)
    page = visit(warehouse_report(warehouse, list("abcde"), LAST_DAY))
    expect(page.get_by_role("heading", level=1)).to_have_text("2 of 5 models need you")
    expect(page.locator(".model h2")).to_have_text(list("edcba"))

    page.get_by_role("link", name="d", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("d")
    expect(page.get_by_role("img", name="AUC by day").locator("svg")).to_be_visible()
    page.reload()
    expect(page.get_by_role("img", name="AUC by day").locator("svg")).to_be_visible()
    page.get_by_role("link", name="All models").click()
    expect(page.locator(".model").first).to_be_visible()


def test_what_never_ran_does_not_look_healthy(warehouse, visit):
    expect(visit(warehouse_report(warehouse, [])).get_by_role("heading")).to_have_text("No models to show")
    expect(visit(warehouse_report(warehouse, ["churn"])).locator(".verdict")).to_contain_text("No results")

    plant(warehouse, action="ok", days=5, features=2)
    page = visit(warehouse_report(warehouse, ["churn"], LAST_DAY + ONE_DAY))
    expect(page.locator(".verdict")).to_contain_text("The latest results are for Sun 30 Jun 2024")
    expect(page.locator("summary .psi")).to_have_text(["not computed"] * 2)
    expect(page.locator(".metric strong").first).to_have_text("not computed")
    expect(visit(warehouse_report(warehouse, ["churn"])).locator(".status")).to_contain_text("Out of date (was OK)")


def test_a_year_of_many_features_stays_usable(warehouse, visit):
    plant(warehouse, features=500, days=365, regions=0)
    page = visit(warehouse_report(warehouse, ["churn"], LAST_DAY))
    page.get_by_label("Days to show").select_option("365")
    expect(page.locator(".ends")).to_have_text("2 Jul30 Jun")
    page.get_by_role("searchbox").fill("feature_498")
    page.locator("summary bdi").click()
    expect(page.get_by_role("img", name="Histogram of feature_498").locator("svg")).to_be_visible()
