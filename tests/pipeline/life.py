"""A monitor whose log, labels and file change from night to night, driven through the commands."""

import json
import os
from unittest.mock import patch

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from tests.operations.support import day, query, scored_log, write_monitor
from whydrift.cli.app import app


def numbered_log(days, **options):
    """The reference is days 0 to 13."""
    log = scored_log(days, **options)
    return log.assign(id=[f"p-{row}" for row in range(len(log))], day=(log["at"] - pd.Timestamp(day(0))).dt.days)


class Life:
    def __init__(self, folder, log, labels=None, **keys):
        """With `labels`, they have a file of their own."""
        self.folder, self.keys = folder, {"id": "id"} | ({} if labels is None else {"labels": "labels.parquet"})
        self.edit(**keys)
        self.write(log, labels)

    def write(self, log=None, labels=None):
        if log is not None:
            apart = ["label"] if (self.folder / "labels.parquet").exists() or labels is not None else []
            log.drop(columns=apart).to_parquet(self.folder / "churn.parquet", index=False)
        if labels is not None:
            labels[["id", "label"]].to_parquet(self.folder / "labels.parquet", index=False)

    def edit(self, **keys):
        self.keys |= keys
        self.file = write_monitor(self.folder, **self.keys)

    def command(self, name, *arguments, status=0):
        """Keeps what it said besides its results in `said`."""
        result = CliRunner().invoke(app, [name, str(self.file), *map(str, arguments)], catch_exceptions=False)
        assert status in (result.exit_code, None), result.output
        self.said = result.stderr
        return result.stdout

    def night(self, number, status=0):
        verdicts = json.loads(self.command("run", "--day", day(number), "--json", status=status))
        return verdicts[0] if verdicts else None

    def tonight(self, number, status=0):
        """As cron runs it, with no `--day`, on the morning after this day."""
        with patch("whydrift.pipeline.night.yesterday", return_value=day(number)):
            self.command("run", status=status)

    def backfill(self, first, last):
        return json.loads(self.command("backfill", "--start", day(first), "--end", day(last), "--json"))


def stored(text):
    return query(os.environ["WHYDRIFT_WAREHOUSE"], text)


def column(name, table="days"):
    return [value for (value,) in stored(f"select {name} from {table} order by day")]


def results(last):
    """What is stored of the days up to this one."""
    tables = "days", "verdicts", "performance", "feature_drift"
    return [sorted(stored(f"select * from {table} where day <= '{day(last)}'"), key=repr) for table in tables]


def without(log, number, column="x"):
    return log.assign(**{column: log[column].mask(np.isin(log.day, number))})
