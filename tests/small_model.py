"""A small binary model with a scored log, and the contents of a warehouse."""

from datetime import date

import numpy as np
import pandas as pd
import yaml
from sqlalchemy import DateTime, select

from whydrift.warehouse import open_warehouse
from whydrift.warehouse.tables import metadata

ROWS_A_DAY = 400
BROKEN_DAY = date(2024, 1, 20)  # income, the main input, is null


def scored_log(days=20, rows=ROWS_A_DAY, seed=0):
    """From 1 January 2024. The first 14 days are the reference."""
    random, size = np.random.default_rng(seed), days * rows
    log = pd.DataFrame({
        "at": pd.Timestamp("2024-01-01 12:00") + pd.to_timedelta(np.arange(size) // rows, "D"),
        "income": random.normal(size=size),
        "hours": random.normal(size=size),
        "plan": random.choice(["free", "pro"], size),
    })  # fmt: skip

    def chance():
        return 1 / (1 + np.exp(-3 * log["income"].fillna(0) - log["hours"]))

    log["churned"] = (random.random(size) < chance()).astype(int)
    log.loc[log["at"].dt.date == BROKEN_DAY, "income"] = np.nan
    return log.assign(score=chance())


def write_monitor(folder, name="churn", log=None, **keys):
    folder.mkdir(exist_ok=True)
    (scored_log() if log is None else log).to_parquet(folder / f"{name}.parquet")
    monitor = {
        "name": name,
        "task": "binary",
        "source": {"path": f"{name}.parquet"},
        "timestamp": "at",
        "prediction": "score",
        "target": "churned",
        "features": ["income", "hours", "plan"],
        "reference": {"start": date(2024, 1, 1), "end": date(2024, 1, 14)},
    }
    (file := folder / f"{name}.yaml").write_text(yaml.safe_dump(monitor | keys))
    return file


def contents(url=None, day=None):
    """The rows of every table that has any, or of one day, without the times of writing."""
    found = {}
    with open_warehouse(url, create=False).reading() as connection:
        for table in metadata.sorted_tables:
            if day and "day" not in table.c:
                continue
            query = select(*(column for column in table.c if not isinstance(column.type, DateTime)))
            query = query.where(table.c.day == day) if day else query
            keys = [column.name for column in table.primary_key]
            if rows := [row._asdict() for row in connection.execute(query)]:
                found[table.name] = sorted(rows, key=lambda row: [row[key] for key in keys])
    return found
