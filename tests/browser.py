"""A real browser that notices what a page should never do."""

import shutil
from contextlib import contextmanager

import pytest

DESKTOP, PHONE = 1200, 390


@contextmanager
def running_chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    playwright.expect.set_options(timeout=15_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def watched_page(browser, inside, width=DESKTOP, **options):
    """Fails on any complaint in the console, any dialog, and any request to an address that is not under `inside`."""
    faults = []

    def refuse(route):
        faults.append(f"requested {route.request.url}")
        route.abort()

    with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
        context.route(lambda url: not url.startswith(inside), refuse)
        page = context.new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog {dialog.message}"), dialog.dismiss()))
        yield page
    # Chromium says this of the frame in which Airflow shows any plugin.
    faults = [fault for fault in faults if "both allow-scripts and allow-same-origin" not in fault]
    assert not faults, faults


def drawn(page):
    """Wait until every chart is on the page."""
    page.locator("[aria-busy], article.waiting:not([hidden])").first.wait_for(state="detached")
    return page
