"""How far a numeric column's distribution has moved: Wasserstein's distance, and Kolmogorov and Smirnov's.

The tally says exactly how many values each bin holds, and the sample says where they lie within it. Bins alone
would not do: they cannot see how far the values in an outer bin have gone.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Results
from whydrift.base.rows import numbers
from whydrift.base.stored import Array
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.scan.bins import NumericBins
from whydrift.scan.precision import as_single, is_any_of

STEPS = 500


@dataclass(frozen=True)
class Distribution:
    """The finite values that are no special code, in STEPS ascending parts of equal weight."""

    middles: Array
    means: Array

    @classmethod
    def of(cls, sample: np.ndarray, bins: NumericBins, counts: np.ndarray) -> "Distribution | None":
        values = np.sort(sample[~is_any_of(sample, bins.special)] if bins.special else sample)
        sampled = np.diff(values.searchsorted([*bins.limits, np.inf], "right"), prepend=0)
        weights = np.repeat(counts[: len(sampled)] / sampled.clip(1), sampled)
        finite = slice(values.searchsorted(-np.inf, "right"), values.searchsorted(np.inf))
        if not len(values := values[finite]):
            return None
        ends = weights[finite].cumsum()
        steps, centre = np.linspace(0, ends[-1], STEPS + 1), values[len(values) // 2]
        with np.errstate(over="ignore", invalid="ignore"):
            sums = ((values - centre) * weights[finite]).cumsum()
            at = ends.searchsorted(steps)
            means = centre + np.diff(sums[at] - (ends[at] - steps) * (values[at] - centre)) / steps[1]
        return cls(as_single(values[ends.searchsorted(steps[1:] - steps[1] / 2)]), means)


@dataclass(frozen=True)
class Distances:
    """Columns of `feature_drift`."""

    feature: str
    wasserstein: float
    kolmogorov_smirnov: float

    @classmethod
    def between(cls, feature: str, before: Distribution, after: Distribution) -> "Distances":
        points = np.concatenate([before.middles, after.middles])
        gaps = before.middles.searchsorted(points, "right") - after.middles.searchsorted(points, "right")
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(feature, float(np.abs(after.means - before.means).mean()), int(np.abs(gaps).max()) / STEPS)


def _distributions(reference: Reference, scan: Scan) -> dict[str, Distribution]:
    return {
        name: found
        for name in reference.monitor.stored_features + reference.task.steady_predictions
        if isinstance(bins := reference.plan.bins[name], NumericBins)
        and (found := Distribution.of(numbers(scan.sample.rows, name), bins, scan.columns[name].counts))
    }


@dataclass(frozen=True)
class ReferenceDistributions:
    name: ClassVar[str] = "distributions/1"
    by_feature: dict[str, Distribution]

    @classmethod
    def fit(cls, reference: Reference) -> "ReferenceDistributions":
        return cls(_distributions(reference, reference.scan))


def measure_distances(reference: Reference, day: Day) -> Results:
    usual, today = reference[ReferenceDistributions].by_feature, _distributions(reference, day.scan)
    distances = [Distances.between(name, usual[name], today[name]) for name in today if name in usual]
    return Results({"feature_drift": list(map(vars, distances))})
