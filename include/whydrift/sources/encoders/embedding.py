"""A vector as its nearest cluster, its norm and its novelty.

Novelty is the Mahalanobis distance under probabilistic PCA (Tipping and Bishop, 1999), scaled to be about 1 for the
reference's own vectors.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.rows import mix
from whydrift.errors import WhydriftError
from whydrift.monitor import limits
from whydrift.monitor.features import NOT_NUMBERS, OTHER_DIMENSION, ZERO_VECTOR
from whydrift.sources.values import NULL_WORDS, is_list, is_word, only, to_numbers, to_text

CLUSTERS, CLUSTER_AXES, NOVELTY_AXES = 12, 16, 32
_SAMPLE_CELLS = 2**23
_SAME_NORM = 0.01  # rounding to half precision moves a norm by less
_WILD_NORM = 10  # times the median: one such vector would decide every axis
_LEAST_VARIANCE = 1e-4  # of an axis, over the mean of all: below it there is only rounding


def read_vectors(stored: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each row's length, 0 for null, and all their items end to end. Text such as [1, 2], {1,2} or [1 2] is a list."""
    if not is_list(stored.type):
        text = pc.utf8_trim(pc.replace_substring(to_text(stored), ",", " "), "[]{}() \t\r\n")
        stored = pc.ascii_split_whitespace(only(text, ~is_word(text, NULL_WORDS)))
    items = stored.flatten()
    if pa.types.is_nested(items.type):
        items = pa.nulls(len(items), pa.float32())
    values = items if items.type == pa.float32() else to_numbers(items).values
    with np.errstate(over="ignore"):
        single = values.to_numpy(zero_copy_only=False).astype(np.float32, copy=False)
    return pc.list_value_length(stored).fill_null(0).to_numpy(), single


def _of_length(lengths: np.ndarray, items: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have it, and their vectors."""
    fits = lengths == length
    return np.flatnonzero(fits), (items if fits.all() else items[np.repeat(fits, lengths)]).reshape(-1, length)


def _multipliers(dimension: int) -> np.ndarray:
    return mix(np.arange(dimension, dtype=np.uint64))


def _halves(vectors: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """By stripes across a fixed direction, which rounding seldom changes as it would a hash."""
    direction = _multipliers(vectors.shape[1]) / 2**64 - 0.5
    return np.floor(200 * (vectors @ direction) / norms).astype(int) % 2


def _norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=float))


@dataclass(frozen=True)
class EmbeddingEncoder:
    block_rows: ClassVar[int] = 1_024
    means: np.ndarray  # this and the next two are by half
    axes: np.ndarray  # the leading principal components
    variances: np.ndarray  # along each of them, and then along any other direction
    centres: np.ndarray  # of the clusters, largest first, on the first half's axes
    fixed_norm: np.ndarray  # where the reference's vectors were scaled to one, and otherwise NaN

    @staticmethod
    def usable(name: str, stored: pa.Array) -> tuple[np.ndarray, list[np.ndarray]]:
        """The vectors that could be learnt from, and a hash of each."""
        lengths, items = read_vectors(stored)
        keys, found = [np.zeros(0, np.uint64)], list[np.ndarray]()
        for length in np.unique(lengths[lengths > 0]).tolist():
            vectors = _of_length(lengths, items, length)[1]
            vectors = vectors[np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)]
            if length > limits.DIMENSIONS and len(vectors):
                raise WhydriftError(
                    f"`{name}` has {length:,} dimensions, and the limit is {limits.DIMENSIONS:,}. Log fewer of them."
                )
            keys.append(mix(vectors.view(np.uint32) @ _multipliers(length)))
            found += map(np.copy, vectors)  # a view would keep its block alive
        return np.concatenate(keys), found

    @staticmethod
    def sample_size(first: list[np.ndarray]) -> int:
        return _SAMPLE_CELLS // max([1_024, *map(len, first)])

    @classmethod
    def fit(cls, name: str, sample: list[np.ndarray]) -> "EmbeddingEncoder":
        from sklearn.cluster import KMeans

        lengths = np.bincount([len(vector) for vector in sample], minlength=1)
        if 2 * lengths.max() <= len(sample) or not sample:
            raise WhydriftError(
                f"`{name}` is no embedding in the reference: it needs lists of numbers, most of one length and not all "
                "zeros. Correct `features.embedding`, or choose another reference."
            )
        dimension = lengths.argmax()
        vectors = np.stack([vector for vector in sample if len(vector) == dimension])
        typical = np.median(norms := _norms(vectors))
        vectors, norms = vectors[tame := norms < _WILD_NORM * typical], norms[tame]
        halves = _halves(vectors, norms)
        parts = [vectors[halves == half] if np.ptp(halves) else vectors for half in (0, 1)]
        count = max(min(NOVELTY_AXES, int(dimension), min(map(len, parts)) // 4), 1)
        means, axes, variances = map(np.stack, zip(*(_principal(part, count) for part in parts), strict=True))
        points = np.unique((parts[1] - means[0]) @ axes[0, :CLUSTER_AXES].T, axis=0).astype(float)
        found = KMeans(int(np.clip(len(points) // 5, 1, CLUSTERS)), n_init=3, random_state=0).fit(points)
        by_size = np.argsort(-np.bincount(found.labels_), kind="stable")
        is_fixed = np.mean(np.abs(norms / typical - 1) < _SAME_NORM) > 0.99
        fixed_norm = np.array(float(f"{typical:.3g}") if is_fixed else np.nan)
        return cls(means, axes, variances, found.cluster_centers_[by_size], fixed_norm)

    @property
    def group_names(self) -> list[str]:
        return [ZERO_VECTOR, OTHER_DIMENSION, NOT_NUMBERS, *(f"cluster {at + 1}" for at in range(len(self.centres)))]

    def encode(self, stored: pa.Array) -> tuple[np.ndarray, ...]:
        """Each row's place in `group_names`, or -1 for null; its norm; and its novelty."""
        lengths, items = read_vectors(stored)
        rows, vectors = _of_length(lengths, items, self.means.shape[1])
        groups = np.where(lengths > 0, self.group_names.index(OTHER_DIMENSION), -1)
        norms, novelty = np.full((2, len(stored)), np.nan)
        found = _norms(vectors)
        groups[rows] = np.where(found == 0, *map(self.group_names.index, (ZERO_VECTOR, NOT_NUMBERS)))
        norms[rows] = np.where(np.abs(found / self.fixed_norm - 1) < _SAME_NORM, self.fixed_norm, found)
        sound = np.isfinite(found) & (found > 0)
        rows, vectors = rows[sound], vectors[sound].astype(float)
        points = (vectors - self.means[0]) @ self.axes[0, :CLUSTER_AXES].T
        nearest = ((self.centres**2).sum(axis=1) - 2 * points @ self.centres.T).argmin(axis=1)
        groups[rows] = self.group_names.index("cluster 1") + nearest
        halves = _halves(vectors, found[sound])
        for half in (0, 1):
            novelty[rows[halves != half]] = self._novelty(vectors[halves != half], half)
        return groups, norms, novelty

    def _novelty(self, vectors: np.ndarray, half: int) -> np.ndarray:
        centred = vectors - self.means[half]
        along = (centred @ self.axes[half].T) ** 2
        across = (_norms(centred) ** 2 - along.sum(axis=1)).clip(0)
        return np.sqrt(np.column_stack([along, across]) @ (1 / self.variances[half]) / vectors.shape[1])


def _principal(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from sklearn.utils.extmath import randomized_svd

    mean, dimension = vectors.mean(axis=0, dtype=float), vectors.shape[1]
    _, singular, axes = randomized_svd(centred := vectors - mean, count, random_state=0)
    along, total = singular**2 / len(vectors), (_norms(centred) ** 2).mean()
    across = (total - along.sum()) / (dimension - count) if dimension > count else np.inf
    return mean, axes, np.append(along, across).clip(_LEAST_VARIANCE * (total or mean @ mean) / dimension)
