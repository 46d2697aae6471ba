"""A monitor whose log, labels and file change from night to night, driven through the commands."""

import json
import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from typer.testing import CliRunner

import whydrift
from tests.operations.support import day, query, scored_log, write_monitor
from whydrift.cli.app import app
from whydrift.pipeline.tidying import RECENT
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.tables.state import reference_parts, reference_versions


def numbered_log(days, **options):
    """The reference is days 0 to 13."""
    log = scored_log(max(days, 30), **options)  # the same rows, however few days are asked for
    log = log.assign(id=[f"p-{row}" for row in range(len(log))], day=(log["at"] - pd.Timestamp(day(0))).dt.days)
    return log[log.day < days]


REFERENCE = numbered_log(14)


@cache
def _fitted(labels_apart):
    """The stored reference that most tests share, since fitting it would take most of their time."""
    with TemporaryDirectory() as folder:
        life = Life(Path(folder), log := numbered_log(15), log if labels_apart else None, shared=False)
        whydrift.run(life.file, day(14), warehouse=(url := f"sqlite:///{folder}/fitted.db"))
        with open_warehouse(url).reading() as connection:
            return {
                table: [row._asdict() for row in connection.execute(table.select().where(table.c.version != RECENT))]
                for table in (reference_versions, reference_parts)
            }


class Life:
    def __init__(self, folder, log, labels=None, shared=True, **keys):
        """With `labels`, they have a file of their own."""
        self.folder, self.keys = folder, {"id": "id"} | ({} if labels is None else {"labels": "labels.parquet"})
        self.edit(**keys)
        self.write(log, labels)
        if shared and all(rows is None or rows[rows.day < 14].equals(REFERENCE) for rows in (log, labels)):
            with open_warehouse().writing("churn") as connection:
                for table, rows in _fitted(labels is not None).items():
                    connection.execute(table.insert(), rows)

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
