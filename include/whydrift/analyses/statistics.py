"""Summary statistics beside the reference's. Quantiles, and the counts of uncommon values, come from the sample."""

import json
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Results, Row
from whydrift.base.rows import categories, in_order, numbers
from whydrift.reference.fitted import Reference
from whydrift.scan import Scan
from whydrift.scan.bins import CategoryBins, NumericBins, ordinary

QUANTILES = {"p01": 0.01, "p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95, "p99": 0.99}
COMMONEST = 5


@dataclass(frozen=True)
class ReferenceStatistics:
    name: ClassVar[str] = "statistics/1"
    by_feature: dict[str, Row]

    @classmethod
    def fit(cls, reference: Reference) -> "ReferenceStatistics":
        return cls(_describe(reference, reference.scan))


def summarise(reference: Reference, day: Day) -> Results:
    usual = reference[ReferenceStatistics].by_feature
    rows = []
    for name, row in _describe(reference, day.scan).items():
        bins, tally = reference.plan.bins[name], day.scan.columns[name]
        novel = {"out_of_range_count": tally.novel}
        if isinstance(bins, CategoryBins):
            novel = {"unseen_count": tally.novel} if bins.complete else {}
        beside = {f"reference_{key}": value for key, value in usual[name].items() if key != "reason"}
        rows.append({"feature": name, "kind": bins.kind} | novel | row | beside)
    return Results({"feature_stats": rows})


def _describe(reference: Reference, scan: Scan) -> dict[str, Row]:
    described = {}
    for name in dict.fromkeys(reference.monitor.feature_names + reference.monitor.prediction_columns):
        bins = reference.plan.bins[name]
        detail = _categorical(scan, name, bins) if isinstance(bins, CategoryBins) else _numeric(scan, name, bins)
        described[name] = {"row_count": scan.row_count, "null_count": scan.columns[name].nulls} | detail
    return described


def _numeric(scan: Scan, name: str, bins: NumericBins) -> Row:
    tally, values = scan.columns[name], in_order(numbers(scan.sample.rows, name))
    moments = tally.moments
    repeated, copies = np.unique(values[1:][values[1:] == values[:-1]], return_counts=True)
    row: Row = {
        "infinite_count": tally.infinite,
        "special_count": int(tally.counts[len(bins.cuts) + 1 : -1].sum()),
        "commonest": _commonest(repeated, copies + 1, scan),
    }
    if not moments.count:
        return row | {"reason": "no finite values"}
    row |= {"mean": moments.mean, "variance": moments.variance, "minimum": moments.minimum, "maximum": moments.maximum}
    if len(ordered := ordinary(values, bins.special) if bins.special else values):
        # NumPy's default quantiles, without sorting again.
        places = np.array(list(QUANTILES.values())) * (len(ordered) - 1)
        below, above = ordered[places.astype(int)], ordered[np.ceil(places).astype(int)]
        row |= zip(QUANTILES, (below + places % 1 * (above - below)).tolist(), strict=True)
    else:
        row["reason"] = "the finite values are too rare to sample for quantiles"
    if moments.count == 1:
        row["reason"] = "one finite value has no variance"
    elif not np.isfinite(moments.squares):
        row["reason"] = "the values are too large for a variance"
    return row


def _categorical(scan: Scan, name: str, bins: CategoryBins) -> Row:
    codes, encoded = categories(scan.sample.rows, name)
    names, counts = encoded.to_numpy(zero_copy_only=False), np.bincount(codes, minlength=len(encoded) + 1)[:-1]
    exact = dict(zip(bins.labels[: bins.named], scan.columns[name].counts.tolist(), strict=False))
    unseen = bins.level_of(encoded)[:-1] == -1
    row = {"commonest": _commonest(names, counts, scan, exact), "reason": "categories have no mean"}
    if not bins.complete:
        return row | {"reason": "categories have no mean, and the reference has too many to tell which are unseen"}
    return row | {"commonest_unseen": _commonest(names[unseen], counts[unseen], scan)}


def _commonest(values: np.ndarray, counts: np.ndarray, scan: Scan, exact: dict[str, int] | None = None) -> str:
    """A value seen once is left out: it is one row's data, not an aggregate."""
    repeated = np.flatnonzero(counts > 1)
    top = repeated[np.argsort(-counts[repeated], kind="stable")[:COMMONEST]]
    scaled = np.rint(counts[top] * scan.row_count / len(scan.sample.rows)).astype(int)
    ranked = sorted(
        (dict(zip(values[top].tolist(), scaled.tolist(), strict=True)) | (exact or {})).items(),
        key=lambda pair: (-pair[1], pair[0]),
    )
    return json.dumps(
        [{"value": value, "count": count} for value, count in ranked[:COMMONEST] if count > 1], ensure_ascii=False
    )
