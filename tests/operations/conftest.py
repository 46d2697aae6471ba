import pytest

from tests.operations.support import receiving


@pytest.fixture
def receiver(monkeypatch):
    with receiving() as server:
        monkeypatch.setenv("HOOK", server.url)
        yield server
