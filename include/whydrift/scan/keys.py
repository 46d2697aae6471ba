"""The lowest of some hashes, by which rows, ids and labels are sampled."""

import numpy as np

NO_LIMIT = 2**64 - 1


def distinct(keys: np.ndarray) -> np.ndarray:
    """In order. `np.unique` hashes integers, which takes ten times as long."""
    ordered = np.sort(keys)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def lowest(keys: np.ndarray, count: int) -> np.ndarray:
    """The lowest distinct keys, in order. Keys are uniform, so only a few usually need sorting."""
    found = distinct(keys[keys <= min(2**64 * 2 * count // max(len(keys), 1), NO_LIMIT)])
    return (distinct(keys) if len(found) < count < len(keys) / 2 else found)[:count]


def highest_kept(keys: np.ndarray, count: int) -> int:
    """Where the lowest `count` distinct keys are kept."""
    return int(kept[-1]) if 0 < len(kept := lowest(keys, count)) == count else NO_LIMIT
