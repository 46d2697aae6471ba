"""How large a report is, and how long it takes to write and to open: `python -m benchmarks.report`."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from tests.browser import drawn
from tests.report.planted import LAST_DAY, plant
from whydrift.report.pages import MOST_DETAILS, warehouse_report
from whydrift.warehouse import open_warehouse

SIZES = [(50, 90, 3), (50, 90, 40), (500, 365, 3)]  # features, days, regions
REPEATS = 5


def timed(action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def open_and_search(browser, file: Path) -> tuple[float, float, float]:
    with browser.new_context() as context:  # a new one, so that nothing is cached
        page = context.new_page()

        def find_feature() -> None:
            page.get_by_role("searchbox").fill("feature_49")
            page.locator("summary bdi").first.click()
            page.get_by_role("img", name="Histogram of feature_49").wait_for()
            drawn(page)

        first = timed(lambda: (page.goto(file.as_uri()), page.locator(".plot svg").first.wait_for()))
        return first, first + timed(lambda: drawn(page)), timed(find_feature)


def measure(browser, folder: Path, features: int, days: int, regions: int) -> str:
    warehouse, file = open_warehouse(f"sqlite:///{folder}/warehouse.db"), folder / "report.html"
    plant(warehouse, features=features, days=days, regions=regions, detailed=min(days, MOST_DETAILS // features))
    writing = timed(lambda: file.write_text(warehouse_report(warehouse, ["churn"], LAST_DAY), encoding="utf-8"))
    first, every, finding = map(median, zip(*(open_and_search(browser, file) for _ in range(REPEATS)), strict=True))
    return (
        f"{features} features, {days} days, {3 * regions + 2} segments: {file.stat().st_size / 1e6:.2f} MB, "
        f"written in {writing:.1f} s, first chart in {first:.2f} s, every chart in {every:.2f} s, "
        f"a feature opened in {finding:.2f} s"
    )


if __name__ == "__main__":
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for size in SIZES:
            with tempfile.TemporaryDirectory() as scratch:
                print(measure(chromium, Path(scratch), *size))
