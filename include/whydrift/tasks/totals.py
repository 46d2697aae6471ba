"""What a task keeps of some rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from whydrift.base.stored import Array
from whydrift.tasks.intervals import Figure
from whydrift.tasks.ranks import Ranks

Weights = np.ndarray | None  # None where every row weighs 1


@dataclass(frozen=True)
class Totals:
    """All that the metrics need from some rows. It adds up over batches.

    With weights, the sums and the ranks are weighted. A figure's variance then needs the same sums under the squared
    weights, which `squares` holds. That gives each figure its own effective sample size: recall loses nothing when only
    the negatives are sampled.
    """

    count: int = 0  # the labelled rows behind the metrics
    sums: dict[str, Array] = field(default_factory=dict)
    ranks: tuple[Ranks, ...] = ()
    total_weight: float | None = None
    squared: "Totals | None" = None

    @classmethod
    def weighted(cls, tally: Callable[[Weights], "Totals"], weights: Weights) -> "Totals":
        if weights is None:
            return tally(None)
        plain, squared = (replace(tally(each), total_weight=float(each.sum())) for each in (weights, weights**2))
        return replace(plain, squared=squared)

    def merge(self, other: "Totals") -> "Totals":
        if not (self.sums and other.sums):
            return self if self.sums else other
        sums = self.sums | other.sums
        sums |= {name: self.sums[name] + other.sums[name] for name in self.sums.keys() & other.sums}
        ranks = tuple(map(Ranks.merge, self.ranks, other.ranks)) or self.ranks or other.ranks
        squared = self.squares.merge(other.squares) if self.squared or other.squared else None
        weight = None if self.total_weight is other.total_weight is None else self.weight + other.weight
        return Totals(self.count + other.count, sums, ranks, weight, squared)

    @property
    def weight(self) -> float:
        return self.count if self.total_weight is None else self.total_weight

    @property
    def squares(self) -> "Totals":
        return self.squared or self

    @property
    def effective_count(self) -> float:
        """Kish (1965): so many rows of equal weight would give a mean that is as precise."""
        return self.weight**2 / self.squares.weight if self.count else 0

    def mean(self, name: str, least: float = 0) -> Figure:
        """Of the values whose `powers` are summed under this name."""
        mean, (first, second) = self.sums[name][0] / self.weight, self.squares.sums[name]
        room = self.weight**2 - self.squares.weight
        scatter = second - 2 * mean * first + mean**2 * self.squares.weight
        return Figure.around(mean, scatter / room if self.count > 1 and room > 0 else math.inf, least)

    def share(self, parts: Callable[["Totals"], tuple[float, float]], if_empty: str = "no rows") -> Figure:
        """`parts` gives the weight of the hits, and of all the rows that they are among."""
        hits, among = parts(self)
        if not (self.squared and among):
            return Figure.proportion(hits, among, if_empty)
        share, (hit_squares, squares) = hits / among, parts(self.squared)
        variance = (hit_squares * (1 - share) ** 2 + (squares - hit_squares) * share**2) / among**2
        return Figure.share(share, variance, among**2 / squares)

    def effective_ranks(self) -> tuple[Ranks, ...]:
        """With each class at its effective size, for the figures that do not depend on the classes' shares."""
        return tuple(map(Ranks.at_effective_size, self.ranks, self.squared.ranks)) if self.squared else self.ranks
