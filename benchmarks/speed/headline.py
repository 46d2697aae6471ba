"""Against the peers, and at ten million rows. Each function yields rows of its group's table."""

from collections.abc import Iterator

from benchmarks.speed.running import Cost, ours, process, theirs, timed_inside
from benchmarks.speed.scenes import Scene

Rows = Iterator[tuple[object, ...]]
MILLION, THOUSAND = Scene(1_000_000), Scene(1_000, reference_rows=1_000)
MOST_MEGABYTES, MOST_GROWTH = 1_000, 11


def judged(met: bool, target: str) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def _race(work: str, mine: Cost, peers: dict[str, Cost], target: int | None) -> tuple[object, ...]:
    ratio = min(peer.seconds for peer in peers.values()) / mine.seconds
    others = "; ".join(f"{name} {cost}" for name, cost in peers.items())
    return work, mine, others, f"{ratio:.1f}×", judged(ratio >= target, f"{target}×") if target else ""


def _in_memory(scene: Scene, target: int | None) -> Rows:
    folder = scene.prepare().folder
    peers = {name: timed_inside(theirs(name.lower(), "measure", folder)) for name in ("NannyML", "deepchecks")}
    work = f"Drift, statistics and performance of {scene.rows:,} rows in memory"
    yield _race(work, timed_inside(ours("measure", folder)), peers, target)


def _night(scene: Scene, target: int | None) -> Rows:
    first, later = scene.prepare().night(), scene.night(repeats=2)
    fit = process(*theirs("nannyml", "fit", scene.folder))
    peer = process(*theirs("nannyml", "night", scene.folder), repeats=2)
    yield _race(f"A night of {scene.rows:,} rows as a process ({scene.verdict()})", later, {"NannyML": peer}, target)
    both = Cost(fit.seconds + peer.seconds, fit.cpu_seconds + peer.cpu_seconds, peer.megabytes)
    yield _race("The first such night, which fits the reference", first, {"NannyML": both}, None)


def in_memory() -> Rows:
    return _in_memory(MILLION, 20)


def night() -> Rows:
    return _night(MILLION, 8)


def root_cause() -> Rows:
    folder = Scene(200_000).prepare().folder
    peers = {"deepchecks' weak segments": timed_inside(theirs("deepchecks", "explain", folder))}
    yield _race("Root cause of 200,000 rows in memory", timed_inside(ours("explain", folder)), peers, 10)


def backfill() -> Rows:
    scene, work = Scene(50_000, days=30).prepare(), "Backfill of 30 days × 50,000 rows, every analysis"
    scene.backfill()  # which fits the reference
    peers = {"NannyML, in memory": timed_inside(theirs("nannyml", "measure", scene.folder))}
    yield _race(f"{work}, as a process", scene.backfill(repeats=3), peers, 3)
    for how, fork in (("with `fork=True`", "fork"), ("in threads", "threads")):
        call = ours("backfill", scene.monitor, scene.first_day, scene.last_day, fork)
        yield _race(
            f"The same from Python, after the imports, {how}", timed_inside(call, **scene.environment), peers, 3
        )


def small_day() -> Rows:
    yield from _in_memory(THOUSAND, None)
    yield from _night(THOUSAND, 3)


def _tenfold_day(format: str, name: str) -> Rows:
    costs = []
    for rows in (1_000_000, 10_000_000):
        with Scene(rows, format=format).ready() as scene:
            costs.append(scene.night())
    million, large = costs
    ratio = large.seconds / million.seconds
    met = ratio <= MOST_GROWTH and (large.megabytes or 0) <= MOST_MEGABYTES
    yield name, million, large, f"{ratio:.1f}×", judged(met, f"1 GB and {MOST_GROWTH}×")


def large_parquet() -> Rows:
    return _tenfold_day("parquet", "Parquet")


def large_csv() -> Rows:
    return _tenfold_day("csv", "CSV")


def large_postgres() -> Rows:
    return _tenfold_day("postgres", "PostgreSQL")
