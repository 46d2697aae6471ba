"""PCA and NMF of points, behind one interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whydrift.base.stored import Array
from whydrift.tasks.base import Totals
from whydrift.tasks.intervals import powers

EXPLAINED, MOST_DEFAULT_COMPONENTS = 0.9, 10
NEAR_EQUAL = 0.8  # the ratio of two variances, above which their components may turn into each other
_CHUNK_ROWS = 4_096  # small enough to stay in the cache
_SWEEPS = 40


@dataclass(frozen=True)
class Factors(ABC):
    """Unit vectors, of which the first `count` rebuild a point."""

    vectors: Array  # components × axes
    shares: Array  # of the variance
    origin: Array
    count: int

    @abstractmethod
    def refit(self, points: np.ndarray) -> Self:
        """The same factorisation of other points."""

    @abstractmethod
    def weights(self, offsets: np.ndarray) -> np.ndarray:
        """Components × rows: the mix that comes closest to each point, as measured from the origin."""

    def ties(self) -> np.ndarray:
        """For each pair of components, whether a rotation between them means nothing."""
        return np.eye(len(self.vectors), dtype=bool)

    def squared_errors(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.origin
        offsets -= self.weights(offsets).T @ self.vectors[: self.count]
        return np.square(offsets, out=offsets)

    def tally(self, points: np.ndarray) -> Totals:
        totals = Totals()
        for start in range(0, len(points), _CHUNK_ROWS):
            errors = self.squared_errors(chunk := points[start : start + _CHUNK_ROWS])
            sums = {"error": powers(errors.mean(axis=1)), "parts": errors.sum(axis=0) / errors.shape[1]}
            sums |= {"sums": chunk.sum(axis=0), "squares": np.einsum("ij,ij->j", chunk, chunk)}
            totals = totals.merge(Totals(len(chunk), sums))
        return totals

    def partners(self, other: Self) -> Self:
        """The other's components, matched one to one and put in the order of these."""
        from scipy.sparse import csgraph, csr_array  # a third as long to import as `optimize`

        # Whole numbers from 1: a zero would be no edge, and rounding errors can keep the solver going round.
        costs = np.rint(1e6 * (2 - (self.vectors @ other.vectors.T) ** 2))
        order = csgraph.min_weight_full_bipartite_matching(csr_array(costs))[1]
        return replace(other, vectors=other.vectors[order], shares=other.shares[order])

    def shadows(self, partners: Self) -> np.ndarray:
        """Each kept component, projected on its partner and on those tied with either. A sign does not matter."""
        tied = (self.ties() | partners.ties())[: self.count]
        return (self.vectors[: self.count] @ partners.vectors.T * tied) @ partners.vectors

    def angles(self, other: Self) -> np.ndarray:
        return np.arccos(np.linalg.norm(self.shadows(self.partners(other)), axis=1).clip(max=1))


class Pca(Factors):
    """Holds every component, since a kept one may be tied with one that is not."""

    @classmethod
    def fit(cls, points: np.ndarray, count: int | None = None) -> Self:
        """By default enough components for most of the variance, and never so many that no error is left."""
        centred = points - (origin := points.mean(axis=0))
        variances, vectors = np.linalg.eigh(centred.T @ centred)
        shares = variances[::-1].clip(0) / (variances.sum() or 1)
        enough = int(np.searchsorted(shares.cumsum(), EXPLAINED)) + 1
        count = count or max(min(enough, MOST_DEFAULT_COMPONENTS, len(shares) - 1), 1)
        return cls(np.ascontiguousarray(vectors.T[::-1]), shares, origin, count)

    def refit(self, points: np.ndarray) -> Self:
        return self.fit(points, self.count)

    def weights(self, offsets: np.ndarray) -> np.ndarray:
        return self.vectors[: self.count] @ offsets.T

    def ties(self) -> np.ndarray:
        shares = self.shares + 1e-12  # components with no variance are all tied
        return np.minimum.outer(shares, shares) > NEAR_EQUAL * np.maximum.outer(shares, shares)


class Nmf(Factors):
    """`origin` is the point at which every feature is zero."""

    @classmethod
    def fit(cls, points: np.ndarray, origin: np.ndarray, count: int) -> Self:
        vectors, shares = _factorise((points - origin).clip(0), count, rounds=500)
        order = np.argsort(-shares, kind="stable")
        return cls(vectors[order], shares[order], origin, count)

    def refit(self, points: np.ndarray) -> Self:
        """NMF has many equally good solutions. From these factors it moves only as far as the points ask."""
        offsets = (points - self.origin).clip(0)
        if not (weights := self.weights(offsets)).any():
            return replace(self, vectors=np.zeros_like(self.vectors), shares=np.zeros(self.count))
        start = {"W": np.ascontiguousarray(weights.T), "H": self.vectors.copy()}
        vectors, shares = _factorise(offsets, self.count, rounds=100, **start)
        return replace(self, vectors=vectors, shares=shares)

    def weights(self, offsets: np.ndarray) -> np.ndarray:
        """Non-negative least squares by coordinate descent.

        scikit-learn stops on the whole batch's progress, which would make a row's error depend on its batch.
        """
        gram, pulls = self.vectors @ self.vectors.T, self.vectors @ offsets.T
        weights = (np.linalg.pinv(gram, 1e-6) @ pulls).clip(0)
        for _ in range(_SWEEPS):
            for row, pull, overlaps in zip(weights, pulls, gram, strict=True):
                np.maximum(row + pull - overlaps @ weights, 0, out=row)
        return weights


def _factorise(offsets: np.ndarray, count: int, rounds: int, **start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors, and each one's part in the explained variance. They overlap, so it goes by their own variances."""
    from sklearn.decomposition import non_negative_factorization

    weights, vectors, _ = non_negative_factorization(
        offsets,
        n_components=count,
        init="custom" if start else "nndsvda",
        max_iter=rounds,
        tol=0,
        random_state=0,
        **start,
    )
    lengths = np.linalg.norm(vectors, axis=1)
    own = weights.var(axis=0) * lengths**2
    explained = 1 - np.square(offsets - weights @ vectors).mean() / (offsets.var(axis=0).mean() or np.inf)
    return vectors / lengths[:, None].clip(1e-300), max(explained, 0) * own / (own.sum() or 1)
