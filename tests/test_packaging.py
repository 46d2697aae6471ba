import os
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import whydrift
from tests.small_model import write_monitor

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("file", "declared"),
    [
        ("requirements.txt", ["airflow", "postgres", "demo"]),
        ("requirements-dev.txt", ["dev"]),
    ],
)
def test_the_pins_agree_with_pyproject(file, declared):
    lines = [line for line in (ROOT / file).read_text().splitlines() if not line.startswith("#")]
    pins = {}
    for pin in map(Requirement, lines):  # an index option or a bare URL would not parse
        (exact,) = pin.specifier
        assert (exact.operator, pin.url) == ("==", None)
        pins[pin.name] = exact.version
    extras = [each for extra in declared for each in PROJECT["optional-dependencies"][extra]]
    for wanted in map(Requirement, PROJECT["dependencies"] + extras):
        name = canonicalize_name(wanted.name)
        assert name in pins and pins[name] in wanted.specifier, f"{wanted}: run `make requirements`"


def test_every_public_name_loads():
    assert all(getattr(whydrift, name).__name__ == name for name in whydrift.__all__)


@pytest.fixture(scope="module")
def uv():
    return pytest.importorskip("uv").find_uv_bin()


@pytest.fixture(scope="module")
def python(uv, tmp_path_factory):
    """Of an environment outside the checkout."""
    folder = tmp_path_factory.mktemp("environment")
    call(uv, "venv", "--python", sys.executable, "venv", cwd=folder)
    return folder / "venv" / "bin" / "python"


@pytest.fixture
def wheel(uv, tmp_path):
    call(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    (file,) = tmp_path.glob("*.whl")
    package = ROOT / "include"
    files = (path for path in (package / "whydrift").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    held = {name for name in ZipFile(file).namelist() if ".dist-info/" not in name}
    assert held == {path.relative_to(package).as_posix() for path in files}
    return file


@pytest.fixture
def git_url():
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_an_install_runs_a_night_without_airflow(origin, request, uv, python, tmp_path):
    install = [uv, "pip", "install", "--python", python, "--constraint", ROOT / "requirements.txt"]
    call(*install, "--reinstall-package", "whydrift", request.getfixturevalue(origin), cwd=tmp_path)
    assert "airflow" not in call(uv, "pip", "list", "--python", python, cwd=tmp_path)

    call(python.with_name("whydrift"), "run", write_monitor(tmp_path), "--day", "2024-01-15", cwd=tmp_path)
    verdicts = sqlite3.connect(tmp_path / "warehouse.db").execute("SELECT day, action FROM verdicts")
    assert verdicts.fetchall() == [("2024-01-15", "ok")]
