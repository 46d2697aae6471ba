"""All that whydrift knows of a metric: how to work it out, what to call it, and which way is worse."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whydrift.base.phrases import figure
from whydrift.tasks.intervals import Figure
from whydrift.tasks.totals import Totals

SHARE, POSITIVE, ANY = (0.0, 1.0), (0.0, math.inf), (-math.inf, math.inf)
Better = Literal["higher", "lower", "zero"] | None  # None where neither way is worse, as for the number of clusters


@dataclass(frozen=True)
class Terms:
    """`of_rows(labels, scores, *columns)` gives one value for each row, or several such arrays."""

    of_rows: Callable[..., np.ndarray | Sequence[np.ndarray]]
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Metric:
    name: str  # in `performance.metric` and in a monitor file
    words: str  # as in the middle of a sentence
    better: Better
    limits: tuple[float, float]
    measure: Callable[[Totals], Figure]  # called only for totals that have rows
    format: Callable[[float], str] = figure
    estimable: bool = True  # whether an estimate without labels would mean anything

    needs_labels: bool = True
    is_total: bool = False  # `measure` gives it per row, so that days compare; users see it for all the rows
    terms: "Terms | None" = None  # what to sum for it, where the task's own tally does not hold that
    parts: Callable[[Totals, Totals], str] | None = None  # sentences on what it is made of: now, and in the reference

    @property
    def title(self) -> str:
        return self.words[0].upper() + self.words[1:]
