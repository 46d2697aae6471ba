"""Our side, where it is Python rather than a command: `python -m benchmarks.speed.our_work WORK PATH`."""

import json
import sys
from pathlib import Path

import pandas as pd

from benchmarks.speed.clock import report_best
from whydrift.analyses.drift import measure_drift
from whydrift.analyses.performance import measure_performance
from whydrift.analyses.statistics import summarise
from whydrift.monitor import load_monitor
from whydrift.pipeline.catalog import components_needed
from whydrift.pipeline.comparison import day_of_frame, reference_of_frame


def measure(folder: Path) -> None:
    """The scan is timed too. The reference is fitted beforehand."""
    baseline, frame = (pd.read_parquet(folder / name) for name in ("reference", "days"))
    reference = reference_of_frame(load_monitor(folder / "monitor.yaml"), baseline)
    reference.provide(components_needed(reference, day_of_frame(reference, frame)))

    def work() -> None:
        day = day_of_frame(reference, frame)
        for examine in (measure_drift, summarise, measure_performance):
            examine(reference, day)

    report_best(work, 3)


def copy(monitor: Path) -> None:
    """What PostgreSQL takes to give the whole log to nobody, in its fastest format."""
    import psycopg

    with psycopg.connect(json.loads(monitor.read_text())["source"]["url"].replace("+psycopg", "")) as connection:
        report_best(lambda: connection.execute("copy (select * from log) to '/dev/null' (format binary)"), 1)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
