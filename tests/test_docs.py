import re
import runpy
import shlex
import shutil
import sqlite3
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.testing import CliRunner

from whydrift.cli.app import app

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    index = PAGES[0].read_text().partition("## Docs")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in index] == []


def test_the_guide_leads_to_an_incident_and_its_end(tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "examples" / "churn", tmp_path / "examples" / "churn")
    monkeypatch.chdir(tmp_path)
    lines = "".join(re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs" / "guide.md").read_text(), re.S)).splitlines()
    for program, *arguments in map(shlex.split, lines):
        if program == "python":
            runpy.run_path(*arguments)
        else:
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output

    with closing(sqlite3.connect(tmp_path / "warehouse.db")) as warehouse:
        actions = [action for (action,) in warehouse.execute("SELECT action FROM verdicts ORDER BY day")]
        incidents = warehouse.execute("SELECT day, resolved_day FROM incidents").fetchall()
    assert actions == ["ok"] * 5 + ["fix_data"] * 4 + ["watch"] * 2 + ["ok"] * 4
    assert incidents == [("2024-02-20", "2024-02-26")]


def test_the_modules_that_make_runs_are_programs():
    for name in re.findall(r"python -m (\S+)", (CHECKOUT / "Makefile").read_text()):
        file = Path(find_spec(name).origin)
        assert file.with_name("__main__.py").exists() if file.stem == "__init__" else "__main__" in file.read_text()
