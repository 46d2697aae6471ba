import pytest

from tests.sources.logs import STORAGES, store


@pytest.fixture(params=STORAGES)
def stored(request, tmp_path):
    """Stores a data frame, once in each format, and returns the source's keys."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    return lambda frame, name="log": store(frame, request.param, tmp_path, url, name)
