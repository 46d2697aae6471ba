"""Against the peers. Each function yields rows of its group's table."""

from collections.abc import Iterator

from benchmarks.speed.data import World
from benchmarks.speed.running import Cost, ours, process, theirs, timed_inside
from benchmarks.speed.scenes import Scene
from benchmarks.speed.variants import WithEmbedding, WithText

Rows = Iterator[tuple[object, ...]]
MILLION, THOUSAND = Scene(1_000_000), Scene(1_000, reference_rows=1_000)
MOST_MEGABYTES = 1_000


def judged(met: bool, target: str) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def _race(work: str, mine: Cost, peers: dict[str, Cost], target: int | None) -> tuple[object, ...]:
    ratio = min(peer.seconds for peer in peers.values()) / mine.seconds
    others = "; ".join(f"{name} {cost}" for name, cost in peers.items())
    return work, mine, others, f"{ratio:.1f}× as fast", judged(ratio >= target, f"{target}×") if target else ""


def _night(scene: Scene, target: int | None) -> Rows:
    first, later = scene.prepare().night(), scene.night(repeats=2)
    fit = process(*theirs("nannyml", "fit", scene.folder))
    peer = process(*theirs("nannyml", "night", scene.folder), repeats=2)
    yield _race(f"A night of {scene.rows:,} rows as a process ({scene.verdict()})", later, {"NannyML": peer}, target)
    both = Cost(fit.seconds + peer.seconds, fit.cpu_seconds + peer.cpu_seconds, peer.megabytes)
    yield _race("The first such night, which fits the reference", first, {"NannyML": both}, None)


def in_memory() -> Rows:
    folder = MILLION.prepare().folder
    peers = {name: timed_inside(theirs(name.lower(), "measure", folder)) for name in ("NannyML", "deepchecks")}
    work = "Drift, statistics and performance of 1,000,000 rows in memory"
    yield _race(work, timed_inside(ours("measure", folder)), peers, 20)


def night() -> Rows:
    return _night(MILLION, 8)


def backfill() -> Rows:
    scene, work = Scene(50_000, days=30).prepare(), "Backfill of 30 days × 50,000 rows, every analysis"
    scene.backfill()  # which fits the reference
    peers = {"NannyML, in memory": timed_inside(theirs("nannyml", "measure", scene.folder))}
    yield _race(f"{work}, as a process", scene.backfill(repeats=3), peers, 3)


def small_day() -> Rows:
    return _night(THOUSAND, 3)


def _beside_evidently(kind: str, what: str, world: World) -> Rows:
    scene = Scene(100_000, world=world, reference_rows=2_000).prepare(features={kind: [kind]})
    peers = {"Evidently": timed_inside(theirs("evidently", kind, scene.folder))}
    yield _race(f"Drift of {what}, of 100,000 rows in memory", timed_inside(ours("measure", scene.folder)), peers, 10)


def embedding_drift() -> Rows:
    return _beside_evidently("embedding", "a 384-wide embedding", WithEmbedding())


def text_drift() -> Rows:
    return _beside_evidently("text", "a text of 30 words", WithText())
