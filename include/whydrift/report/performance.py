"""The metrics of the whole day and of its segments, each with its line over time."""

import json
from collections.abc import Iterable
from itertools import combinations

from whydrift.base.findings import Row
from whydrift.report.history import History, grouped
from whydrift.report.wording import clipped, metric_title, rounded
from whydrift.tasks import TASKS, metric_named

MOST_SEGMENTS = 100  # keeps the file small whatever is declared
SEGMENT_LINES = ("value", "estimate")
LINES = (*SEGMENT_LINES, "estimate_lower", "estimate_upper", "usual_lower", "usual_upper")
FIGURES = ("value", "lower", "upper", "estimate", "reference_value", "usual_lower", "usual_upper")


def metrics_of(history: History) -> list[Row]:
    """The task's own order, which starts with its headline."""
    found = {row["metric"] for row in history.today("performance") + history.past("performance")}
    usual = [metric.name for metric in TASKS[history.task].own_metrics] if history.task in TASKS else []
    return [
        {"name": name, "title": metric_title(name)} for name in dict.fromkeys([*usual, *sorted(found)]) if name in found
    ]


def headline_rows(history: History) -> list[Row]:
    """The headline metric of each segment."""
    leading = [metric["name"] for metric in metrics_of(history)[:1]]
    return [row for row in history.today("performance") if row["metric"] in leading]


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
    return {"higher": below, "lower": above, None: False}[metric_named(row["metric"]).better]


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


def chosen_segments(history: History) -> list[str]:
    """The worst segments, with the wider ones through which a reader reaches them."""
    rows = worst_first(segment_rows(history))
    names = {conditions_of(row): row["segment"] for row in rows}
    chosen: set[frozenset] = set()
    for conditions in names:
        wider = {frozenset(some) for size in range(len(conditions)) for some in combinations(conditions, size + 1)}
        if len(more := chosen | (wider & names.keys())) <= MOST_SEGMENTS:
            chosen = more
    return [name for conditions, name in names.items() if conditions in chosen]


def segments_of(history: History) -> list[Row]:
    """The whole day comes first."""
    today, past = (grouped(rows, "segment") for rows in (history.today("performance"), history.past("performance")))
    segments = []
    for name in ["all", *chosen_segments(history)]:
        about: Row = next(iter(today[name]), {})
        lines = LINES if name == "all" else SEGMENT_LINES
        conditions = json.loads(about.get("segment_values") or "{}")
        segments.append(
            {
                "conditions": [(column, value and clipped(value)) for column, value in conditions.items()],
                "row_count": about.get("scored_count") or 0,
                "now": {row["metric"]: _reading(row) for row in today[name]},
                "lines": {
                    metric: {column: history.line(rows, column) for column in lines}
                    for metric, rows in grouped(past[name], "metric").items()
                },
            }
        )
    return segments


def _reading(row: Row) -> Row:
    reading = {column: rounded(row[column], 6) for column in FIGURES}
    reading |= {"row_count": row["row_count"] or 0, "reason": row["reason"], "worse": is_worse(row)}
    return {name: value for name, value in reading.items() if value is not None}
