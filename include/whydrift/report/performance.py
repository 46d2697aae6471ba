"""The metrics of the whole day and of its segments, each with its line over time."""

import json
from collections.abc import Iterable
from datetime import date
from functools import cache
from itertools import combinations

from whydrift.base.findings import Row
from whydrift.report.history import History, grouped
from whydrift.report.wording import clipped, metric_title
from whydrift.tasks import TASKS, VARIANTS, metric_named

SHOWN_SEGMENTS = 100  # keeps the file small whatever is declared
FULL_SEGMENTS = 20  # the others have their intervals for the report's own day only
LINES = ("value", "estimate", "reference_value", "row_count", "scored_count", "reason", "worse")
INTERVALS = ("lower", "upper", "usual_lower", "usual_upper")
BANDS = ("estimate_lower", "estimate_upper")  # drawn for the whole day only


@cache
def worse_when(name: str) -> str | None:
    """A signed error, such as bias, is worse either way. A count, such as that of clusters, is never marked."""
    return {"higher": "lower", "lower": "higher", "zero": "either", None: None}[metric_named(name).better]


def _in_order(history: History, found: set[str]) -> list[str]:
    """The metric that the team named, and then the task's own order, which starts with its headline."""
    task = history.task
    own = [metric.name for metric in TASKS[task].own_metrics] if task in TASKS else []
    for variant in VARIANTS:  # the tables do not name it, but a headline of its own gives it away
        if (names := [metric.name for metric in variant.own_metrics])[0] in found.difference(own):
            own = names + own
    return [name for name in dict.fromkeys([history.about.get("metric", ""), *own, *sorted(found)]) if name in found]


def metrics_of(history: History) -> list[Row]:
    names = _in_order(history, {row["metric"] for row in history.all_days("performance")})
    return [{"name": name, "title": metric_title(name), "worse": worse_when(name)} for name in names]


def headline_rows(history: History) -> list[Row]:
    """The headline metric of each segment."""
    rows = history.today("performance")
    leading = _in_order(history, {row["metric"] for row in rows})[:1]
    return [row for row in rows if row["metric"] in leading]


def segment_rows(history: History) -> list[Row]:
    """With a single model version, its segments would only repeat the others."""
    rows = [row for row in headline_rows(history) if row["segment"] != "all"]
    repeats = len({row["model_version"] for row in rows} - {None}) == 1
    return [row for row in rows if not (repeats and row["model_version"] is not None)]


def is_worse(row: Row) -> bool:
    """Outside the usual range; or, where there is none, with the reference outside its own interval."""
    if row["value"] is None:
        return False
    if row["usual_lower"] is not None and row["usual_upper"] is not None:
        below, above = row["value"] < row["usual_lower"], row["value"] > row["usual_upper"]
    elif None not in (row["reference_value"], row["lower"], row["upper"]):
        below, above = row["upper"] < row["reference_value"], row["lower"] > row["reference_value"]
    else:
        return False
    further = abs(row["value"]) > abs(row["reference_value"] or 0)
    sides = {"lower": below, "higher": above, "either": (below or above) and further, None: False}
    return sides[worse_when(row["metric"])]


def conditions_of(row: Row) -> frozenset[tuple[str, str | None]]:
    return frozenset(json.loads(row["segment_values"] or "{}").items())


def worst_first(rows: Iterable[Row]) -> list[Row]:
    """Those that got worse, by how much in all; then the largest."""

    def harm(row: Row) -> tuple[float, int]:
        measured = is_worse(row) and row["reference_value"] is not None
        return abs(row["value"] - row["reference_value"]) * row["row_count"] if measured else 0, row[
            "scored_count"
        ] or 0

    return sorted(rows, key=harm, reverse=True)


def chosen_segments(history: History, days: Iterable[date | None]) -> list[str]:
    """The worst segments of those days, with the wider ones through which a reader reaches them."""
    rows = worst_first(row for day in days for row in segment_rows(history.on(day)))
    names = {conditions_of(row): row["segment"] for row in rows}
    chosen: set[frozenset] = set()
    for conditions in names:
        wider = {frozenset(some) for size in range(len(conditions)) for some in combinations(conditions, size + 1)}
        if len(more := chosen | (wider & names.keys())) <= SHOWN_SEGMENTS:
            chosen = more
    return [name for conditions, name in names.items() if conditions in chosen]


def segments_of(history: History) -> list[Row]:
    """The whole day comes first. Each metric has its figures by day."""
    by_segment = grouped(history.all_days("performance"), "segment")
    segments = []
    for place, name in enumerate(["all", *(history.segments or chosen_segments(history, [history.day]))]):
        # The tiles show the whole day's figures too, and rounding twice could change their last digit.
        metrics, digits = {}, 4 if place else 8
        for metric, rows in grouped(by_segment[name], "metric").items():
            rows = [row | {"worse": is_worse(row) or None} for row in rows]
            in_full = rows if place <= FULL_SEGMENTS else [row for row in rows if row.get("day") == history.day]
            intervals = history.along_days(in_full, INTERVALS if place else INTERVALS + BANDS, digits)
            metrics[metric] = history.along_days(rows, LINES, digits) | intervals
        conditions = json.loads(next((row["segment_values"] for row in by_segment[name]), None) or "{}")
        named = [(column, value and clipped(value)) for column, value in conditions.items()]
        segments.append({"conditions": named, "metrics": metrics})
    return segments
