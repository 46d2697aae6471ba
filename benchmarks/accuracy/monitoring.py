"""Run whydrift on a made-up log, and read back what it said."""

import sqlite3
from contextlib import closing

import pandas as pd
import yaml

import whydrift

START = pd.Timestamp("2024-01-01")


def day(number):
    return (START + pd.Timedelta(days=number)).date()


def backfill(folder, log, reference_days, first=None, **keys):
    """The log has a `day` column, counted from 0. Every day after the reference, or from `first`, is judged."""
    folder.mkdir(parents=True, exist_ok=True)
    log.assign(ts=START + pd.to_timedelta(log.day, unit="D")).to_parquet(folder / "log.parquet")
    monitor = {"name": "model", "task": "binary", "source": {"path": "log.parquet"}, "timestamp": "ts"}
    monitor |= {"prediction": "score", "reference": {"start": day(0), "end": day(reference_days - 1)}}
    (folder / "model.yaml").write_text(yaml.safe_dump(monitor | keys, sort_keys=False))
    return whydrift.backfill(
        folder / "model.yaml", day(int(first or reference_days)), day(log.day.max()), warehouse=warehouse(folder)
    )


def warehouse(folder):
    return f"sqlite:///{folder / 'warehouse.db'}"


def table(folder, name, number):
    """One day's rows, in the order in which they were ranked."""
    with closing(sqlite3.connect(folder / "warehouse.db")) as connection:
        return pd.read_sql(f"SELECT * FROM {name} WHERE day = ? ORDER BY rowid", connection, params=[str(day(number))])
