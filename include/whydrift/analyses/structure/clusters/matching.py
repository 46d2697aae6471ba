"""Which of one period's clusters is which of another's, whatever their ids."""

from dataclasses import dataclass

import numpy as np

from whydrift.tasks.clustering import Clusters

ALIKE_SHARES = 1.5  # the largest ratio of sizes at which a far cluster with another id is still the same one
LEAST_PIECE = 0.2  # of a cluster, for sizes alone to show that it was lost to another


@dataclass(frozen=True)
class Matching:
    """By position. Each cluster of now has at most one partner among those of before, and the reverse."""

    partners: dict[int, int]  # now: before
    split_from: dict[int, int]  # a new cluster: the one of before that it was part of
    merged_into: dict[int, int]  # a lost cluster: the one of now that it is part of


def radius(clusters: Clusters) -> float:
    """The root mean square distance from a row to its centroid. Kept above zero, since it is a unit."""
    return float(np.sqrt(max(clusters.within.sum(), 1e-4 * clusters.between.sum(), 1e-18)))


def match(now: Clusters, before: Clusters) -> Matching:
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    if not (len(now) and len(before)):
        return Matching({}, {}, {})
    # Spreads count beside centroids, to tell apart clusters that lie one within the other.
    mine, theirs = (np.hstack([side.centroids, np.sqrt(side.variances)]) for side in (now, before))
    distances, unit = cdist(mine, theirs), radius(before)
    chance = 2 * unit * np.sqrt(1 / now.counts[:, None].clip(1) + 1 / before.counts.clip(1))
    same_id = np.array(now.names)[:, None] == np.array(before.names)
    # Distances are not squared, or one far cluster would shift a whole chain of others by one.
    pairs = dict(zip(*(side.tolist() for side in linear_sum_assignment(distances - same_id * chance)), strict=True))

    room = np.sort(cdist(theirs, theirs), axis=1)[:, 1] / 2 if len(before) > 1 else np.array([unit])
    close = {i: j for i, j in pairs.items() if distances[i, j] <= room[j] + chance[i, j]}
    split_from = _pieces(now, before, pairs, set(close))
    merged_into = _pieces(before, now, {j: i for i, j in pairs.items() if i not in split_from}, set(close.values()))
    ids_hold = 2 * sum(same_id[pair] for pair in close.items()) >= len(close)

    def holds(i: int, j: int) -> bool:
        if i in split_from or j in merged_into:
            return False
        if i in close or j in split_from.values() or i in merged_into.values():
            return True
        alike = 1 / ALIKE_SHARES <= now.shares[i] / before.shares[j] <= ALIKE_SHARES
        return bool(same_id[i, j] or (alike and not (ids_hold and close)))

    return Matching({i: j for i, j in pairs.items() if holds(i, j)}, split_from, merged_into)


def _pieces(parts: Clusters, wholes: Clusters, pairs: dict[int, int], settled: set[int]) -> dict[int, int]:
    """The unsettled parts that make up a whole together with its partner. Read backwards, a split is a merge."""
    found: dict[int, int] = {}
    centroids, shares, whole_centroids, whole_shares = parts.centroids, parts.shares, wholes.centroids, wholes.shares

    def distances(piece: int, part: np.ndarray, whole: np.ndarray) -> list[np.ndarray]:
        """To each whole: from its partner alone, from that joined with the piece, and from the piece."""
        joined = (parts.sums[part] + parts.sums[piece]) / (parts.counts[part] + parts.counts[piece])[:, None]
        points = (centroids[part], joined, centroids[piece])
        return [np.linalg.norm(each - whole_centroids[whole], axis=1) for each in points]

    def precedence(piece: int) -> tuple[bool, float, int]:
        """Of two halves the one that has a partner keeps it, and a true piece goes before one that fits by chance."""
        if piece not in pairs or len(pairs) < 2:
            return piece in pairs, 0, piece
        alone, together, _ = distances(piece, *np.array([pair for pair in pairs.items() if pair[0] != piece]).T)
        return True, float(np.min(together / (alone + 1e-300))), piece

    for piece in sorted(set(range(len(parts))) - settled, key=precedence):
        others = [(part, whole) for part, whole in pairs.items() if part != piece and part not in found]
        if not others or pairs.get(piece) in found.values():
            continue
        part, whole = np.array(others).T
        alone, together, away = distances(piece, part, whole)
        best, nearest = np.argmin(together / (alone + 1e-300)), np.argmin(away)
        size, whole_size = shares[piece], whole_shares[whole[nearest]]
        # A piece takes its rows from one cluster; a newcomer lowers every share alike.
        lost_rows = whole_size - shares[part[nearest]] > size * (1 + whole_size) / 2
        if together[best] < alone[best] / 2:
            found[piece] = int(whole[best])
        elif lost_rows and part[nearest] in settled and LEAST_PIECE <= size / whole_size <= 1 and len(wholes) > 1:
            found[piece] = int(whole[nearest])
    return found
