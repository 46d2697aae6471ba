"""The population stability index: Σ (new − ref) · ln(new / ref) over the shares of the reference's bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import chdtrc, rel_entr

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Results, Row
from whydrift.base.privacy import FEWEST_HOLDERS
from whydrift.monitor import Monitor
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.scan.bins import CategoryBins

Bounds = Sequence[tuple[float, float]]


def psi_parts(reference: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Each bin's part, along the last axis. An empty bin counts as half a row; one empty on both sides adds nothing."""
    before, after = (
        np.where(counts > 0, counts, 0.5) / counts.sum(axis=-1, keepdims=True) for counts in (reference, current)
    )
    return np.where(reference + current > 0, (after - before) * np.log(after / before), 0.0)


@dataclass(frozen=True)
class Psi:
    value: float
    p_value: float
    parts: np.ndarray

    @classmethod
    def of(cls, reference: np.ndarray, current: np.ndarray, effective: tuple[float, float] = (1, 1)) -> "Psi":
        """`effective` is each side's effective sample size, as a share of its rows."""
        parts = psi_parts(reference, current)
        value, freedom = float(parts.sum()), np.count_nonzero(reference + current) - 1
        scale = 1 / (reference.sum() * effective[0]) + 1 / (current.sum() * effective[1])
        return cls(value, float(chdtrc(freedom, value / scale)) if freedom else 1.0, parts)


def jensen_shannon(reference: np.ndarray, current: np.ndarray) -> float:
    """The distance, in base 2: 0 for equal shares, and 1 for two sides that have no bin in common."""
    shares = np.array([reference / reference.sum(), current / current.sum()])
    return float(np.sqrt(max(rel_entr(shares, shares.mean(axis=0)).sum() / np.log(4), 0)))


def band(psi: float, limits: tuple[float, float]) -> str:
    return "stable" if psi < limits[0] else "moderate" if psi < limits[1] else "major"


@dataclass(frozen=True)
class BinDrift:
    """A row of `feature_bins`."""

    feature: str
    position: int
    label: str
    reference_count: int
    row_count: int
    psi_part: float
    lower: float | None = None
    upper: float | None = None


@dataclass(frozen=True)
class Drift:
    """A row of `feature_drift`, with its bins."""

    feature: str
    role: Literal["feature", "prediction", "target"]
    psi: float | None = None
    band: str | None = None
    p_value: float | None = None
    jensen_shannon: float | None = None
    reason: str | None = None
    bins: tuple[BinDrift, ...] = ()

    def between(
        self,
        monitor: Monitor,
        before: np.ndarray,
        after: np.ndarray,
        labels: Sequence[str],
        bounds: Bounds = (),
        effective: tuple[float, float] = (1, 1),
    ) -> "Drift":
        """With the figures of these counts by bin."""
        psi, name, edges = Psi.of(before, after, effective), self.feature, dict(enumerate(bounds))
        bins = tuple(
            BinDrift(name, at, labels[at], round(before[at]), round(after[at]), part, *edges.get(at, ()))
            for at, part in enumerate(psi.parts.tolist())
            if before[at] or after[at]
        )
        limits = monitor.settings_for(name).bands or monitor.bands
        figures = psi.value, band(psi.value, limits), psi.p_value, jensen_shannon(before, after)
        return Drift(name, self.role, *figures, bins=bins)


@dataclass(frozen=True)
class Influence:
    """Columns of `feature_drift`."""

    feature: str
    importance: float | None
    impact: float | None
    unusual: bool


def as_tables(drifts: Sequence[Drift]) -> dict[str, list[Row]]:
    return {
        "feature_drift": [{name: value for name, value in vars(each).items() if name != "bins"} for each in drifts],
        "feature_bins": [vars(each) for drift in drifts for each in drift.bins],
    }


def drift_of(reference: Reference, scan: Scan, name: str) -> Drift:
    drift = Drift(name, "prediction" if name in reference.monitor.prediction_columns else "feature")
    if reference.scan.lacks(name) or scan.lacks(name):
        return replace(drift, reason=f"absent from the {'day' if scan.lacks(name) else 'reference'}")
    bins, before, after = reference.plan.bins[name], reference.scan.columns[name], scan.columns[name]
    effective = before.effective_share, after.effective_share
    labels = bins.labels
    if isinstance(bins, CategoryBins):
        is_rare = np.maximum(before.counts * effective[0], after.counts * effective[1])[: bins.named] < FEWEST_HOLDERS
        labels = [f"(rare {at + 1})" if rare else labels[at] for at, rare in enumerate(is_rare)] + labels[bins.named :]
    return drift.between(reference.monitor, before.counts, after.counts, labels, getattr(bins, "bounds", ()), effective)


def measure_drift(reference: Reference, day: Day) -> Results:
    names = dict.fromkeys(reference.monitor.feature_names + reference.task.steady_predictions)
    return Results(as_tables([drift_of(reference, day.scan, name) for name in names]))
