"""The population stability index: Σ (new − ref) · ln(new / ref) over the shares of the reference's bins."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Results, Row
from whydrift.reference.fitted import Reference
from whydrift.scan.bins import Bins, NumericBins


def psi_parts(reference: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Each bin's part, along the last axis. An empty bin counts as half a row; one empty on both sides adds nothing."""
    before, after = (np.maximum(counts, 0.5) / counts.sum(axis=-1, keepdims=True) for counts in (reference, current))
    return np.where(reference + current > 0, (after - before) * np.log(after / before), 0.0)


@dataclass(frozen=True)
class Psi:
    value: float
    p_value: float
    parts: np.ndarray

    @classmethod
    def of(cls, reference: np.ndarray, current: np.ndarray) -> "Psi":
        parts = psi_parts(reference, current)
        value, freedom = float(parts.sum()), np.count_nonzero(reference + current) - 1
        scale = 1 / reference.sum() + 1 / current.sum()
        return cls(value, float(chdtrc(freedom, value / scale)) if freedom else 1.0, parts)


def band(psi: float, limits: tuple[float, float]) -> str:
    return "stable" if psi < limits[0] else "moderate" if psi < limits[1] else "major"


def measure_drift(reference: Reference, day: Day) -> Results:
    monitor = reference.monitor
    drift: list[Row] = []
    by_bin: list[Row] = []
    for name in dict.fromkeys(monitor.feature_names + reference.task.steady_predictions):
        row: Row = {"feature": name, "role": "prediction" if name in monitor.prediction_columns else "feature"}
        if reference.scan.lacks(name) or day.scan.lacks(name):
            drift.append(row | {"reason": f"absent from the {'day' if day.scan.lacks(name) else 'reference'}"})
            continue
        before, after = reference.scan.columns[name].counts, day.scan.columns[name].counts
        psi = Psi.of(before, after)
        limits = monitor.settings_for(name).bands or monitor.bands
        drift.append(row | {"psi": psi.value, "band": band(psi.value, limits), "p_value": psi.p_value})
        by_bin += _bin_rows(name, reference.plan.bins[name], before, after, psi)
    return Results({"feature_drift": drift, "feature_bins": by_bin})


def _bin_rows(name: str, bins: Bins, before: np.ndarray, after: np.ndarray, psi: Psi) -> Iterator[Row]:
    bounds = dict(enumerate(bins.bounds)) if isinstance(bins, NumericBins) else {}
    for position in np.flatnonzero(before + after).tolist():
        lower, upper = bounds.get(position, (None, None))
        yield {
            "feature": name,
            "position": position,
            "label": bins.labels[position],
            "lower": lower,
            "upper": upper,
            "reference_count": int(before[position]),
            "row_count": int(after[position]),
            "psi_part": float(psi.parts[position]),
        }
