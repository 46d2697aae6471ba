"""Take a log through the commands, and read back what they stored."""

import json
import os
from datetime import date, timedelta

import pandas as pd
import yaml
from typer.testing import CliRunner

from whydrift.cli.app import app

REFERENCE_DAYS = 14


def day(number):
    return date(2024, 1, 1) + timedelta(number)


def dated(log):
    return log.assign(at=pd.Timestamp(day(0)) + pd.to_timedelta(log["day"], "D"))


def command(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output if status else result.stdout


def write_monitor(folder, log, **keys):
    """The log has a `day` column, counted from 0."""
    dated(log).drop(columns="day").to_parquet(folder / "log.parquet", index=False)
    monitor = {"name": "model", "source": "log.parquet", "timestamp": "at"}
    monitor["reference"] = {"start": day(0), "end": day(REFERENCE_DAYS - 1)}
    (file := folder / "model.yaml").write_text(yaml.safe_dump(monitor | keys, sort_keys=False))
    return file


def backfill(file, first, last):
    """Verdicts by the day's number."""
    verdicts = json.loads(command("backfill", file, "--start", day(first), "--end", day(last), "--json"))
    return pd.DataFrame(verdicts, range(first, last + 1))


def stored(table, number):
    query = f"SELECT * FROM {table} WHERE day = '{day(number)}'"
    return pd.read_sql(query, os.environ["WHYDRIFT_WAREHOUSE"])


def values(number, segment="all"):
    rows = stored("performance", number)
    return rows[rows["segment"] == segment].set_index("metric")["value"]
