"""What the page calls things, and how it writes figures."""

import math
from dataclasses import dataclass
from datetime import date

from whydrift.tasks import metric_named

NOT_COMPUTED = "not computed"
LONGEST_LABEL = 120


@dataclass(frozen=True)
class Status:
    title: str
    sign: str  # so that no status is told by its colour alone
    tone: str


# Worst first. Not knowing is worse than a known, harmless change.
STATUSES = {
    "fix_data": Status("Fix the data", "!", "page"),
    "investigate": Status("Investigate", "?", "page"),
    "retrain": Status("Retrain", "↻", "page"),
    "not_run": Status("No results", "×", "unknown"),
    "no_data": Status("No data", "–", "unknown"),
    "watch": Status("Watch", "~", "watch"),
    "ok": Status("OK", "✓", "ok"),
}
CAUSES = {
    "data": "An input is broken",
    "population": "Different cases are arriving",
    "concept": "The same inputs now lead to other outcomes",
    "unexplained": "The model is worse, and no logged column says why",
}
TASKS = {
    "binary": "Binary classifier",
    "multiclass": "Multiclass classifier",
    "regression": "Regression",
    "clustering": "Clustering",
    "projection": "Projection",
}


def metric_title(name: str) -> str:
    return metric_named(name).title


def figure(value: float | None, sign: str = "") -> str:
    """Three significant digits, or the whole number where that is longer."""
    if value is None:
        return NOT_COMPUTED
    whole = 99.95 <= abs(value) < 1e12 or (isinstance(value, int) or value == 0)
    return format(value, f"{sign},.0f" if whole else f"{sign}#.3g").replace("-", "−")


def percent(share: float | None) -> str:
    """Never rounds some to none, or most to all."""
    if share is None:
        return NOT_COMPUTED
    if 0 < share < 0.001 or 0.995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99%"
    return format(share, ".1%" if 0 < share < 0.0995 else ".0%")


def long_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clipped(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def rounded(value: float | None, digits: int = 4) -> float | None:
    """For a chart, where more digits would only make the file larger."""
    return float(f"{value:.{digits}g}") if value is not None and math.isfinite(value) else None
