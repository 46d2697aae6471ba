"""A pytest plugin: each file's tests go to one worker, so that its costly fixtures are made once."""

import pytest


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups, and after each conftest has set its own
def pytest_collection_modifyitems(items):
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
