"""Every source, task and interface, on a small day and a large one. The reference is already fitted."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from benchmarks.speed.data import World
from benchmarks.speed.headline import THOUSAND, Rows
from benchmarks.speed.running import Cost, ours, timed_inside
from benchmarks.speed.scenes import Scene

SIZES = THOUSAND, Scene(200_000)
FORMATS = {
    "parquet": "Parquet",
    "csv": "CSV",
    "csv.gz": "CSV, gzip",
    "jsonl": "JSON Lines",
    "sqlite": "SQLite",
    "postgres": "PostgreSQL",
}


def _both_sizes(work: str, measure: Callable[[Scene], Cost] = Scene.night, **changes: Any) -> tuple[object, ...]:
    costs = []
    for size in SIZES:
        with replace(size, **changes).ready() as scene:
            scene.backfill()
            costs.append(measure(scene))
    return work, *costs


def sources() -> Rows:
    for format, name in FORMATS.items():
        yield _both_sizes(f"`run`, from {name}", format=format)


def tasks() -> Rows:
    for task in ("multiclass", "regression", "clustering", "projection"):
        yield _both_sizes(f"`run`, {task}", world=World(task=task))
    yield _both_sizes("`run` on a Sunday, which also looks at its week", days=7)


def late_labels() -> Rows:
    yield _both_sizes(
        "`run`, with labels in a source of their own and 7 earlier days to check", days=8, late_labels=True
    )


def commands() -> Rows:
    small, large = (scene.prepare() for scene in SIZES)
    for scene in (small, large):
        scene.night()

    def row(work: str, measure: Callable[[Scene], Cost]) -> tuple[object, ...]:
        return work, measure(small), measure(large)

    def python(work: str, *arguments: object) -> Callable[[Scene], Cost]:
        return lambda scene: timed_inside(ours(work, scene.monitor, scene.last_day, *arguments), **scene.environment)

    yield row("`status`", lambda scene: scene.whydrift("status"))
    yield row("`check`", lambda scene: scene.whydrift("check", scene.monitor))
    yield row("`report`", lambda scene: scene.whydrift("report", "--out", scene.folder / "report.html"))
    yield row(
        "`compare`",
        lambda scene: scene.whydrift(
            "compare", scene.folder / "reference", scene.folder / "days", "--monitor", scene.monitor
        ),
    )
    yield row("`whydrift.psi` of one column", lambda scene: timed_inside(ours("psi", scene.folder)))
    yield row("`whydrift.compare`, which fits its reference", lambda scene: timed_inside(ours("compare", scene.folder)))
    yield row("`whydrift.run`, after the imports", python("run"))
    with tempfile.TemporaryDirectory() as home:
        costs = [python("dag", home)(scene) for scene in (small, large)]
    yield "The DAG through `dag.test()`, Airflow's start included", *(f"{cost.seconds:.3g} s" for cost in costs)


def spark() -> Rows:
    """The JVM and its workers are not children that the clock waits for, so only the wall time is known."""
    costs = []
    for rows in (1_000_000, 10_000_000):
        scene = Scene(rows).prepare()
        scene.night()
        scene.monitor.write_text(scene.monitor.read_text().replace("{", '{"engine": "spark", ', 1))
        costs.append(scene.night().seconds)
    yield "A night from Parquet", *(f"{seconds:.3g} s" for seconds in costs), f"{(costs[1] - costs[0]) / 9:.2g} s"
