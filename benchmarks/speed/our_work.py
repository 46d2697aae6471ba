"""Our side, where it is Python rather than a command: `python -m benchmarks.speed.our_work WORK ARGUMENT...`.

Each function imports what it needs, since some are there to see what gets imported.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.speed.clock import report_best

NUMERIC_LIBRARIES = {"numpy", "pandas", "pyarrow", "scipy", "sklearn", "lightgbm"}


def _frames(folder: Path) -> list[Any]:
    import pandas as pd

    return [pd.read_parquet(folder / name) for name in ("reference", "days")]


def _from_a_frame(folder: Path, examine: Callable[[Any, Any], object]) -> None:
    """The scan is timed too. The reference is fitted beforehand."""
    from whydrift.monitor import load_monitor
    from whydrift.pipeline.catalog import components_needed
    from whydrift.pipeline.comparison import day_of_frame, reference_of_frame

    baseline, day = _frames(folder)
    reference = reference_of_frame(load_monitor(folder / "monitor.yaml"), baseline)
    reference.provide(components_needed(reference, day_of_frame(reference, day)))
    report_best(lambda: examine(reference, day_of_frame(reference, day)), 3)


def measure(folder: Path) -> None:
    from whydrift.analyses.drift import measure_drift
    from whydrift.analyses.performance import measure_performance
    from whydrift.analyses.statistics import summarise

    _from_a_frame(folder, lambda *both: [each(*both) for each in (measure_drift, summarise, measure_performance)])


def explain(folder: Path) -> None:
    from whydrift.pipeline.catalog import analyse

    _from_a_frame(folder, lambda reference, day: analyse(reference, day, "error_model"))


def compare(folder: Path) -> None:
    import whydrift

    frames = [frame.drop(columns="id") for frame in _frames(folder)]
    report_best(lambda: whydrift.compare(*frames, prediction="score", target="label", timestamp="scored_at"), 2)


def psi(folder: Path) -> None:
    import whydrift

    columns = [frame["x0"] for frame in _frames(folder)]
    report_best(lambda: whydrift.psi(*columns), 3)


def run(monitor: Path, day: Path) -> None:
    import whydrift

    report_best(lambda: whydrift.run(monitor, str(day)), 2)


def backfill(monitor: Path, start: Path, end: Path, how: Path) -> None:
    import whydrift

    report_best(lambda: whydrift.backfill(monitor, str(start), str(end), fork=str(how) == "fork"), 2)


def dag(monitor: Path, day: Path, home: Path) -> None:
    from datetime import date

    from whydrift.airflow.local import run_night_in_airflow

    night = monitor, date.fromisoformat(str(day)), home, os.environ["WHYDRIFT_WAREHOUSE"]
    report_best(lambda: run_night_in_airflow(*night), 2)


def imports_of_help() -> None:
    from whydrift.cli import main

    sys.argv = ["whydrift", "--help"]
    with suppress(SystemExit):
        main()
    _print_numeric_libraries()


def imports_of_dags(monitors: Path) -> None:
    from whydrift.airflow.factory import monitor_dags

    assert len(monitor_dags(monitors)) == len(list(monitors.iterdir()))
    _print_numeric_libraries()


def _print_numeric_libraries() -> None:
    print("\n" + (", ".join(sorted(NUMERIC_LIBRARIES & sys.modules.keys())) or "none"))


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
