"""What a task keeps of some rows."""

from dataclasses import dataclass, field

from whydrift.base.stored import Array
from whydrift.tasks.intervals import Figure
from whydrift.tasks.ranks import Ranks


@dataclass(frozen=True)
class Totals:
    """All that the metrics need from some rows. It adds up over batches."""

    count: int = 0  # the rows behind the metrics
    sums: dict[str, Array] = field(default_factory=dict)
    ranks: tuple[Ranks, ...] = ()

    def merge(self, other: "Totals") -> "Totals":
        if not (self.count and other.count):
            return self if self.count else other
        sums = (
            self.sums
            | other.sums
            | {name: self.sums[name] + other.sums[name] for name in self.sums.keys() & other.sums}
        )
        ranks = tuple(mine.merge(theirs) for mine, theirs in zip(self.ranks, other.ranks, strict=True))
        return Totals(self.count + other.count, sums, ranks)

    def mean(self, name: str, least: float = 0) -> Figure:
        """Of the values whose `powers` are summed under this name."""
        return Figure.mean(self.sums[name], self.count, least)
