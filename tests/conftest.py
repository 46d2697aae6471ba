import os

import pytest

from tests.services import running_postgres


@pytest.fixture(autouse=True)
def _scratch_warehouse(tmp_path, monkeypatch):
    """No test can touch the developer's own warehouse."""
    monkeypatch.setenv("WHYDRIFT_WAREHOUSE", f"sqlite:///{tmp_path}/warehouse.db")


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def warehouse_url(request, _scratch_warehouse, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("WHYDRIFT_WAREHOUSE", request.getfixturevalue("postgres_url"))
    return os.environ["WHYDRIFT_WAREHOUSE"]


def _refuse_skip(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("WHYDRIFT_NO_SKIPS") == "1":
        report.outcome = "failed"
        report.longrepr = f"WHYDRIFT_NO_SKIPS=1 allows no skip. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))
