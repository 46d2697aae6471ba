"""Tell a change of population from a change in one column.

When different cases arrive, the columns that go with a feature move with it, by just what reweighting the reference on
that feature predicts. When a column alone is altered, they stay where they were. The feature whose reweighting best
accounts for all the rest is the driver of the shift, and those that it accounts for are its correlates.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from whydrift.reference.drift import LEAST_DISTANCE, DriftBaseline, distance

MOST_CANDIDATES, MOST_DRIVERS = 12, 4
LEAST_BACKING = 0.7  # a backing beyond this, either way, is not chance
_HEAVIEST = 50


@dataclass(frozen=True)
class Driver:
    feature: str
    ratios: np.ndarray  # by bin: the weight that turns the reference, as earlier drivers left it, into the day
    backing: float


@dataclass(frozen=True)
class Shift:
    drivers: tuple[Driver, ...]
    alone: dict[str, float]  # features that moved while their companions did not, with their negative backing

    def weights(self, positions: Mapping[str, np.ndarray], drivers: int | None = None) -> np.ndarray | None:
        """For reference rows, from their bins."""
        ratios = [driver.ratios[positions[driver.feature]] for driver in self.drivers[:drivers]]
        return np.prod(ratios, axis=0) if ratios else None


def explain_shift(
    moved: Sequence[str],
    witnesses: Sequence[str],
    today: Mapping[str, np.ndarray],
    positions: Mapping[str, np.ndarray],
    drift_baselines: Mapping[str, DriftBaseline],
    weekday: int,
) -> Shift:
    """`moved` is by falling distance, `today` holds counts by bin, and `positions` the bins of reference rows."""
    rows = len(positions[moved[0]])
    plain = {name: np.bincount(positions[name], minlength=len(today[name])) + 1e-9 for name in witnesses}
    scale = 1 / rows + 1 / today[moved[0]].sum()
    noise = {
        name: (np.count_nonzero(today[name]) + 3) * scale + 2 * drift_baselines[name].between_days + 0.002
        for name in witnesses
    }

    def predicted(weights: np.ndarray) -> dict[str, np.ndarray]:
        """The weekday's usual counts, changed as the weights change the reference's."""
        return {
            name: drift_baselines[name].counts[weekday]
            * (np.bincount(positions[name], weights, len(today[name])) + 1e-9)
            / plain[name]
            for name in witnesses
        }

    def misfit(counts: Mapping[str, np.ndarray]) -> dict[str, float]:
        # Logarithms, so that no one witness, which may itself be broken, outvotes the others.
        return {name: float(np.log(distance(counts[name], today[name]) + noise[name])) for name in witnesses}

    weights, drivers, alone = np.ones(rows), list[Driver](), dict[str, float]()
    candidates = list(moved[:MOST_CANDIDATES])
    while candidates and len(drivers) < MOST_DRIVERS:
        counts = predicted(weights)
        before, trials = misfit(counts), {}
        for name in candidates:
            if drivers and distance(counts[name], today[name]) < max(3 * noise[name], LEAST_DISTANCE):
                continue
            shares = [each / each.sum() for each in (today[name], counts[name])]
            ratios = np.minimum((shares[0] + 1e-6) / (shares[1] + 1e-6), _HEAVIEST)
            after = misfit(predicted(weights * ratios[positions[name]]))
            gains = {other: before[other] - after[other] for other in witnesses}
            own = gains.pop(name)
            # Wide tables have many witnesses that know nothing, and their noise would add up.
            trials[name] = own, Driver(name, ratios, sum(gain for gain in gains.values() if abs(gain) > 0.2))
        backed = [trial for trial in trials.values() if trial[1].backing > LEAST_BACKING]
        neutral = [trial for trial in trials.values() if trial[1].backing > -LEAST_BACKING]
        alone = {name: driver.backing for name, (_, driver) in trials.items() if driver.backing <= -LEAST_BACKING}
        if not neutral:
            break
        _, best = max(backed or neutral, key=lambda trial: trial[0] + trial[1].backing)
        drivers.append(best)
        weights = weights * best.ratios[positions[best.feature]]
        candidates = [name for name in trials if name != best.feature]
    return Shift(tuple(drivers), alone)
