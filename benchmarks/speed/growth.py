"""Ten times as much of one thing, and what starting up imports."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.data import World
from benchmarks.speed.headline import MOST_GROWTH, MOST_MEGABYTES, THOUSAND, Rows, judged
from benchmarks.speed.running import WHYDRIFT, Cost, last_line, ours, process
from benchmarks.speed.scenes import Scene

SAME_TIME = 1.25  # what is left of "no slower" once the noise of timing is allowed for


def _tenfold(what: str, once: Cost, tenfold: Cost, most: float = MOST_GROWTH) -> tuple[object, ...]:
    ratio = tenfold.seconds / once.seconds
    met = ratio <= most and (tenfold.megabytes or 0) <= MOST_MEGABYTES
    return what, once, tenfold, f"{ratio:.1f}×", judged(met, f"1 GB and {most}×")


@contextmanager
def _copies(scene: Scene, count: int) -> Iterator[Path]:
    """A folder of monitors that differ only in their names."""
    keys = json.loads(scene.prepare().monitor.read_text())
    keys["source"]["path"] = f"{scene.folder}/{keys['source']['path']}"
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            Path(folder, f"model{number}.yaml").write_text(json.dumps(keys | {"name": f"model{number}"}))
        yield Path(folder)


def features() -> Rows:
    scenes = [Scene(100_000, world=World(count), reference_rows=5_000).prepare() for count in (50, 500)]
    yield _tenfold("Features, from 50: the first night of 100,000 rows", *(scene.night() for scene in scenes))
    yield _tenfold("Features, from 50: a later night", *(scene.night() for scene in scenes))


def segments() -> Rows:
    scenes = [Scene(200_000, world=World(regions=count)).prepare() for count in (100, 1_000)]
    yield _tenfold("Segments, from 100: the first night of 200,000 rows", *(scene.night() for scene in scenes))


def history() -> Rows:
    # Both end on the same weekday, since some analyses are weekly.
    scenes = [Scene(1_000, days, reference_rows=1_000).prepare() for days in (36, 358)]
    yield _tenfold("Days, from 36: a backfill of 1,000 rows a day", *(scene.backfill() for scene in scenes))
    yield _tenfold("Days, from 36: the night after it", *(scene.night(repeats=3) for scene in scenes), SAME_TIME)


def monitors() -> Rows:
    costs = []
    for count in (3, 30):
        with _copies(THOUSAND, count) as folder:
            costs.append(THOUSAND.whydrift("run", folder, "--day", THOUSAND.last_day))
    yield _tenfold("Monitors, from 3: their first night of 1,000 rows", *costs)


def reference() -> Rows:
    scenes = [Scene(1_000, reference_rows=rows, reference_days=10).prepare() for rows in (100_000, 1_000_000)]
    yield _tenfold("Rows in the reference, from 1,000,000: the first night", *(scene.night() for scene in scenes))


def large_backfill() -> Rows:
    scenes = [Scene(rows, days=32).prepare() for rows in (31_250, 312_500)]
    yield _tenfold("Rows in a first backfill of 32 days, from 1,000,000", *(scene.backfill() for scene in scenes))


def imports() -> Rows:
    found = last_line(*ours("imports_of_help"))
    yield "`whydrift --help`", process(WHYDRIFT, "--help", repeats=3), judged(found == "none", found)
    with _copies(THOUSAND, 100) as folder, tempfile.TemporaryDirectory() as home:
        found = last_line(*ours("imports_of_dags", folder), AIRFLOW_HOME=home)
        cost = process(*ours("imports_of_dags", folder), AIRFLOW_HOME=home)
    yield "Parsing 100 monitors into DAGs, Airflow's import included", cost, judged(found == "none", found)
