"""The heat map of PSI, and what opens under each of its rows."""

import json
import math
import re

from whydrift.base.findings import Row
from whydrift.report.history import History, grouped
from whydrift.report.wording import clipped, counted, figure, long_day, percent, rounded

MOST_BINS = 24
BAND_LETTERS = {"stable": "s", "moderate": "m", "major": "M", None: "-"}
FIGURES = {
    "mean": "Mean",
    "deviation": "Standard deviation",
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


def features_of(history: History) -> list[Row]:
    """The prediction that moved most, then the features by impact. One that could not be measured comes first."""
    drift, stats, trends, suspects = (
        {row["feature"]: row for row in history.today(table)}
        for table in ("feature_drift", "feature_stats", "feature_trends", "suspects")
    )
    past, bins = grouped(history.past("feature_drift"), "feature"), grouped(history.today("feature_bins"), "feature")
    features = []
    for name in drift or past:
        row = drift.get(name, {"reason": "the day has no rows" if history.about else "the day has not been run"})
        features.append(
            {column: rounded(row.get(column)) for column in ("psi", "impact", "p_value")}
            | {column: row.get(column) for column in ("role", "band", "unusual", "reason")}
            | {
                "name": name,
                "suspect": suspects.get(name, {}).get("rank"),
                "trend": _trend(trends.get(name, {})) if history.days else None,
                "line": history.line(past[name], "psi", 3),
                "bands": "".join(BAND_LETTERS[band] for band in history.along_days(past[name], "band")),
                "bins": _bins(bins[name]),
                "statistics": _statistics(stats[name]) if name in stats else [],
            }
        )
    predictions = [each for each in features if each["role"] == "prediction"]
    leading = max(predictions, key=lambda each: each["psi"] or 0, default=None)

    def place(each: Row) -> tuple:
        pinned = each is not leading, each["psi"] is not None
        return *pinned, -(each["impact"] or 0), each["suspect"] or math.inf, -(each["psi"] or 0)

    return sorted(features, key=place)


def _trend(row: Row) -> str | None:
    return f"{row['trend']} since {long_day(row['began'])}" if row.get("began") else None


def _bins(rows: list[Row]) -> list[tuple[str, int, int, float | None]]:
    """Label, rows in the reference, rows now, part of the PSI. The bins that add least are pooled, keeping the sum."""
    rows = _with_short_edges(rows)
    ranked = sorted(rows, key=lambda row: -row["psi_part"])
    kept, rest = (ranked, []) if len(rows) <= MOST_BINS else (ranked[: MOST_BINS - 1], ranked[MOST_BINS - 1 :])
    groups = [(clipped(row["label"]), [row]) for row in sorted(kept, key=lambda row: row["position"])]
    if rest:
        groups.append((f"({counted(len(rest), 'other bin')})", rest))
    return [
        (
            label,
            sum(row["reference_count"] for row in group),
            sum(row["row_count"] for row in group),
            rounded(sum(row["psi_part"] for row in group)),
        )
        for label, group in groups
    ]


def _with_short_edges(rows: list[Row]) -> list[Row]:
    """Edges are stored with ten digits. Four usually tell them apart."""
    edges = {row[side] for row in rows for side in ("lower", "upper")} - {None}
    digits = next((some for some in range(4, 10) if len({_number(edge, some) for edge in edges}) == len(edges)), 10)
    return [
        row | {"label": re.sub(r"\d+\.\d+", lambda found: _number(float(found[0]), digits), row["label"])}
        if edges and row["label"].startswith("(") and "e" not in row["label"]
        else row
        for row in rows
    ]


def _number(value: float, digits: int = 5) -> str:
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def _statistics(row: Row) -> list[tuple[str, str, str]]:
    """Title, in the reference, now."""
    before = _described({name.removeprefix("reference_"): row[name] for name in row if name.startswith("reference_")})
    now = _described(row)
    titles = ["Rows", "Null", *SHARES.values(), *FIGURES.values(), "Commonest", "Commonest unseen"]
    absent = dict.fromkeys(FIGURES.values(), figure(None)) | dict.fromkeys(SHARES.values(), percent(0))
    return [
        (title, before.get(title, absent.get(title, "–")), now.get(title, absent.get(title, "–")))
        for title in titles
        if title in before or title in now
    ]


def _described(side: Row) -> dict[str, str]:
    rows = side["row_count"]
    if not rows:
        return {}
    side = side | {"deviation": None if side["variance"] is None else math.sqrt(side["variance"])}
    described = {"Rows": figure(rows), "Null": percent(side["null_count"] / rows)}
    described |= {title: percent(side[name] / rows) for name, title in SHARES.items() if side.get(name)}
    described |= {title: _number(side[name]) for name, title in FIGURES.items() if side[name] is not None}
    for name, title in (("commonest", "Commonest"), ("commonest_unseen", "Commonest unseen")):
        values = json.loads(side[name] or "[]")[:3]
        # Among numbers, only a value that stands out is worth a line.
        if shown := [each for each in values if isinstance(each["value"], str) or each["count"] >= 0.05 * rows]:
            described[title] = "\n".join(f"{_value(each['value'])} ({percent(each['count'] / rows)})" for each in shown)
    return described


def _value(value: str | float) -> str:
    return clipped(value) if isinstance(value, str) else _number(value)
