"""Mistakes and faults, from the command line to the tables."""

import random

import pandas as pd
import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from tests.small_model import contents, scored_log, write_monitor
from whydrift.cli.app import app

DAY = "2024-01-15"


@pytest.mark.parametrize("name", ["log.parquet", "log.csv.gz", "log.jsonl"])
def test_a_truncated_file_is_named_and_earlier_results_stay(whydrift, tmp_path, name):
    log, file = scored_log(days=16, rows=100), tmp_path / name
    log.to_parquet(tmp_path / "log.parquet")
    log.to_csv(tmp_path / "log.csv.gz")
    log.to_json(tmp_path / "log.jsonl", orient="records", lines=True, date_format="iso")
    monitor = write_monitor(tmp_path, source=name)
    whydrift("run", monitor, "--day", DAY)
    before = contents()
    file.write_bytes(file.read_bytes()[:-30])
    error = whydrift("backfill", monitor, "--start", DAY, "--end", "2024-01-16", status=1).stderr
    assert name in error and "truncated" in error
    assert contents() == before


def test_a_password_reaches_no_table_report_or_terminal(whydrift, tmp_path, postgres_url, monkeypatch):
    scored_log(days=15, rows=100).to_sql("scores", sa.create_engine(postgres_url, poolclass=sa.NullPool))
    url = postgres_url.replace("postgres@", "postgres:hunter2@")
    monkeypatch.setenv("WHYDRIFT_WAREHOUSE", url)
    monitor = write_monitor(tmp_path, source={"url": url, "table": "scores"})
    broken = write_monitor(tmp_path, "broken", source={"url": url, "table": "absent"})
    shown = [
        whydrift("check", monitor, broken, status=1),
        whydrift("run", monitor, broken, "--day", DAY, status=1),
        whydrift("status", "--json"),
        whydrift("report", monitor, "--out", "report.html"),
    ]
    everything = [*(result.output for result in shown), (tmp_path / "report.html").read_text(), str(contents())]
    assert "scores" in everything[-1]
    assert not any("hunter2" in text for text in everything)


@pytest.mark.parametrize("seed", range(20))
def test_columns_in_the_wrong_roles_get_a_verdict_or_a_message(tmp_path, seed):
    log = scored_log(days=3, rows=300).assign(key=lambda rows: rows.index, empty=None, one=1, flag=pd.NA)
    log.loc[::2, "flag"] = True
    draw, names = random.Random(seed), [*log.columns, "absent"]
    choices = {
        **{key: draw.choice(names) for key in ("prediction", "target", "id", "model_version", "timestamp")},
        **{key: draw.sample(names, 2) for key in ("segments", "context")},
        "features": draw.choice(
            [draw.sample(names, 3), {draw.choice(["numeric", "categorical"]): draw.sample(names, 2)}]
        ),
        "columns": {
            draw.choice(names): draw.choice([{"edges": [0]}, {"special": [1]}, {"verbatim": True}, {"bins": 2}])
        },
    }
    keys = dict(draw.sample(sorted(choices.items()), draw.randint(1, 3)))
    keys["task"] = draw.choice(["binary", "regression", "clustering", "projection"])
    monitor = write_monitor(tmp_path, log=log, reference={"start": "2024-01-05", "end": "2024-01-06"}, **keys)
    (log.assign(at=log["at"] + pd.Timedelta(days=4))).to_parquet(tmp_path / "churn.parquet")  # the last day is a Sunday
    for command in (["check"], ["run", "--day", "2024-01-07"], ["report", "--out", str(tmp_path / "report.html")]):
        assert "Unexpected" not in CliRunner().invoke(app, [*command, str(monitor)]).output, keys
