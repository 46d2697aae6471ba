import re
from importlib.util import find_spec
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_modules_that_make_runs_are_programs():
    for name in re.findall(r"python -m (\S+)", (CHECKOUT / "Makefile").read_text()):
        file = Path(find_spec(name).origin)
        assert file.with_name("__main__.py").exists() if file.stem == "__init__" else "__main__" in file.read_text()
