import pytest
from typer.testing import CliRunner

from whydrift.cli.app import app
from whydrift.cli.terminal import out


@pytest.fixture
def whydrift(monkeypatch, tmp_path):
    """Runs a command in an empty folder, and checks its exit status."""
    monkeypatch.setattr(out, "width", 200)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
