"""The three ways in which an outcome scatters about a margin: as a class, as a number, and as a size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from whydrift.tasks import Supervised


@dataclass(frozen=True)
class Family:
    """Each function takes margins and outcomes, both rows × outputs."""

    losses: Callable[[np.ndarray, np.ndarray], np.ndarray]  # each row's negative log-likelihood
    slopes: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # its gradient and expected curvature
    objective: dict[str, Any]  # the same loss, for LightGBM


def classes(task: Supervised) -> Family:
    def slopes(margins: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = task.from_margins(margins)
        return chances - outcomes, chances * (1 - chances)

    return Family(lambda margins, outcomes: task.losses(task.from_margins(margins), outcomes), slopes, task.objective)


def normal(deviations: np.ndarray | float = 1.0) -> Family:
    return Family(
        lambda margins, outcomes: (((margins - outcomes) / deviations) ** 2)[:, 0] / 2,
        lambda margins, outcomes: ((margins - outcomes) / deviations**2, np.ones_like(margins) / deviations**2),
        {"objective": "regression"},
    )


# The margin is the log of the mean size.
SIZES = Family(
    lambda margins, sizes: (sizes * np.exp(-margins) + margins)[:, 0],
    lambda margins, sizes: (1 - sizes * np.exp(-margins), np.ones_like(margins)),
    {"objective": "gamma"},
)
