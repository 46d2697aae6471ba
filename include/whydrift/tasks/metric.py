"""All that whydrift knows of a metric: how to work it out, what to call it, and which way is worse."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from whydrift.base.phrases import figure
from whydrift.tasks.intervals import Figure
from whydrift.tasks.totals import Totals

SHARE, POSITIVE, ANY = (0.0, 1.0), (0.0, math.inf), (-math.inf, math.inf)


@dataclass(frozen=True)
class Metric:
    name: str  # in `performance.metric` and in a monitor file
    words: str  # as in the middle of a sentence
    better: Literal["higher", "lower"] | None  # None where neither way is worse, as for the number of clusters
    limits: tuple[float, float]
    measure: Callable[[Totals], Figure]  # called only for totals that have rows
    format: Callable[[float], str] = figure
    estimable: bool = True  # whether an estimate without labels would mean anything

    @property
    def title(self) -> str:
        return self.words[0].upper() + self.words[1:]
