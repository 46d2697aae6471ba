"""A mergeable histogram of scores by class, for the metrics that need only their order.

Scores are kept as fixed-point logits, so that those crowded near 0 or 1 stay apart. The metrics are exact for as
many distinct scores as the resolution. Past that, scores that share a cell count as tied.
"""

from dataclasses import dataclass, replace

import numpy as np

from whydrift.base.stored import Array
from whydrift.tasks.histogram import Histogram
from whydrift.tasks.intervals import Z

_UNIT = 2.0**44


@dataclass(frozen=True)
class Ranks:
    cells: Array  # ascending
    positives: Array
    negatives: Array
    dropped_bits: int
    resolution: int

    @classmethod
    def of(
        cls, scores: np.ndarray, positive: np.ndarray, resolution: int, weights: np.ndarray | None = None
    ) -> "Ranks":
        inside = scores.clip(1e-300, 1 - 2**-53)
        cells = (np.log(inside / (1 - inside)) * _UNIT).astype(np.int64)
        if weights is not None:
            order = np.argsort(cells)
            counts = (weights * positive)[order], (weights * ~positive)[order]
            return cls._from(Histogram.of_sorted(cells[order], counts, resolution))
        # The label rides in the lowest bit, so that one plain sort orders both.
        ordered = np.sort(cells << 1 | positive)
        labels = ordered & 1
        return cls._from(Histogram.of_sorted(ordered >> 1, (labels, 1 - labels), resolution))

    def merge(self, other: "Ranks") -> "Ranks":
        return self._from(self._histogram.merge(other._histogram))

    @classmethod
    def _from(cls, histogram: Histogram) -> "Ranks":
        positives, negatives = histogram.counts
        return cls(histogram.cells, positives, negatives, histogram.dropped_bits, histogram.resolution)

    @property
    def _histogram(self) -> Histogram:
        return Histogram(self.cells, (self.positives, self.negatives), self.dropped_bits, self.resolution)

    @property
    def has_both_classes(self) -> bool:
        return bool(self.positives.any() and self.negatives.any())

    @property
    def smaller_class(self) -> float:
        return float(min(self.positives.sum(), self.negatives.sum()))

    def at_effective_size(self, squares: "Ranks") -> "Ranks":
        positives, negatives = (
            weights * (weights.sum() / (squared.sum() or 1))
            for weights, squared in ((self.positives, squares.positives), (self.negatives, squares.negatives))
        )
        return replace(self, positives=positives, negatives=negatives)

    def average_precision(self, squares: "Ranks") -> tuple[float, float]:
        """The mean over the positives of the precision at each one's score, and its variance by the delta method."""
        hits, rows = self.positives[::-1].cumsum()[::-1], (self.positives + self.negatives)[::-1].cumsum()[::-1]
        precisions, total = hits / rows, self.positives.sum()
        value = float(self.positives @ precisions / total)
        # A row also moves the precision of every positive at or below its score.
        steps = self.positives / rows
        of_negative = (steps * precisions).cumsum()
        of_positive = precisions - value + steps.cumsum() - of_negative
        return value, float((squares.positives @ of_positive**2 + squares.negatives @ of_negative**2) / total**2)

    def flagged(self, rate: float) -> np.ndarray:
        """The part of each cell that is among this share of the highest scores. Tied rows share the last places."""
        rows = self.positives + self.negatives
        above = rows.sum() - rows.cumsum()
        return ((rate * rows.sum() - above) / rows).clip(0, 1)

    def auc(self) -> tuple[float, float]:
        """The area under the ROC curve and its variance (DeLong, DeLong and Clarke-Pearson, 1988)."""
        positive, negative = self.positives / self.positives.sum(), self.negatives / self.negatives.sum()
        beaten = negative.cumsum() - negative / 2
        beating = 1 - positive.cumsum() + positive / 2
        area = float((positive * beaten).sum())
        if self.smaller_class < 2:
            return area, np.inf
        variance = (positive * (beaten - area) ** 2).sum() / (self.positives.sum() - 1)
        variance += (negative * (beating - area) ** 2).sum() / (self.negatives.sum() - 1)
        if self.dropped_bits:  # the interval also covers the most that the order within cells could hide
            variance += ((positive * negative).sum() / 2 / Z) ** 2
        return area, float(variance)

    def ks(self) -> tuple[float, float]:
        """The widest gap between the two classes' score distributions, and its variance at that score."""
        counts = np.array([self.positives, self.negatives])
        totals = counts.sum(axis=1)
        below = counts.cumsum(axis=1)
        gaps = np.abs(below[0] / totals[0] - below[1] / totals[1])
        # The widest gap favours a score with no row beyond it, so two rows are added on each side (Agresti and Coull).
        shares = (below[:, gaps.argmax()] + 2) / (totals + 4)
        return float(gaps.max()), float((shares * (1 - shares) / totals).sum())
