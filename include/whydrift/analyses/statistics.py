"""Summary statistics beside the reference's. Quantiles, and the counts of uncommon values, come from the sample."""

import json
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Results, Row
from whydrift.base.privacy import FEWEST_HOLDERS
from whydrift.base.rows import KEY, categories, in_order, numbers
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.scan.bins import CategoryBins, NumericBins, ordinary

QUANTILES = {"p01": 0.01, "p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95, "p99": 0.99}
COMMONEST = 5


@dataclass(frozen=True)
class Summary:
    """Of one column, in the reference or on a day."""

    row_count: int
    null_count: int
    commonest: str
    commonest_unseen: str | None = None
    infinite_count: int | None = None
    special_count: int | None = None
    mean: float | None = None
    variance: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    quantiles: tuple[float, ...] = ()  # at QUANTILES
    reason: str | None = None

    def cells(self, prefix: str = "") -> Row:
        figures = vars(self) | dict(zip(QUANTILES, self.quantiles, strict=False))
        return {prefix + name: value for name, value in figures.items() if name not in ("quantiles", "reason")}


@dataclass(frozen=True)
class ReferenceStatistics:
    name: ClassVar[str] = "statistics/3"
    by_feature: dict[str, Summary]

    @classmethod
    def fit(cls, reference: Reference) -> "ReferenceStatistics":
        return cls(_describe(reference, reference.scan))


def summarise(reference: Reference, day: Day) -> Results:
    usual, rows = reference[ReferenceStatistics].by_feature, []
    for name, summary in _describe(reference, day.scan).items():
        bins, novel = reference.plan.bins[name], day.scan.columns[name].novel
        row: Row = {"feature": name, "kind": bins.kind, "reason": summary.reason}
        if isinstance(bins, NumericBins) or bins.complete:
            row["out_of_range_count" if isinstance(bins, NumericBins) else "unseen_count"] = round(novel)
        rows.append(row | summary.cells() | usual[name].cells("reference_"))
    return Results({"feature_stats": rows})


def _describe(reference: Reference, scan: Scan) -> dict[str, Summary]:
    return {
        name: _categorical(scan, name, bins) if isinstance(bins, CategoryBins) else _numeric(scan, name, bins)
        for name in reference.monitor.feature_names + reference.monitor.prediction_columns
        for bins in [reference.plan.bins[name]]
    }


def _numeric(scan: Scan, name: str, bins: NumericBins) -> Summary:
    tally, values = scan.columns[name], in_order(numbers(scan.sample.rows, name))
    moments, special = tally.moments, round(tally.counts[len(bins.cuts) + 1 : -1].sum())
    repeated, copies = np.unique(values[1:][values[1:] == values[:-1]], return_counts=True)
    if scan.sample.weight:
        alike = np.sort(numbers(_distinct(scan), name))
        copies *= alike.searchsorted(repeated, "right") - alike.searchsorted(repeated) >= FEWEST_HOLDERS
    counted = scan.row_count, tally.nulls, _commonest(repeated, copies + 1, scan), None, round(tally.infinite), special
    if not moments.count:
        return Summary(*counted, reason="no finite values")
    quantiles, reason = (), None
    if len(ordered := ordinary(values, bins.special) if bins.special else values):
        # NumPy's default quantiles, without sorting again.
        places = np.array(list(QUANTILES.values())) * (len(ordered) - 1)
        below, above = ordered[places.astype(int)], ordered[np.ceil(places).astype(int)]
        quantiles = tuple((below + places % 1 * (above - below)).tolist())
    else:
        reason = "the finite values are too rare to sample for quantiles"
    if moments.count <= 1:
        reason = "one finite value has no variance"
    elif not np.isfinite(moments.squares):
        reason = "the values are too large for a variance"
    return Summary(*counted, moments.mean, moments.variance, moments.minimum, moments.maximum, quantiles, reason)


def _categorical(scan: Scan, name: str, bins: CategoryBins) -> Summary:
    codes, encoded = categories(scan.sample.rows, name)
    names, counts = encoded.to_numpy(zero_copy_only=False), np.bincount(codes, minlength=len(encoded) + 1)[:-1]
    exact = dict(zip(bins.labels[: bins.named], map(round, scan.columns[name].counts.tolist()), strict=False))
    if scan.sample.weight:
        counts *= np.bincount(categories(_distinct(scan), name)[0], minlength=len(encoded) + 1)[:-1] >= FEWEST_HOLDERS
        exact = {value: exact[value] for value in names[counts > 0] if value in exact}
    unseen = bins.level_of(encoded)[:-1] == -1
    counted = scan.row_count, scan.columns[name].nulls, _commonest(names, counts, scan, exact)
    reason = "categories have no mean"
    if not bins.complete:
        return Summary(*counted, reason=f"{reason}, and the reference has too many to tell which are unseen")
    return Summary(*counted, _commonest(names[unseen], counts[unseen], scan), reason=reason)


def _distinct(scan: Scan) -> pa.Table:
    """The copies of one heavy row must not pass for a common value."""
    return scan.sample.rows.take(np.unique(numbers(scan.sample.rows, KEY), return_index=True)[1])


def _commonest(values: np.ndarray, counts: np.ndarray, scan: Scan, exact: dict[str, int] | None = None) -> str:
    """A value that few rows hold is left out: it is their data, not an aggregate."""
    repeated = np.flatnonzero(counts >= FEWEST_HOLDERS)
    top = repeated[np.argsort(-counts[repeated], kind="stable")[:COMMONEST]]
    scaled = np.rint(counts[top] * scan.row_count / len(scan.sample.rows)).astype(int)
    ranked = sorted(
        (dict(zip(values[top].tolist(), scaled.tolist(), strict=True)) | (exact or {})).items(),
        key=lambda pair: (-pair[1], pair[0]),
    )
    return json.dumps(
        [{"value": value, "count": count} for value, count in ranked[:COMMONEST] if count >= FEWEST_HOLDERS],
        ensure_ascii=False,
    )
