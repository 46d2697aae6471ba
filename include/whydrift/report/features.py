"""The heat map of PSI, and what opens under each of its rows."""

import json
import math
import re
from datetime import date
from functools import lru_cache
from operator import itemgetter

from whydrift.base.findings import Row
from whydrift.monitor.features import ASPECTS, aspect_name
from whydrift.report.history import History, grouped
from whydrift.report.wording import clipped, counted, figure, long_day, percent

MOST_BINS = 24
DRIFT = ("role", "psi", "band", "impact", "p_value", "unusual", "reason")
DISTANCES = {
    "jensen_shannon": "Jensen–Shannon",
    "wasserstein": "Wasserstein",
    "kolmogorov_smirnov": "Kolmogorov–Smirnov",
}
FIGURES = {
    "mean": "Mean",
    "variance": "Standard deviation",
    "minimum": "Minimum",
    "p05": "5th percentile",
    "median": "Median",
    "p95": "95th percentile",
    "maximum": "Maximum",
}
SHARES = {
    "infinite_count": "Infinite",
    "special_count": "Special codes",
    "out_of_range_count": "Out of range",
    "unseen_count": "Unseen values",
}
COMMONEST_TITLES = {"commonest": "Commonest", "commonest_unseen": "Commonest unseen"}
# The lines of the summary statistics, and what each shows on a side that lacks it.
ABSENT = {"Rows": "–", "Null": "–"} | dict.fromkeys(SHARES.values(), percent(0))
ABSENT |= dict.fromkeys(FIGURES.values(), figure(None)) | dict.fromkeys(COMMONEST_TITLES.values(), "–")
DESCRIBED = ("row_count", "null_count", "infinite_count", "special_count", *FIGURES, *COMMONEST_TITLES)
_reference_values = itemgetter(*(f"reference_{name}" for name in DESCRIBED))


def features_of(history: History) -> list[Row]:
    """Each feature's figures by day, and the details of the days that have them, by position in the calendar."""
    positions: dict[date | None, int] = {day: position for position, day in enumerate(history.days)} or {None: 0}
    drift, stats, bins, trends, suspects = (
        grouped(history.all_days(table), "feature")
        for table in ("feature_drift", "feature_stats", "feature_bins", "feature_trends", "suspects")
    )
    features = []
    for name in drift:
        kind = next((kind for kind, names in ASPECTS.items() if stats[aspect_name(name, names[0])]), None)
        described = {row.get("day"): _statistics(row) for row in stats[name]}
        for aspect in ASPECTS.get(kind or "", ()):
            for row in stats[aspect_name(name, aspect)]:
                means = ((f"Mean {aspect}", *sides) for title, *sides in _statistics(row) if title == FIGURES["mean"])
                described.setdefault(row.get("day"), []).extend(means)
        binned: dict = {day: [] for day in described}
        for row in bins[name]:
            binned.setdefault(row.get("day"), []).append(row)
        notes = [row | {"trend": _trend(row)} for row in trends[name] if history.days]
        lines = history.along_days(drift[name], DRIFT) | history.along_days(notes, ["trend"])
        lines |= history.along_days((row | {"suspect": row["rank"]} for row in suspects[name]), ["suspect", "evidence"])
        details = {
            positions[day]: {
                "bins": bins_of(binned[day]),
                "statistics": described.get(day, []),
                "distances": distances_of(row),
            }
            for row in drift[name]
            if (day := row.get("day")) in binned
        }
        features.append({"name": name, "kind": kind, "lines": lines, "details": details})
    return features


def distances_of(row: Row) -> str:
    """Of a row of `feature_drift` or `target_drift`."""
    known = [f"{title} {figure(row[name])}" for name, title in DISTANCES.items() if row.get(name) is not None]
    return f"Distances: {', '.join(known)}." if known else ""


def _trend(row: Row) -> str | None:
    return f"{row['trend']} since {long_day(row['began'])}" if row.get("began") else None


def bins_of(rows: list[Row]) -> list[tuple[str, int, int, float | None]]:
    """Label, rows in the reference, rows now, part of the PSI. The bins that add least are pooled, keeping the sum."""
    labels = _short_labels(tuple((row["label"], row["lower"], row["upper"]) for row in rows))
    bins = [
        (label, row["reference_count"], row["row_count"], row["psi_part"])
        for label, row in zip(labels, rows, strict=True)
    ]
    if len(bins) > MOST_BINS:
        kept = set(sorted(range(len(bins)), key=lambda at: -bins[at][3])[: MOST_BINS - 1])
        _, *sides = zip(*(each for at, each in enumerate(bins) if at not in kept), strict=True)
        before, now, part = map(sum, sides)
        bins = [
            *(bins[at] for at in sorted(kept)),
            (f"({counted(len(bins) - len(kept), 'other bin')})", before, now, part),
        ]
    return [(label, before, now, round(part, 4)) for label, before, now, part in bins]


@lru_cache(256)  # a feature has the same bins on most days
def _short_labels(bins: tuple[tuple[str, float | None, float | None], ...]) -> list[str]:
    """Edges are stored with ten digits. Four usually tell them apart."""
    edges = {edge for _, *sides in bins for edge in sides if edge is not None}
    digits = next((some for some in range(4, 10) if len({_number(edge, some) for edge in edges}) == len(edges)), 10)
    return [
        re.sub(r"\d+\.\d+(?![\de])", lambda found: _number(float(found[0]), digits), label)
        if sides != [None, None]
        else clipped(label)
        for label, *sides in bins
    ]


def _number(value: float, digits: int = 5) -> str:
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def _statistics(row: Row) -> list[tuple[str, ...]]:
    """Title, in the reference, now."""
    before, now = _of_reference(_reference_values(row)), _described(row)
    return [
        (title, before.get(title, absent), now.get(title, absent))
        for title, absent in ABSENT.items()
        if title in before or title in now
    ]


@lru_cache(256)  # a feature has the same reference on most days
def _of_reference(values: tuple) -> dict[str, str]:
    return _described(dict(zip(DESCRIBED, values, strict=True)))


def _described(side: Row) -> dict[str, str]:
    rows = side["row_count"]
    if not rows:
        return {}
    described = {"Rows": figure(rows), "Null": percent(side["null_count"] / rows)}
    described |= {title: percent(side[name] / rows) for name, title in SHARES.items() if side.get(name)}
    described |= {title: _number(side[name]) for name, title in FIGURES.items() if side[name] is not None}
    if side["variance"] is not None:
        described[FIGURES["variance"]] = _number(math.sqrt(side["variance"]))
    for name, title in COMMONEST_TITLES.items():
        values = json.loads(side[name])[:3] if side[name] else []
        # Among numbers, only a value that stands out is worth a line.
        if shown := [each for each in values if isinstance(each["value"], str) or each["count"] >= 0.05 * rows]:
            described[title] = "\n".join(f"{_value(each['value'])} ({percent(each['count'] / rows)})" for each in shown)
    return described


def _value(value: str | float) -> str:
    return clipped(value) if isinstance(value, str) else _number(value)
