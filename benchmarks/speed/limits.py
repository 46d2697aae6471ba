"""Targets that are set against a measure of our own, or against a limit on memory."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from benchmarks.speed.data import World
from benchmarks.speed.headline import MOST_MEGABYTES, Rows, judged
from benchmarks.speed.running import Cost, ours, process, timed_inside
from benchmarks.speed.scenes import Scene
from benchmarks.speed.variants import ManyClasses, WithEmbedding

FLEET = Scene(5_000, days=3, world=World(30), reference_rows=5_000)


def _at_most(work: str, mine: Cost, other: str, theirs: Cost, target: float) -> tuple[object, ...]:
    ratio = mine.seconds / theirs.seconds
    return work, mine, f"{other} {theirs}", f"{ratio:.1f}× as long", judged(ratio <= target, f"{target}×")


def _in_memory_limit(work: str, mine: Cost) -> tuple[object, ...]:
    return work, mine, "", "", judged((mine.megabytes or 0) <= MOST_MEGABYTES, "1 GB")


def _imports() -> Cost:
    return process(sys.executable, "-c", "import pandas, pyarrow, lightgbm, sqlalchemy", repeats=3)


@contextmanager
def copies(scene: Scene, count: int) -> Iterator[Path]:
    """A folder of monitors that differ only in their names."""
    scene.prepare()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            scene.copy_monitor(Path(folder), f"model{number}")
        yield Path(folder)


def monitors() -> Rows:
    """Both days are sound, as most are."""
    with copies(FLEET, 40) as folder:
        first, later = (FLEET.whydrift("run", folder, "--day", FLEET.first_day + timedelta(at)) for at in (0, 1))
    unit = _imports()
    yield _at_most("40 monitors of 5,000 rows × 30 in one `run`: the first night", first, "The imports", unit, 25)
    yield _at_most("The next night", later, "The imports", unit, 4)


def report() -> Rows:
    FLEET.prepare().backfill()
    cost = FLEET.whydrift("report", "--out", FLEET.folder / "report.html", repeats=3)
    yield _at_most("`report` of one model", cost, "The imports", _imports(), 1)


def csv_backfill() -> Rows:
    scenes = (Scene(20_000, 91, format=name, reference_days=29) for name in ("log.csv", "log.parquet"))
    csv, parquet = (scene.prepare().backfill() for scene in scenes)
    yield _at_most("A first backfill of 91 days from one CSV of 120 × 20,000 rows", csv, "Parquet", parquet, 1.5)


def postgres() -> Rows:
    with Scene(10_000_000, format="postgres").ready() as scene:
        copy, night = timed_inside(ours("copy", scene.monitor)), scene.night()
    yield _at_most("The first night of 10,000,000 rows from PostgreSQL", night, "The server's `COPY`", copy, 1.5)


def classes() -> Rows:
    scene = Scene(20_000, world=ManyClasses(), reference_rows=5_000).prepare()
    yield _at_most("The first night of 50 classes, of 20,000 rows", scene.night(), "A later one", scene.night(), 3)


def many_features() -> Rows:
    scene = Scene(100_000, world=World(1_000), reference_rows=5_000).prepare()
    yield _in_memory_limit("The first night of 1,000 features, of 100,000 rows", scene.night())


def wide_embedding() -> Rows:
    scene = Scene(1_000_000, world=WithEmbedding(dimensions=1_536), reference_rows=2_000).prepare()
    yield _in_memory_limit("The first night of a 1,536-wide embedding, on 1,000,000 rows", scene.night())
