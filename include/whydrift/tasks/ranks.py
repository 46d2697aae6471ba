"""A mergeable histogram of scores by class, for AUC and KS.

Scores are kept as fixed-point logits. While there are few enough distinct ones they stay apart, and the metrics are
exact. Past that, low bits are dropped until they fit, so the cells follow the scores however narrow their range is.
The result is the same for any order or split of the rows.
"""

from dataclasses import dataclass

import numpy as np

from whydrift.stored import Array

_UNIT = 2.0**44


@dataclass(frozen=True)
class Ranks:
    cells: Array  # ascending
    positives: Array
    negatives: Array
    dropped_bits: int
    resolution: int

    @classmethod
    def of(cls, scores: np.ndarray, positive: np.ndarray, resolution: int) -> "Ranks":
        inside = scores.clip(1e-300, 1 - 2**-53)
        cells = (np.log(inside / (1 - inside)) * _UNIT).astype(np.int64)
        # The label rides in the lowest bit, so that one plain sort orders both.
        ordered = np.sort(cells << 1 | positive)
        labels = ordered & 1
        return cls._fitted(ordered >> 1, labels, 1 - labels, 0, resolution)

    def merge(self, other: "Ranks") -> "Ranks":
        dropped = max(self.dropped_bits, other.dropped_bits)
        cells = np.concatenate([part.cells >> (dropped - part.dropped_bits) for part in (self, other)])
        order = np.argsort(cells, kind="stable")
        positives = np.concatenate([self.positives, other.positives])[order]
        negatives = np.concatenate([self.negatives, other.negatives])[order]
        return self._fitted(cells[order], positives, negatives, dropped, self.resolution)

    @classmethod
    def _fitted(
        cls, cells: np.ndarray, positives: np.ndarray, negatives: np.ndarray, dropped: int, resolution: int
    ) -> "Ranks":
        # Two neighbours stay apart for as long as the highest bit in which they differ is kept.
        differences = (cells[1:] ^ cells[:-1]).view(np.uint64)
        extra = 0
        if len(differences) >= resolution:
            extra = int(np.partition(differences, -resolution)[-resolution]).bit_length()
        starts = np.concatenate([[0], np.flatnonzero(differences >> np.uint64(extra)) + 1])
        positives, negatives = np.add.reduceat(positives, starts), np.add.reduceat(negatives, starts)
        return cls(cells[starts] >> extra, positives, negatives, dropped + extra, resolution)

    @property
    def has_both_classes(self) -> bool:
        return bool(self.positives.any() and self.negatives.any())

    def auc(self) -> tuple[float, float]:
        """The area under the ROC curve and its variance (DeLong, DeLong and Clarke-Pearson, 1988)."""
        positive, negative = self.positives / self.positives.sum(), self.negatives / self.negatives.sum()
        beaten = negative.cumsum() - negative / 2
        beating = 1 - positive.cumsum() + positive / 2
        area = float((positive * beaten).sum())
        if min(self.positives.sum(), self.negatives.sum()) < 2:
            return area, np.inf
        return area, float(
            (positive * (beaten - area) ** 2).sum() / (self.positives.sum() - 1)
            + (negative * (beating - area) ** 2).sum() / (self.negatives.sum() - 1)
        )

    def ks(self) -> tuple[float, float]:
        """The widest gap between the two classes' score distributions, and its variance at that score."""
        counts = np.array([self.positives, self.negatives])
        totals = counts.sum(axis=1)
        below = counts.cumsum(axis=1) / totals[:, None]
        shares = below[:, np.abs(below[0] - below[1]).argmax()]
        return float(abs(shares[0] - shares[1])), float((shares * (1 - shares) / totals).sum())
