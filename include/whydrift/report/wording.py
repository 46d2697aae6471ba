"""What the page calls things, and how it writes figures."""

import math
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from whydrift.base.findings import Row
from whydrift.tasks import metric_named

NOT_COMPUTED = "not computed"
LONGEST_LABEL = 120
ROUNDING_ERROR = 1e-15  # what arithmetic leaves of a difference that is zero


@dataclass(frozen=True)
class Label:
    title: str
    sign: str  # so that no status is told by its colour alone
    tone: str


# Worst first. Not knowing is worse than a known, harmless change.
LABELS = {
    "fix_data": Label("Fix the data", "!", "page"),
    "fix_model": Label("Fix the model", "↶", "page"),
    "monitor_file": Label("Broken monitor file", "×", "page"),
    "run": Label("Run failed", "×", "page"),
    "investigate": Label("Investigate", "?", "page"),
    "retrain": Label("Retrain", "↻", "page"),
    "not_run": Label("No results", "×", "unknown"),
    "no_data": Label("No data", "–", "unknown"),
    "promoted": Label("Retrained", "↻", "watch"),
    "false_alarm": Label("Closed as a false alarm", "~", "watch"),
    "watch": Label("Watch", "~", "watch"),
    "ok": Label("OK", "✓", "ok"),
}
CAUSES = {
    "data": "The data is broken",
    "model": "The inputs are sound, but the model scores them differently",
    "population": "Different cases are arriving",
    "concept": "The same inputs now lead to other outcomes",
    "unexplained": "Nothing that is logged says why",
}
TASKS = {
    "binary": "Binary classifier",
    "multiclass": "Multiclass classifier",
    "regression": "Regression",
    "ranking": "Ranker",
    "clustering": "Clustering",
    "projection": "Projection",
}


def metric_title(name: str) -> str:
    return metric_named(name).title


def figure(value: float | None, sign: str = "") -> str:
    """Three significant digits, or the whole number where that is longer."""
    if value is None:
        return NOT_COMPUTED
    if abs(value) < ROUNDING_ERROR:
        return "0"
    whole = 99.95 <= abs(value) < 1e12 or isinstance(value, int)
    return format(value, f"{sign},.0f" if whole else f"{sign}#.3g").replace("-", "−")


def percent(share: float | None) -> str:
    """Never rounds some to none, or most to all."""
    if share is None:
        return NOT_COMPUTED
    if 0 < share < 0.001 or 0.995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99%"
    return format(share, ".1%" if 0 < share < 0.0995 else ".0%")


@lru_cache(1024)  # each day's page names the days around it
def long_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clipped(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def rounded(value: float | None, digits: int = 4) -> float | None:
    """For a chart, where more digits would only make the file larger."""
    if value is None or not math.isfinite(value):
        return None
    if not ROUNDING_ERROR <= abs(value) < 10**digits:  # a large figure is shown whole
        return round(value)
    return float(f"{value:.{digits}g}")


def mix_and_rate_text(row: Row, pooled_days: int) -> str:
    """Of a row of `loss_changes`."""
    # The parts are differences of losses, so their rounding error grows with the loss.
    mix, rate = (row[part] if abs(row[part]) > 1e-9 * row["loss"] else 0 for part in ("mix", "rate"))
    days = f", over the {pooled_days} days up to this one" if pooled_days > 1 else ""
    return (
        f"{metric_title(row['metric'])} went from {figure(row['reference_loss'])} to {figure(row['loss'])}{days}: "
        f"{figure(mix, '+')} from which cases arrived (mix), "
        f"and {figure(rate, '+')} from how the same cases went (rate)."
    )
