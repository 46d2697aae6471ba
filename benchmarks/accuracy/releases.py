"""Releases of the model: bad ones, which should page by their second day, and good ones, which never should."""

import copy

import numpy as np

from benchmarks.accuracy.monitoring import backfill
from benchmarks.accuracy.timelines import Timeline
from benchmarks.accuracy.worlds import TRAINING_ROWS, churn, flights, spend
from whydrift.base.findings import PAGES

DAY_ROWS, REFERENCE_DAYS, GOOD_RELEASES, SERVES = 1_000, 14, 9, 7


def noise(scores, rng):
    return (scores.mean() + rng.normal(0, scores.std() / 4, len(scores))).clip(scores.min(), scores.max())


def some_wrong_rows(scores, rng):
    return np.where(rng.random(len(scores)) < 0.5, rng.permutation(scores), scores)


BAD = {
    "noise": noise,
    "inverted": lambda scores, rng: scores.max() + scores.min() - scores,
    "halved": lambda scores, rng: scores / 2,
    "flat": lambda scores, rng: np.full(len(scores), scores.mean()),
    "wrong rows": lambda scores, rng: rng.permutation(scores),
    "half on wrong rows": some_wrong_rows,
}


def run(folder, seed):
    """Each case with labels and without. A bad version has a version column; a good one has none."""
    for number, make in enumerate((churn, spend, flights)):
        rng, days = np.random.default_rng([seed, number]), REFERENCE_DAYS + GOOD_RELEASES * SERVES
        world = make(rng, 3 * TRAINING_ROWS + days * DAY_ROWS)
        line = Timeline(world, np.arange(len(world.y)) // DAY_ROWS)
        log = line.log()[line.days < days]
        released = log.copy()
        for first in range(REFERENCE_DAYS, days, SERVES):
            (retrained := copy.copy(world)).train(rng.permutation(np.flatnonzero(line.days >= days))[:TRAINING_ROWS])
            released["score"] = released.score.mask(log.day >= first, Timeline(retrained, line.days).log().score)
        short = log[log.day < REFERENCE_DAYS + 2]
        late, canary = short.day >= REFERENCE_DAYS, rng.random(len(short)) < 0.2
        cases = {
            name: (short.assign(score=short.score.mask(late, spoil(short.score.to_numpy(), rng))), {})
            for name, spoil in BAD.items()
        }
        weaker = short.score.mask(late & canary, some_wrong_rows(short.score.to_numpy(), rng))
        cases["canary"] = (
            short.assign(score=weaker, version=np.where(late & canary, "b", "a")),
            {"model_version": "version"},
        )
        for labels in (True, False):
            keys, about = line.keys | ({} if labels else {"target": None}), {"world": world.name, "labels": labels}
            for name, (rows, more) in cases.items():
                verdicts = backfill(folder / f"{seed}-{number}-{labels}-{name}", rows, REFERENCE_DAYS, **keys, **more)
                yield about | {
                    "release": name,
                    "count": 1,
                    "paged": any(each.action == "fix_model" for each in verdicts),
                }
            verdicts = backfill(folder / f"{seed}-{number}-{labels}", released, REFERENCE_DAYS, **keys)
            paged = {at // SERVES for at, each in enumerate(verdicts) if each.action in PAGES}
            yield about | {"release": "good", "count": GOOD_RELEASES, "paged": len(paged)}
