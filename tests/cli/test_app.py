import re
import subprocess
import sys
from pathlib import Path

from tests.small_model import write_monitor
from whydrift.cli.app import app

HEAVY = {"numpy", "pandas", "pyarrow", "scipy", "sklearn", "lightgbm", "sqlalchemy", "pydantic", "airflow"}


def test_help_imports_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "whydrift", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & HEAVY
    assert "backfill" in result.stdout


def test_a_night_does_without_scikit_learn_and_pandas_and_leaves_them_usable(tmp_path):
    code = """
import sys
from whydrift.cli.app import app
app(["run", sys.argv[1], "--day", "2024-01-15"], standalone_mode=False)
print("lightgbm" in sys.modules, "sklearn" in sys.modules, "pandas" in sys.modules)
import pyarrow, sklearn.cluster
assert pyarrow.array(pyarrow.array([1.0, None]).to_pandas()).null_count == 1
"""
    result = subprocess.run([sys.executable, "-c", code, write_monitor(tmp_path)], capture_output=True, check=True)
    assert result.stdout.endswith(b"True False False\n")


def test_every_command_and_option_is_in_the_manual(whydrift):
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    for command in app.registered_commands:
        name = command.callback.__name__
        section = re.search(rf"^### {name}\n(.*?)^##", manual, re.M | re.S)[1]
        options = set(re.findall(r"^  (--[\w-]+)", whydrift(name, "--help").stdout, re.M)) - {"--help"}
        assert options <= set(re.findall(r"--[\w-]+", section)), name


def test_version(whydrift):
    assert re.fullmatch(r"whydrift \d+\.\d+\.\d+\n", whydrift("--version").stdout)
