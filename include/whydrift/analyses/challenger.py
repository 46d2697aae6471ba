"""What retraining would gain: a challenger learns from recent rows, and is tested on later ones that it has not seen.

Its twin learns the same way from old rows. A gain that the twin has too only says that LightGBM suits the problem
better than the serving model does, so it is taken off.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from whydrift.analyses.profile import MEAN, ROWS, VARIANCE, Groups
from whydrift.reference.design import Cases, categorical_positions, days_of, design
from whydrift.reference.fitted import Reference
from whydrift.reference.trees import Trees
from whydrift.tasks import Supervised
from whydrift.tasks.intervals import Z

ROUNDS, MOST_TREES, FEWEST_ROWS = 40, 200, 30
_GROWTH = {"learning_rate": 0.15, "num_leaves": 12, "lambda_l2": 5, "min_data_in_leaf": 10, "min_data_per_group": 10}


@dataclass(frozen=True)
class Gain:
    """The share of the serving model's loss that would go, with a 95% interval."""

    share: float
    lower: float
    upper: float
    days: int  # that the challenger learnt from, with those that it was tested on
    sudden: bool = False  # whether those were only the days since a change


def retrained_losses(reference: Reference, train: pa.Table, test: Cases) -> np.ndarray | None:
    """Each test row's loss, after trees have learnt from `train` what the serving scores miss."""
    task, plan, monitor = reference.task_as(Supervised), reference.plan, reference.monitor
    if len(learnt := Cases.of(task, train)) < FEWEST_ROWS:
        return None
    names = tuple(dict.fromkeys(monitor.feature_names + monitor.context))

    def inputs(cases: Cases) -> np.ndarray:
        return np.hstack([design(plan, cases.table, names), cases.scores])

    start, rounds = task.margins(learnt.scores), max(min(ROUNDS, MOST_TREES // learnt.scores.shape[1]), 1)
    start = start if "classes" in task.abilities else start.mean(axis=1)  # quantiles all move together
    categorical = categorical_positions(plan, names)
    settings: dict[str, Any] = task.objective | _GROWTH
    trees = Trees.fit(inputs(learnt), learnt.labels, categorical, rounds, start=start.squeeze(), **settings)
    return task.losses(task.from_margins(task.margins(test.scores) + trees.predict(inputs(test))), test.outcomes)


def gain_of(test: Cases, challenger: np.ndarray, twin: np.ndarray | None, days: int) -> Gain:
    """Rows of one day rise and fall together, so the interval is the wider of those by rows and by days."""
    rival = twin if twin is not None and twin.sum() < test.losses.sum() else test.losses
    gains = (rival - challenger) / (test.losses.mean() or 1)
    figures = Groups.of(test.table).means(gains)[0, :, 0]
    variance, (dates, day) = figures[VARIANCE] / figures[ROWS], np.unique(days_of(test.table), return_inverse=True)
    if len(dates) > 2:
        by_day = np.bincount(day, gains - figures[MEAN]) / len(gains)
        variance = max(variance, by_day @ by_day * len(dates) / (len(dates) - 1))
    share, reach = float(figures[MEAN]), float(Z * variance**0.5)
    return Gain(share, share - reach, min(share + reach, 1), days)
