"""Find a column that no longer goes with the others, as after a bad join, though its own distribution is unchanged.

Each feature becomes a few numeric columns, and their correlations with all other features are compared with the
reference's. Where one feature is dealt to the wrong rows, all of its correlations shrink together and no others do.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from whydrift.base.stored import Array
from whydrift.reference.baseline import Baseline, Periods
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Reference
from whydrift.scan.bins import Bins, CategoryBins

CORRELATED_ROWS, MOST_COLUMNS = 8_000, 600
WEAKEST, NEAR_COPY = 0.06, 0.8  # the correlations that count as a link, and as much the same column
INTACT, Z_LIMIT = 0.85, 5.0
TWIN = 0.85  # a rival that accounts for this much of what the best does cannot be told from it


@dataclass(frozen=True)
class LostDependence:
    feature: str
    kept: float  # the fraction of its correlations that remains
    partner: str
    before: float
    after: float

    @property
    def evidence(self) -> str:
        return (
            f"{self.feature} no longer goes with the other columns, as after a bad join: its correlation with "
            f"{self.partner} is {self.after:.2f}, usually {self.before:.2f}"
        )


@dataclass(frozen=True)
class Dependence:
    name: ClassVar[str] = "links/1"
    codebooks: dict[str, Array]  # bins × columns
    correlations: Array  # zero within a feature, and where too weak
    usual: dict[str, Baseline]

    @classmethod
    def fit(cls, reference: Reference) -> "Dependence":
        scan, bins, names = reference.scan, reference.plan.bins, reference.monitor.feature_names
        width = min(max(MOST_COLUMNS // len(names), 1), 8)
        links = cls({name: _codebook(bins[name], scan.columns[name].counts, width) for name in names}, np.zeros(0), {})
        matrix = links._encode(reference.positions, None)
        links = cls(links.codebooks, links._strong(_correlations(matrix), len(matrix)), {})
        periods = Periods.of(days_of(scan.sample.rows), reference.pooled_days)
        strength = links._by_feature(links.correlations**2)
        kept = np.array([links._by_feature(links.correlations * _correlations(matrix[rows])) for rows in periods])
        for position, name in enumerate(names):
            if strength[position]:
                shares = kept[:, position] / strength[position] if len(periods) else np.zeros(0)
                centre = min(float(shares.mean()), 1.0) if len(periods) else 1.0
                sampling = _sampling(strength[position], periods.sizes)
                links.usual[name] = Baseline.fit(
                    shares, sampling, None, centre, float(_sampling(strength[position], len(matrix)))
                )
        return links

    @property
    def _owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.codebooks)), [book.shape[1] for book in self.codebooks.values()])

    def _encode(self, positions: Mapping[str, np.ndarray], most: int | None = CORRELATED_ROWS) -> np.ndarray:
        return np.vstack([book.T.take(positions[name][:most], axis=1) for name, book in self.codebooks.items()]).T

    def _strong(self, correlations: np.ndarray, rows: float) -> np.ndarray:
        owners = self._owners
        return correlations * ((np.abs(correlations) > max(WEAKEST, 4.5 / rows**0.5)) & (owners[:, None] != owners))

    def _by_feature(self, products: np.ndarray) -> np.ndarray:
        return np.bincount(self._owners, products.sum(axis=1), len(self.codebooks))

    def without(self, features: Collection[str]) -> "Dependence":
        """With no link to these features: a broken one takes its partners' correlations with it."""
        stays = ~np.isin(self._owners, [at for at, name in enumerate(self.codebooks) if name in features])
        return replace(self, correlations=self.correlations * np.outer(stays, stays))

    def near_copies(self, feature: str) -> set[str]:
        names, owners = list(self.codebooks), self._owners
        closest = np.abs(self.correlations[owners == names.index(feature)]).max(axis=0)
        return {names[at] for at in owners[closest >= NEAR_COPY]}

    def kept(
        self, positions: Mapping[str, np.ndarray], days: Sequence[np.ndarray]
    ) -> dict[str, tuple[np.ndarray, float]]:
        """By feature: the fraction of its correlations on each day's rows, and that figure's variance for one row."""
        if not self.usual:
            return {}
        strength, kept = self._by_feature(self.correlations**2), []
        for rows in days:
            matrix = self._encode({name: cells[rows[:CORRELATED_ROWS]] for name, cells in positions.items()})
            kept.append(self._by_feature(self.correlations * (_correlations(matrix) if len(rows) > 1 else 0)))
        return {
            name: (np.array(kept)[:, at] / strength[at], float(_sampling(strength[at], 1)) / 2)
            for at, name in enumerate(self.codebooks)
            if strength[at]
        }

    def lost(
        self,
        today: Mapping[str, np.ndarray],
        ignored: Collection[str],
        reweighted: tuple[Mapping[str, np.ndarray], np.ndarray] | None,
    ) -> tuple[list[list[LostDependence]], set[str]]:
        """Each lost link with its indistinguishable rivals, and the features whose links are clearly whole.

        `reweighted` gives the reference's bins and weights after a change of population, which alters correlations too.
        """
        if not self.usual:
            return [], set()
        names, owners, matrix = list(self.codebooks), self._owners, self._encode(today)
        before, after = self.without(ignored).correlations, _correlations(matrix)
        if reweighted:
            positions, weights = reweighted[0], reweighted[1][: 2 * CORRELATED_ROWS]
            now = self._strong(
                _correlations(self._encode(positions, len(weights)), weights), weights.sum() ** 2 / (weights @ weights)
            )
            before = np.where(np.abs(now) < np.abs(before), now, before)

        found: list[list[LostDependence]] = []
        while True:
            strength, agreement = self._by_feature(before**2), self._by_feature(before * after)
            lost, whole = {}, set()
            for position in np.flatnonzero(strength).tolist():
                if not (usual := self.usual.get(names[position])):
                    continue
                kept = float(agreement[position] / strength[position])
                sampling = float(_sampling(strength[position], len(matrix)))
                if kept < INTACT * usual.centres[0] and usual.z_score(kept, sampling, 0) < -Z_LIMIT:
                    lost[position] = (1 - kept) ** 2 * strength[position], kept
                elif kept - 3 * usual.spread(sampling) > 0.6:
                    whole.add(names[position])
            if not lost or len(found) == 3:
                return found, whole
            ranked = sorted(lost, key=lambda position: -lost[position][0])
            rivals = [position for position in ranked[:3] if lost[position][0] >= TWIN * lost[ranked[0]][0]]
            found.append([_describe(names, owners, position, lost[position][1], before, after) for position in rivals])
            before = replace(self, correlations=before).without([names[at] for at in rivals]).correlations


def _describe(
    names: Sequence[str], owners: np.ndarray, position: int, kept: float, before: np.ndarray, after: np.ndarray
) -> LostDependence:
    own = owners == position
    pair = np.unravel_index((before[own] * (before[own] - after[own])).argmax(), before[own].shape)
    return LostDependence(
        names[position], kept, names[owners[pair[1]]], float(before[own][pair]), float(after[own][pair])
    )


def _codebook(bins: Bins, counts: np.ndarray, width: int) -> np.ndarray:
    """A flag for each of the commonest categories; for numbers, the rank and how extreme it is."""
    if isinstance(bins, CategoryBins):
        flags = min(width, bins.named - (bins.named == 2))
        return np.eye(bins.size, max(flags, 1), dtype=np.float32) * (flags > 0)
    ordinary = len(bins.cuts) + 1
    shares = counts[:ordinary] / max(counts[:ordinary].sum(), 1)
    rank = np.zeros(bins.size, np.float32)
    rank[:ordinary] = shares.cumsum() - shares / 2 - 0.5
    return np.column_stack([rank, np.abs(rank)][: width if np.count_nonzero(shares) > 4 else 1])


def _correlations(matrix: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    centred = matrix - np.average(matrix, axis=0, weights=weights).astype(np.float32)
    if weights is not None:
        centred *= np.sqrt(weights / weights.mean(), dtype=np.float32)[:, None]
    products = centred.T @ centred
    lengths = np.sqrt(np.diag(products))
    lengths[lengths < 1e-3 * len(matrix) ** 0.5] = np.inf  # a constant column correlates with nothing
    return products / np.outer(lengths, lengths)


def _sampling(strength: float, rows: np.ndarray | int) -> np.ndarray:
    """The variance of the fraction kept. One correlation's is at most 1/n, and a feature's are not independent."""
    return np.asarray(2 * (1 + 1 / strength) / rows)
