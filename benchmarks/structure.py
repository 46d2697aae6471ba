"""How long a million-row day of a clustering or a projection takes: `python -m benchmarks.structure`."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

FEATURES, CLUSTERS = [f"x{axis}" for axis in range(20)], 8
ROWS = {f"2024-01-{day:02}": 20_000 for day in range(1, 16)} | {"2024-01-16": 1_000_000}
MONITORS = {
    "clustering": {"task": "clustering", "prediction": "cluster"},
    "pca": {"task": "projection", "projection": {"method": "pca", "components": 5}},
    "nmf": {"task": "projection", "projection": {"method": "nmf", "components": 5}},
}
SHARED = {
    "source": "{day}.parquet",
    "timestamp": "at",
    "features": FEATURES,
    "reference": {"start": "2024-01-01", "end": "2024-01-14"},
}


def write_log(folder: Path) -> None:
    random = np.random.default_rng(0)
    centres = random.uniform(0, 10, (CLUSTERS, len(FEATURES)))
    for day, rows in ROWS.items():
        ids = random.integers(CLUSTERS, size=rows)
        points = pd.DataFrame(centres[ids] + random.gamma(2, size=(rows, len(FEATURES))), columns=FEATURES)
        points.assign(cluster=ids, at=pd.Timestamp(day)).to_parquet(folder / f"{day}.parquet")


def night(monitor: Path, day: str) -> str:
    start = time.perf_counter()
    command = [sys.executable, "-m", "whydrift", "run", monitor, "--day", day]
    settings = {"WHYDRIFT_WAREHOUSE": f"sqlite:///{monitor.parent}/warehouse.db", "WHYDRIFT_THREADS": "1"}
    process = subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own, since a child's peak memory starts from its parent's.
        (writer := multiprocessing.Process(target=write_log, args=[Path(scratch)])).start()
        writer.join()
        for name, keys in MONITORS.items():
            (file := Path(scratch, f"{name}.yaml")).write_text(yaml.safe_dump({"name": name} | SHARED | keys))
            print(f"{name}: first night {night(file, '2024-01-15')}; a million rows {night(file, '2024-01-16')}")
