"""Write one data frame in each kind of storage, and read it back as typed rows."""

from datetime import date

import pyarrow as pa
import sqlalchemy as sa

from whydrift.base.days import DayRange
from whydrift.base.rows import Rows, merge_problems
from whydrift.monitor import Monitor
from whydrift.sources import open_log

STORAGES = ["parquet", "csv", "csv.gz", "jsonl", "sqlite", "postgres"]


def january(start, end=None):
    return DayRange(date(2024, 1, start), date(2024, 1, end or start))


def store(frame, storage, folder, postgres_url=None, name="log"):
    """Returns the source's keys."""
    if storage in ("sqlite", "postgres"):
        url = postgres_url if storage == "postgres" else f"sqlite:///{folder}/{name}.db"
        frame.to_sql(name, sa.create_engine(url, poolclass=sa.NullPool), index=False)
        return {"url": url, "table": name}
    path = folder / f"{name}.{storage}"
    if storage == "parquet":
        frame.to_parquet(path, index=False)
    elif storage == "jsonl":
        frame.to_json(path, orient="records", lines=True, date_format="iso", double_precision=15)
    else:
        frame.to_csv(path, index=False)
    return {"path": str(path)}


def monitor_of(source, **keys):
    defaults = {
        "name": "model",
        "task": "binary",
        "timestamp": "ts",
        "prediction": "score",
        "features": ["x"],
        "reference": {"start": "2024-01-01", "end": "2024-01-02"},
    }
    return Monitor.model_validate({**defaults, "source": source if isinstance(source, dict) else str(source), **keys})


def drain(feed):
    parts = {}
    for batch in feed.batches():
        for day, rows in feed.decode(batch).items():
            parts.setdefault(day, []).append(rows)
    return {
        day: Rows(
            pa.concat_tables(rows.table for rows in found),
            merge_problems(problem for rows in found for problem in rows.problems),
        )
        for day, found in parts.items()
    }


def read(source, columns, days=None, **keys):
    return drain(open_log(monitor_of(source, **keys), columns, days))


def values(rows, name):
    """With None for NaN, so that lists can be compared."""
    return [None if value != value else value for value in rows.table[name].to_pylist()]
