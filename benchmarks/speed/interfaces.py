"""A night with each feature, at two sizes, through the command, Python and the DAG."""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed.data import World
from benchmarks.speed.growth import MOST_GROWTH
from benchmarks.speed.headline import MOST_MEGABYTES, Rows, judged
from benchmarks.speed.running import WHYDRIFT, Cost, process
from benchmarks.speed.scenes import Scene
from benchmarks.speed.scheduled import scheduling
from benchmarks.speed.variants import Nested, Ranked, Weighted, WithEmbedding, WithText

_IN_PYTHON = "import sys, whydrift; whydrift.run(*sys.argv[1:])"
WAIT_DAYS = 120


def _two_sizes(world: World, format: str = "parquet") -> list[Scene]:
    return [Scene(rows, world=world, format=format, reference_rows=2_000) for rows in (100_000, 1_000_000)]


SCENES = {
    "Weights": _two_sizes(Weighted()),
    "Ranking, in lists of 20": _two_sizes(Ranked()),
    "A text of 30 words": _two_sizes(WithText()),
    "A 384-wide embedding": _two_sizes(WithEmbedding()),
    "Features in nested JSON": _two_sizes(Nested()),
    "A Delta table": _two_sizes(World(10), "delta"),
    f"`wait_days: {WAIT_DAYS}`, 2,000 → 20,000 rows": [
        Scene(rows, WAIT_DAYS + 1, World(10), reference_rows=2_000, late_labels=True) for rows in (2_000, 20_000)
    ],
}


def _as_processes(scene: Scene, folder: Path, name: str, warehouse: dict[str, str]) -> list[Cost]:
    """The first night, which fits the reference, and then the same night by the command and by Python."""
    waiting = {"labels": {"source": {"path": "labels"}, "wait_days": WAIT_DAYS}} if scene.late_labels else {}
    file, day = scene.prepare(**waiting).copy_monitor(folder, name), scene.last_day
    command = WHYDRIFT, "run", file, "--day", day
    first = process(*command, **warehouse)
    if scene.days > 1:
        process(WHYDRIFT, "backfill", file, "--start", scene.first_day, "--end", day, **warehouse)
    return [first, process(*command, **warehouse), process(sys.executable, "-c", _IN_PYTHON, file, day, **warehouse)]


def interfaces() -> Rows:
    names = {scene: f"model{at}" for at, scene in enumerate(scene for pair in SCENES.values() for scene in pair)}
    with tempfile.TemporaryDirectory() as folder:
        warehouse = {"WHYDRIFT_WAREHOUSE": f"sqlite:///{folder}/warehouse.db"}
        costs = {scene: _as_processes(scene, Path(folder), name, warehouse) for scene, name in names.items()}
        with scheduling(Path(folder), **warehouse) as night:
            in_dag = {scene: night(name, scene.last_day) for scene, name in names.items()}
    for feature, pair in SCENES.items():
        seconds = list(zip(*([*(cost.seconds for cost in costs[scene]), in_dag[scene]] for scene in pair), strict=True))
        peaks = [max(cost.megabytes or 0 for cost in costs[scene]) for scene in pair]
        met = max(peaks) <= MOST_MEGABYTES and all(large <= MOST_GROWTH * small for small, large in seconds)
        cells = (f"{small:.1f} → {large:.1f} s" for small, large in seconds)
        yield feature, *cells, f"{peaks[0]:,.0f} → {peaks[1]:,.0f} MB", judged(met, f"1 GB and {MOST_GROWTH}×")
