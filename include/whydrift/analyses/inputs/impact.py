"""How far a feature's drift moved the predictions.

Each of the day's values is put back to the nearest that would restore the reference's distribution, and the surrogate
says how the scores would differ.
"""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from whydrift.base.rows import in_order
from whydrift.reference.baseline import FEWEST_PERIOD_ROWS
from whydrift.reference.design import UNSEEN, design
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import PermutationImportance, Surrogate, WhatIfScores, scored
from whydrift.scan.bins import CategoryBins
from whydrift.tasks import Supervised

QUIET_ROWS, CLOSE_ROWS, REFIT_ROWS, SHAPE_ROWS = 250, 2_000, 4_000, 10_000
REFIT_FEATURES = 15


def impact_of(reference: Reference, displacement: float | None) -> float | None:
    """How far the scores moved, as a root mean square, in their standard deviations."""
    variance = reference[PermutationImportance].score_variance
    return (displacement / variance) ** 0.5 if displacement is not None and variance else None


class Impacts:
    """Scores as they are, less scores with one feature put back."""

    def __init__(self, reference: Reference, rows: pa.Table, changed: Collection[str]) -> None:
        task, importance = reference.task_as(Supervised), reference[PermutationImportance]
        assert importance.surrogate
        self.reference, self.task, self.changed = reference, task, changed
        self.rows, self.before = scored(task, rows), scored(task, reference.scan.sample.rows)
        self.quiet = self._close = WhatIfScores(importance.surrogate, task, reference.plan, self.rows[:QUIET_ROWS])
        if changed:
            # Fitted on both periods: the reference alone cannot know what the model does with values it never had.
            leaned_on = sorted(importance.by_feature, key=lambda name: -importance.by_feature[name])[:REFIT_FEATURES]
            names = [name for name in reference.monitor.feature_names if name in changed or name in leaned_on]
            parts = [self.before[:REFIT_ROWS], self.rows[:REFIT_ROWS]]
            self._close = self.what_if(self.rows, Surrogate.fit(task, reference.plan, names, parts, rounds=40))

    @classmethod
    def of(cls, reference: Reference, rows: pa.Table, changed: Collection[str]) -> "Impacts | None":
        task = reference.task_as(Supervised)
        if reference[PermutationImportance].surrogate and len(scored(task, rows)) >= FEWEST_PERIOD_ROWS:
            return cls(reference, rows, changed)
        return None

    def what_if(self, rows: pa.Table, surrogate: Surrogate | None = None, most: int = CLOSE_ROWS) -> WhatIfScores:
        return WhatIfScores(surrogate or self._close.surrogate, self.task, self.reference.plan, rows[:most])

    def importance(self, name: str) -> float:
        """Near-copies stand in for each other in the reference, so today's rows may show more."""
        return max(self.reference[PermutationImportance].by_feature[name], self._close.importance(name))

    def displacement(self, name: str, what_if: WhatIfScores | None = None) -> np.ndarray:
        what_if = what_if or (self._close if name in self.changed else self.quiet)
        if not what_if.uses(name):
            return np.zeros_like(what_if.scores)
        plan = self.reference.plan
        usual, today = (design(plan, rows[:SHAPE_ROWS], [name])[:, 0] for rows in (self.before, self.rows))
        restore = _restore_categories if isinstance(plan.bins[name], CategoryBins) else _restore_numbers
        return -what_if.change(name, restore(what_if.values(name), today, usual, np.random.default_rng(0)))


def _restore_numbers(values: np.ndarray, today: np.ndarray, usual: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each value becomes the reference's of the same rank. A surplus of nulls, or of values, is drawn afresh."""
    ordered, wanted = in_order(today), in_order(usual)
    if not len(wanted):
        return np.full(len(values), np.nan)
    null, chance = np.isnan(values), rng.random((2, len(values)))
    first, last = np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right")
    rank = np.where(null, chance[0], (first + chance[0] * (last - first)) / max(len(ordered), 1))
    restored = wanted[np.minimum((rank * len(wanted)).astype(np.intp), len(wanted) - 1)]
    filled, filled_before = len(ordered) / len(today), len(wanted) / len(usual)
    to_null = np.where(null, chance[1] * (1 - filled) < 1 - filled_before, chance[1] * filled > filled_before)
    return np.where(to_null, np.nan, restored)


def _restore_categories(
    values: np.ndarray, today: np.ndarray, usual: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The surplus of each category goes to those that fell short."""
    null = UNSEEN + 1
    codes, today, usual = (np.nan_to_num(each, nan=null).astype(np.intp) for each in (values, today, usual))
    now, before = (np.bincount(each, minlength=null + 1) / len(each) for each in (today, usual))
    if (shortfall := np.maximum(before - now, 0)).any():
        surplus = rng.random(len(codes)) * now[codes] > before[codes]
        codes[surplus] = rng.choice(null + 1, int(surplus.sum()), p=shortfall / shortfall.sum())
    return np.where(codes == null, np.nan, codes)
