"""How often ids repeat, and which versions of the model scored them.

The ids with the lowest keys are kept, each with all its rows: a k-minimum-values sketch (Bar-Yossef et al., 2002).
Its figures are exact up to `SIZE` ids, and within about 2% beyond. An id counts anew on each day.
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from whydrift.base.rows import DAY, ID, STAMP, day_keys, mix, numbers, row_hashes
from whydrift.base.stored import Array
from whydrift.monitor import Monitor
from whydrift.scan.keys import distinct, highest_kept
from whydrift.scan.plan import Plan
from whydrift.scan.segments import groups

SIZE = 4096


@dataclass(frozen=True)
class IdSample:
    """One entry for each id and version."""

    keys: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    versions: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # positions among the names
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    names: tuple[str | None, ...] = ()

    @classmethod
    def of(cls, table: pa.Table, hashes: np.ndarray, monitor: Monitor) -> "IdSample":
        """Without an id, a row is known by its `hashes`; or among several versions, by its time and features."""
        version = monitor.model_version if monitor.model_version in table.column_names else None
        known, keys = np.ones(len(table), bool), hashes
        if ID in table.column_names:
            known = numbers(table, ID) != 0
            keys = mix(numbers(table, ID) + day_keys(table))
        elif version:
            features = [name for name in monitor.feature_names if name != version and name in table.column_names]
            keys = row_hashes(table.select([*features, DAY, STAMP]))
        rows = np.flatnonzero(known & (keys <= highest_kept(keys[known], SIZE)))
        versions = np.zeros(len(rows), np.int64)
        names: list[str | None] = [] if version else [None]
        for conditions, own in groups(table.select([version]).take(rows), (version,), Plan({}, {})) if version else ():
            versions[own] = len(names)
            names.append(conditions[0][1])
        return cls(keys[rows], versions, np.ones(len(rows), np.int64), tuple(names)).merge(cls())

    def merge(self, other: "IdSample") -> "IdSample":
        names, parts = sorted({*self.names, *other.names}, key=repr), (self, other)
        position = {name: at for at, name in enumerate(names)}
        keys, counts = np.concatenate([self.keys, other.keys]), np.concatenate([self.counts, other.counts])
        versions = np.concatenate([np.array([position[n] for n in part.names], int)[part.versions] for part in parts])
        kept = np.flatnonzero(keys <= highest_kept(keys, SIZE))
        kept = kept[np.lexsort([versions[kept], keys[kept]])]
        keys, versions = keys[kept], versions[kept]
        starts = np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]) | (versions[1:] != versions[:-1])][: len(keys)])
        return IdSample(keys[starts], versions[starts], np.add.reduceat(counts[kept], starts), tuple(names))

    @property
    def distinct(self) -> int:
        """The rows, with the copies that one version logged counted once."""
        if len(distinct(self.keys)) < SIZE:
            return len(self.keys)
        return round(len(self.keys) * 2.0**64 / float(self.keys[-1]))

    @property
    def repeated_share(self) -> float | None:
        """Of the distinct rows, those that one version logged more than once."""
        return float((self.counts > 1).mean()) if len(self.keys) else None

    def shared_by_version(self) -> dict[str | None, float]:
        """The share of each version's rows that another version scored too."""
        _, of_key, scorers = np.unique(self.keys, return_inverse=True, return_counts=True)
        rows, shared = (
            np.bincount(self.versions, counts, len(self.names))
            for counts in (self.counts, self.counts * (scorers[of_key] > 1))
        )
        return {name: float(shared[at] / rows[at]) for at, name in enumerate(self.names) if rows[at]}
