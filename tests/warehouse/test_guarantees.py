"""Whatever happens to a run, the warehouse holds whole days, and ends as an undisturbed one does."""

import signal
from datetime import date

import pytest
from sqlalchemy import Engine, event

import whydrift
from tests.small_model import ROWS_A_DAY, contents, scored_log, write_monitor
from tests.warehouse.processes import at_once
from whydrift.warehouse import open_warehouse

DAYS = FIRST, _, LAST = [date(2024, 1, day) for day in (15, 16, 17)]


@pytest.fixture(scope="module")
def monitor(tmp_path_factory):
    return write_monitor(tmp_path_factory.mktemp("monitor"))


@pytest.fixture(scope="module")
def undisturbed(monitor):
    url = f"sqlite:///{monitor.parent}/undisturbed.db"
    whydrift.backfill(monitor, FIRST, LAST, warehouse=url)
    assert [row["row_count"] for row in contents(url)["days"]] == [ROWS_A_DAY] * 3
    return url


def test_reruns_in_any_order_give_identical_rows_in_either_database(monitor, undisturbed, warehouse_url):
    for day in (LAST, *DAYS):
        whydrift.run(monitor, day)
    assert contents() == contents(undisturbed)


def test_a_changed_monitor_gets_a_new_reference_and_old_days_keep_theirs(tmp_path, warehouse_url):
    old = whydrift.run(write_monitor(tmp_path), FIRST)
    before = contents(day=FIRST)
    new = whydrift.run(write_monitor(tmp_path, bins=5), LAST)
    settings = {row["version"]: row["settings"] for row in contents()["reference_versions"]}
    assert settings.keys() == {old.reference_version, new.reference_version}
    assert '"bins": 5' in settings[new.reference_version]
    assert "bins" not in settings[old.reference_version]
    assert contents(day=FIRST) == before


def test_a_source_that_has_lost_a_day_does_not_wipe_it(tmp_path, warehouse_url, caplog):
    good = whydrift.run(write_monitor(tmp_path), LAST)
    before = contents()
    assert whydrift.run(write_monitor(tmp_path, log=scored_log().head(14 * ROWS_A_DAY)), LAST) == good
    assert contents() == before
    assert "its results are kept" in caplog.text


def test_a_kill_at_each_stage_leaves_whole_days(monitor, undisturbed, warehouse_url):
    def killed(function, *arguments, after):
        assert at_once(function, [(monitor, *arguments)], after, warehouse=warehouse_url) == [-signal.SIGKILL]

    for statement in ("CREATE TABLE verdicts", "INSERT INTO whydrift_version"):
        killed("whydrift.run", FIRST, after=statement)
        with pytest.raises(whydrift.WhydriftError, match="no warehouse"):
            contents()
    for statement in ("INSERT INTO reference_parts", "INSERT INTO reference_versions"):
        killed("whydrift.run", FIRST, after=statement)
        assert contents() == {}
    killed("whydrift.run", FIRST, after="INSERT INTO feature_drift")
    assert contents(day=FIRST) == {}

    whydrift.run(monitor, FIRST)
    for statement in ("DELETE FROM feature_stats", "INSERT INTO performance", "INSERT INTO verdicts"):
        killed("whydrift.backfill", FIRST, LAST, after=statement)
        assert contents(day=FIRST) == contents(undisturbed, FIRST)
        assert contents(day=LAST) == {}

    whydrift.backfill(monitor, FIRST, LAST)
    assert contents() == contents(undisturbed)


def test_processes_at_once_on_first_use_on_one_day_and_on_others(monitor, undisturbed, warehouse_url):
    calls = [(monitor, day) for day in (*DAYS, LAST)]
    assert at_once("whydrift.run", calls, warehouse=warehouse_url) == [0] * len(calls)
    assert contents() == contents(undisturbed)
    assert len(contents()["reference_versions"]) == 1


def test_a_full_disk_under_sqlite(monitor, undisturbed):
    def no_more_pages(connection, _):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite raises this to the file's present size

    whydrift.run(monitor, FIRST)
    before = contents()
    event.listen(Engine, "connect", no_more_pages)
    try:
        with pytest.raises(whydrift.WhydriftError, match="disk is full.*Free some space"):
            whydrift.backfill(monitor, FIRST, LAST)
    finally:
        event.remove(Engine, "connect", no_more_pages)
    assert contents() == before
    whydrift.backfill(monitor, FIRST, LAST)
    assert contents() == contents(undisturbed)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("PERFORM pg_terminate_backend(pg_backend_pid())", "connection.*Check that the database is up"),
        ("RAISE disk_full USING MESSAGE = 'No space left on device'", "No space left.*Free some space"),
    ],
    ids=["gone", "full"],
)
def test_postgres_failing_in_mid_write(monitor, postgres_url, fault, message):
    whydrift.run(monitor, FIRST, warehouse=postgres_url)
    before = contents(postgres_url)
    with open_warehouse(postgres_url).writing("") as connection:
        connection.exec_driver_sql(
            f"CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {fault}; RETURN NEW; END $$;"
            "CREATE TRIGGER fail BEFORE INSERT ON verdicts FOR EACH ROW EXECUTE FUNCTION fail()"
        )
    with pytest.raises(whydrift.WhydriftError, match=message):
        whydrift.backfill(monitor, FIRST, LAST, warehouse=postgres_url)
    assert contents(postgres_url) == before


def test_nul_and_very_long_categories_are_stored_apart(tmp_path, warehouse_url):
    log = scored_log(days=15)
    long = "".join(map(str, log["hours"][:600]))  # it does not compress, as a repeated letter would
    log["plan"] = [["a\0b", f"{long}1", f"{long}2"][row % 3] for row in range(len(log))]
    whydrift.run(write_monitor(tmp_path, log=log, segments=["plan"]), FIRST)
    found = contents(day=FIRST)
    assert {row["label"] for row in found["feature_bins"] if row["feature"] == "plan"} >= {"a␀b"}
    counts = [row["row_count"] for row in found["performance"] if row["metric"] == "auc" and row["segment"] != "all"]
    assert sorted(counts) == [133, 133, 134]
