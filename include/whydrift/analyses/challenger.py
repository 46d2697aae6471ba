"""What retraining would gain: a challenger learns from recent rows, and is tested on later ones that it has not seen.

Its twin learns the same way from old rows. A gain that the twin has too only says that LightGBM suits the problem
better than the serving model does, so it is taken off.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from whydrift.base.rows import numbers
from whydrift.reference.design import Cases, categorical_positions, days_of, design
from whydrift.reference.fitted import Reference
from whydrift.reference.trees import Trees
from whydrift.scan import KEY
from whydrift.tasks import Supervised
from whydrift.tasks.intervals import Z

# Timid on purpose: a challenger that learns last week's weather loses on the next, and hides a real gain.
ROUNDS, MOST_TREES, FEWEST_LEARNT = 15, 200, 30
_GROWTH = {"learning_rate": 0.1, "num_leaves": 15, "lambda_l2": 10, "min_data_in_leaf": 10, "min_data_per_group": 10}


@dataclass(frozen=True)
class Gain:
    """The share of the serving model's loss that would go, with a 95% interval."""

    share: float
    lower: float
    upper: float
    days: int  # that the challenger learnt from, with those that it was tested on
    sudden: bool = False  # whether those were only the days since a change
    premature: bool = False  # whether those days have too few rows for a whole model to learn the change from


def retrained_losses(reference: Reference, train: pa.Table, test: Cases) -> np.ndarray | None:
    """Each test row's loss, after trees have learnt from `train` what the serving scores miss."""
    task, plan, monitor = reference.task_as(Supervised), reference.plan, reference.monitor
    if len(learnt := Cases.of(task, train)) < FEWEST_LEARNT or not len(test):
        return None
    names = tuple(dict.fromkeys(monitor.feature_names + monitor.context))

    def inputs(cases: Cases) -> np.ndarray:
        return np.hstack([design(plan, cases.table, names), cases.scores])

    start, rounds = task.margins(learnt.scores), max(min(ROUNDS, MOST_TREES // learnt.scores.shape[1]), 1)
    start = start if "classes" in task.abilities else start.mean(axis=1)  # quantiles all move together
    categorical = categorical_positions(plan, names)
    settings: dict[str, Any] = task.objective | _GROWTH | {"bin_construct_sample_cnt": 2_000}
    trees = Trees.fit(inputs(learnt), learnt.labels, categorical, rounds, start=start.squeeze(), **settings)
    return task.losses(task.from_margins(task.margins(test.scores) + trees.predict(inputs(test))), test.outcomes)


def gain_of(test: Cases, challenger: np.ndarray, twin: np.ndarray | None, days: int) -> Gain:
    """Rows of one key, and of one day, rise and fall together. The interval is the wider of the two that gives."""
    rival = twin if twin is not None and twin.sum() < test.losses.sum() else test.losses
    gains = (rival - challenger) / (test.losses.mean() or 1)
    share, variance = float(gains.mean()), 0.0
    for clusters in (numbers(test.table, KEY), days_of(test.table)):
        found, cluster = np.unique(clusters, return_inverse=True)
        if len(found) > 2:
            sums = np.bincount(cluster, gains - share) / len(gains)
            variance = max(variance, float(sums @ sums) * len(found) / (len(found) - 1))
    reach = float(Z * variance**0.5)
    return Gain(share, share - reach, min(share + reach, 1), days)
