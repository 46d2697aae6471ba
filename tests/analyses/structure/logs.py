"""Logs with a planted truth, and what a backfill makes of them."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import whydrift
from whydrift.monitor import make_monitor

MONDAY = pd.Timestamp("2024-01-01")
OWN_KINDS = ("importance", "correlation", "components", "clusters", "cluster_ids", "noise")
CENTRES = np.array([[0, 0, 0, 0], [8, 0, 0, 0], [0, 8, 0, 0], [0, 0, 8, 8]], float)


def day_text(number):
    return str((MONDAY + pd.Timedelta(days=number)).date())


def frame(points, **columns):
    return pd.DataFrame(points, columns=[f"x{axis}" for axis in range(points.shape[1])]).assign(**columns)


def blobs(rng, rows=600, centres=CENTRES, shares=None):
    ids = rng.choice(len(centres), rows, p=shares)
    return frame(centres[ids] + rng.normal(size=(rows, centres.shape[1])), cluster=ids)


@dataclass
class Totals:
    folder: Path

    def __getitem__(self, table):
        with closing(sqlite3.connect(self.folder / "results.db")) as connection:
            return pd.read_sql(f"select * from {table}", connection)

    def on(self, table, number):
        rows = self[table]
        return rows[rows.day == day_text(number)].reset_index(drop=True)

    def metrics(self, number):
        return self.on("performance", number).query("segment == 'all'").set_index("metric")

    @property
    def actions(self):
        return self["verdicts"].sort_values("day").action.tolist()

    @property
    def findings(self):
        """Those of the analyses of structure."""
        rows = self["findings"]
        return rows[rows.kind.isin(OWN_KINDS)]


def backfill(folder, days, reference_days, first=None, **keys):
    """`days` has a frame for each day from a Monday. Those after the reference are judged, or those from `first`."""
    folder.mkdir(exist_ok=True)
    log = pd.concat([rows.assign(ts=MONDAY + pd.Timedelta(days=number)) for number, rows in enumerate(days)])
    log.to_parquet(folder / "log.parquet", index=False)
    monitor = {
        "name": "model",
        "source": "log.parquet",
        "timestamp": "ts",
        "features": [name for name in log if name.startswith("x")],
        "reference": {"start": day_text(0), "end": day_text(reference_days - 1)},
    }
    start, end = day_text(reference_days if first is None else first), day_text(len(days) - 1)
    whydrift.backfill(make_monitor(monitor | keys, folder), start, end, warehouse=f"sqlite:///{folder}/results.db")
    return Totals(folder)
