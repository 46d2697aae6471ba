from datetime import date

import pytest

import whydrift
from tests.small_model import contents, scored_log, write_monitor
from whydrift.pipeline import runs

FIRST, LAST = date(2024, 1, 17), date(2024, 2, 5)  # from a Wednesday, and into a second run of days


@pytest.fixture(scope="module")
def monitor(tmp_path_factory):
    return write_monitor(tmp_path_factory.mktemp("monitor"), log=scored_log(36))


def test_forked_workers_give_what_one_thread_gives(monitor, tmp_path, warehouse_url, monkeypatch):
    monkeypatch.setenv("WHYDRIFT_THREADS", "1")
    whydrift.backfill(monitor, FIRST, LAST, warehouse=(alone := f"sqlite:///{tmp_path}/alone.db"))
    monkeypatch.setenv("WHYDRIFT_THREADS", "3")
    done = []
    whydrift.backfill(monitor, FIRST, LAST, fork=True, on_day=done.append)
    assert contents() == contents(alone)
    assert len(done) == len(set(done)) == 20


def test_the_days_before_a_failure_are_kept(monitor, monkeypatch):
    def pull(reference, days, real=runs.pull):
        if LAST in days:
            raise whydrift.WhydriftError("The source is gone.")
        return real(reference, days)

    monkeypatch.setattr(runs, "pull", pull)
    with pytest.raises(whydrift.WhydriftError, match="is gone"):
        whydrift.backfill(monitor, FIRST, LAST, fork=True)
    assert [row["day"] for row in contents()["verdicts"]] == [date(2024, 1, day) for day in range(17, 29)]
