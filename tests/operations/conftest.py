import pytest

from tests.cli.conftest import whydrift  # noqa: F401 - a fixture
from tests.operations.services import pager_duty
from tests.operations.support import receiving


@pytest.fixture
def receiver(monkeypatch):
    with receiving() as server:
        monkeypatch.setenv("HOOK", server.url)
        yield server


@pytest.fixture
def pager(monkeypatch):
    with pager_duty(monkeypatch) as server:
        yield server
