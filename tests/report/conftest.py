from contextlib import ExitStack
from itertools import count

import pytest

from tests.browser import DESKTOP, drawn, running_chromium, watched_page
from whydrift.warehouse import open_warehouse


@pytest.fixture(scope="module")
def browser():
    with running_chromium() as chromium:
        yield chromium


@pytest.fixture
def warehouse():
    return open_warehouse()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML text as a file, and watches it until the test ends."""
    numbers = count()
    with ExitStack() as stack:

        def open_page(html, width=DESKTOP, fragment="", **options):
            file = tmp_path / f"page-{next(numbers)}.html"
            file.write_text(html, encoding="utf-8")
            page = stack.enter_context(watched_page(browser, file.as_uri(), width, **options))
            page.goto(file.as_uri() + fragment)
            return drawn(page)

        yield open_page
