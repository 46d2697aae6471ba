"""The drift of the target itself, among the sampled rows that have a label."""

import numpy as np
import pyarrow as pa

from whydrift.analyses.analysis import Day
from whydrift.analyses.distances import Distances, Distribution
from whydrift.analyses.drift import Drift
from whydrift.base.findings import Results, Row
from whydrift.base.rows import numbers
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.scan.bins import NumericBins, fit_bins
from whydrift.scan.columns import tally_column


def measure_target_drift(reference: Reference, day: Day) -> Results:
    """Nothing until both sides have labels."""
    monitor, name = reference.monitor, reference.monitor.target
    if not name or not (reference.scan.labelled_count and day.scan.labelled_count):
        return Results()
    sides = [scan.sample.labelled_rows for scan in (reference.scan, day.scan)]
    column, drift = reference.plan.columns[name], Drift(name, "target")
    effective = _effective_share(reference.scan, sides[0]), _effective_share(day.scan, sides[1])
    if column.kind in ("binary", "class"):
        classes = column.choices if column.kind == "class" else ("negative", "positive")
        before, after = (np.bincount(numbers(rows, name).astype(int), minlength=len(classes)) for rows in sides)
        return _results(drift.between(monitor, before, after, classes, (), effective))
    bins = fit_bins(sides[0], name, monitor.settings_for(name), monitor.bins)
    before, after = (tally_column(rows, name, bins).counts for rows in sides)
    drift = drift.between(monitor, before, after, bins.labels, getattr(bins, "bounds", ()), effective)
    if isinstance(bins, NumericBins):
        usual = Distribution.of(numbers(sides[0], name), bins, before)
        if usual and (today := Distribution.of(numbers(sides[1], name), bins, after)):
            return _results(drift, Distances.between(name, usual, today))
    return _results(drift)


def _effective_share(scan: Scan, sampled: pa.Table) -> float:
    return min(scan.labelled_count * scan.effective_share / len(sampled), 1)


def _results(drift: Drift, *distances: Distances) -> Results:
    def row(record: object) -> Row:
        return {name: cell for name, cell in vars(record).items() if name not in ("feature", "role", "reason", "bins")}

    return Results({"target_drift": list(map(row, (drift, *distances))), "target_bins": list(map(row, drift.bins))})
