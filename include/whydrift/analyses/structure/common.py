"""What the analyses of structure share: periods, the bar for a surprise, and lists in sentences."""

import json
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Suspect
from whydrift.reference.baseline import FEWEST_PERIODS, Baseline, Periods
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.tasks.space import Space

UNUSUAL_Z = 4.0  # standard deviations of ordinary variation
MOST_NAMED, LEAST_PART = 3, 0.1


def one_period(reference: Reference, day: date) -> int:
    return reference.pooled_days


def two_periods(reference: Reference, day: date) -> int:
    return 2 * reference.pooled_days


def earlier_scans(day: Day, least_age: int, most_age: int) -> list[Scan]:
    """The latest first."""
    return [
        scan
        for other, scan in sorted(day.earlier.items(), reverse=True)
        if least_age <= (day.date - other).days <= most_age
    ]


def reference_periods(reference: Reference) -> Periods:
    return Periods.of(days_of(reference.scan.sample.rows), reference.pooled_days)


def usual_figure(periods: Periods, values: np.ndarray, sampling: np.ndarray, otherwise: float) -> Baseline:
    """For a figure that is not a mean, and so centres on what a period shows. NaN marks a period that has none."""
    seen = np.isfinite(values)
    centre = float(values[seen].mean()) if seen.sum() >= FEWEST_PERIODS else otherwise
    weekdays = None if periods.weekdays is None else periods.weekdays[seen]
    return Baseline.fit(values[seen], sampling[seen], weekdays, centre, 0.0)


def leading(parts: np.ndarray) -> list[int]:
    """The positions of the few largest parts of a sum."""
    order = np.argsort(-parts, kind="stable")[:MOST_NAMED].tolist()
    return [position for position in order if parts[position] > 0 and parts[position] >= LEAST_PART * parts.max()]


def axis_names(space: Space, axes: Iterable[int]) -> list[str]:
    return [space.names[axis] for axis in axes]


def suspects_of(space: Space, parts: np.ndarray, evidence: str) -> tuple[Suspect, ...]:
    """The features behind the largest parts. `evidence` follows each one's name and share."""
    features, of_axis = np.unique(space.features, return_inverse=True)
    totals = np.bincount(of_axis, parts.clip(0))
    shares = totals / (totals.sum() or 1)
    return tuple(
        Suspect(str(features[i]), f"{features[i]} accounts for {shares[i]:.0%} of {evidence}", float(shares[i]))
        for i in leading(shares)
    )


def in_words(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def as_json(names: Sequence[str]) -> str:
    return json.dumps(list(names), ensure_ascii=False)
