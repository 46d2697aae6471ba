"""Retrain at the end of each week in which whydrift said so, and compare the loss with that of a calendar."""

import numpy as np

from benchmarks.accuracy.monitoring import backfill
from benchmarks.accuracy.timelines import REFERENCE_DAYS, TIMELINES

HISTORY = 90  # days that a retrained model learns from


def run(folder, seed):
    """A row for each log and policy. A policy's gain is the share of the first model's loss that it removes."""
    for number, make in enumerate(TIMELINES):
        line = make(np.random.default_rng([seed, number]))
        world, log, weeks = line.world, line.log().assign(version="0"), (line.days - REFERENCE_DAYS) // 7
        scores, losses = [], []  # of the model that is ready as each week begins
        for week in range(weeks.max() + 1):
            if week:
                world.train((weeks < week) & (line.days >= REFERENCE_DAYS + 7 * week - HISTORY))
            scores.append(line.log().score)
            losses.append(np.bincount(weeks[weeks >= 0], world.losses(world.x, world.y)[weeks >= 0]))
        every, serving = np.arange(len(scores)), [0]
        for week in every[:-1]:
            own = folder / f"{seed}-{world.name}"
            verdicts = backfill(
                own, log[weeks <= week], REFERENCE_DAYS, REFERENCE_DAYS + 7 * week, model_version="version", **line.keys
            )
            serving.append(week + 1 if any(each.action == "retrain" for each in verdicts) else serving[-1])
            log.loc[weeks > week, "score"], log.loc[weeks > week, "version"] = scores[serving[-1]], str(serving[-1])
        for policy, models in {"weekly": every, "every 4 weeks": every // 4 * 4, "whydrift": serving}.items():
            gain = 1 - np.array(losses)[models, every].sum() / losses[0].sum()
            yield {"log": world.name, "policy": policy, "gain": gain, "retrains": len(set(models)) - 1}
