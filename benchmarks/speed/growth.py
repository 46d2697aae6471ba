"""Ten times as much of one thing."""

from benchmarks.speed.data import World
from benchmarks.speed.headline import MOST_MEGABYTES, Rows, judged
from benchmarks.speed.running import Cost
from benchmarks.speed.scenes import Scene

MOST_GROWTH = 11
SAME_TIME = 1.25  # what is left of "no slower" once the noise of timing is allowed for


def _tenfold(what: str, once: Cost, tenfold: Cost, most: float = MOST_GROWTH) -> tuple[object, ...]:
    ratio = tenfold.seconds / once.seconds
    met = ratio <= most and (tenfold.megabytes or 0) <= MOST_MEGABYTES
    return what, once, tenfold, f"{ratio:.1f}×", judged(met, f"1 GB and {most}×")


def large_day() -> Rows:
    scenes = [Scene(rows).prepare() for rows in (1_000_000, 10_000_000)]
    yield _tenfold("Rows, from 1,000,000: the first night", *(scene.night() for scene in scenes))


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


def long_wait() -> Rows:
    scene = Scene(2_000, days=121, world=World(10), reference_rows=2_000, late_labels=True)
    scene.prepare().backfill()
    costs = []
    for days in (12, 120):
        scene.write_monitor(labels={"source": {"path": "labels"}, "wait_days": days})
        costs.append(scene.night())
    yield _tenfold("`wait_days`, from 12: a night of 2,000 rows", *costs)


def rows() -> Rows:
    costs = []
    for count in (100_000, 1_000_000):
        (scene := Scene(count, world=World(10), reference_rows=2_000).prepare()).night()
        costs.append(scene.whydrift("rows", scene.monitor, "--day", scene.last_day, "--out", scene.folder / "rows.csv"))
    yield _tenfold("Rows, from 100,000: `whydrift rows`", *costs)
