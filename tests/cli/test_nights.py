import json
import os
import signal
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.small_model import BROKEN_DAY, contents, write_monitor
from whydrift.pipeline import night as pipeline


def test_run_ends_with_status_0_whatever_the_verdict(whydrift, tmp_path):
    shown = whydrift("run", write_monitor(tmp_path), "--day", BROKEN_DAY).stdout
    assert "churn  2024-01-20  fix_data (data)" in shown
    assert "income" in shown


def test_the_default_day_is_yesterday_in_the_monitors_zone(whydrift, tmp_path):
    def yesterday():
        return str((datetime.now(UTC).astimezone(ZoneInfo("Pacific/Kiritimati")) - timedelta(1)).date())

    before = yesterday()
    (verdict,) = json.loads(whydrift("run", write_monitor(tmp_path, timezone="Pacific/Kiritimati"), "--json").stdout)
    assert verdict["day"] in (before, yesterday())
    assert verdict["action"] == "no_data"


def test_backfill_is_inclusive_and_joins_like_days(whydrift, tmp_path):
    shown = whydrift("backfill", write_monitor(tmp_path), "--start", "2024-01-18", "--end", BROKEN_DAY).stdout
    assert "churn: 2 ok, 1 fix_data" in shown
    assert "2024-01-18 to 2024-01-19" in shown
    assert [row["day"].day for row in contents()["verdicts"]] == [18, 19, 20]


def test_one_failing_monitor_does_not_stop_the_others(whydrift, tmp_path, monkeypatch):
    def night(monitor, *arguments, real=pipeline.night, **options):
        if monitor.name == "c_bug":
            raise ZeroDivisionError("at postgresql://me:hunter2@db/x")
        return real(monitor, *arguments, **options)

    monkeypatch.setattr(pipeline, "night", night)
    folder = tmp_path / "monitors"
    write_monitor(folder, "b_no_source", source={"path": "absent.parquet"})
    write_monitor(folder, "c_bug")
    good = write_monitor(folder, "d_good")
    (folder / "a_wrong.yaml").write_text("name: [")
    (folder / "e_twin.yaml").write_text(good.read_text())

    result = whydrift("run", "absent.yaml", folder, good, "--day", "2024-01-15", "--json", status=1)
    assert [verdict["model"] for verdict in json.loads(result.stdout)] == ["d_good"]
    assert {row["model"] for row in contents()["days"]} == {"d_good"}
    errors = result.stderr.split("Error: ", 1)[1].split("\nError: ")
    expected = ["absent.yaml", "a_wrong.yaml", "both have the name", "absent.parquet", "Unexpected ZeroDivisionError"]
    assert all(words in error for words, error in zip(expected, errors, strict=True))
    assert "Traceback" not in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("killed", [False, True])
def test_monitors_side_by_side_are_told_in_order_even_if_a_worker_dies(whydrift, tmp_path, monkeypatch, killed):
    def night(monitor, *arguments, real=pipeline.night, parent=os.getpid(), **options):  # noqa: B008
        if killed and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        pipeline.warn([f"{monitor.name} ran in {'the parent' if os.getpid() == parent else 'a worker'}"])
        return real(monitor, *arguments, **options)

    monkeypatch.setattr(pipeline, "night", night)
    monkeypatch.setenv("WHYDRIFT_THREADS", "2")
    files = [write_monitor(tmp_path, name) for name in "ab"]
    result = whydrift("run", *files, "--day", BROKEN_DAY, "--json")
    assert [(each["model"], each["action"]) for each in json.loads(result.stdout)] == [(n, "fix_data") for n in "ab"]
    where = "a worker" if sys.platform == "linux" and not killed else "the parent"
    assert [line for line in result.stderr.splitlines() if "ran in" in line] == [
        f"Warning: {name} ran in {where}" for name in "ab"
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "fix"),
    [
        (["run", ".", "--day", "15/01/2024"], 2, "YYYY-MM-DD"),
        (["run", "."], 1, "holds no .yaml file"),
        (["backfill", ".", "--start", "2024-02-01", "--end", "2024-01-01"], 1, "Swap them"),
        (["backfill", ".", "--start", "2024-02-01", "--end", "2124-01-01"], 1, "shorter range"),
        (["backfill", ".", "--start", "0024-02-01", "--end", "0024-02-01"], 1, "YYYY-MM-DD"),
    ],
)
def test_wrong_arguments_get_their_fix(whydrift, tmp_path, arguments, status, fix):
    assert fix in whydrift(*arguments, status=status).stderr
    assert not list(tmp_path.iterdir())


def test_an_unreachable_warehouse_is_one_line(whydrift, tmp_path, monkeypatch):
    monkeypatch.setenv("WHYDRIFT_WAREHOUSE", "sqlite:///absent/results.db")
    (line,) = whydrift("run", write_monitor(tmp_path), status=1).stderr.splitlines()
    assert "Check that its folder exists" in line


def test_rebaseline_changes_the_reference_from_its_day_on(whydrift, tmp_path):
    monitor = write_monitor(tmp_path)
    whydrift("backfill", monitor, "--start", "2024-01-18", "--end", "2024-01-19")
    shown = whydrift(
        "rebaseline", monitor, "--day", "2024-01-19", "--start", "2024-01-08", "--end", "2024-01-17"
    ).stdout
    assert "the reference is 2024-01-08 to 2024-01-17 (4,000 rows" in shown
    assert [row["reference_version"] in shown for row in contents()["days"]] == [False, True]
