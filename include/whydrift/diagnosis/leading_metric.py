"""The metric that a team names: its figure for the verdict's first sentence, and whether it is clearly worse."""

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.leading_metric import LEAST_CHANGE, WINDOWS, Window
from whydrift.base.findings import Finding, Results
from whydrift.reference.fitted import FEWEST_ROWS, Reference

WORSE_Z = 3.5  # an ordinary day passes it about once in 4,000 looks


def examine_leading_metric(reference: Reference, day: Day) -> Results:
    if not (metric := reference.task.metrics.get(reference.monitor.leading_metric or "")):
        return Results()
    windows = sorted({max(days, reference.pooled_days) for days in WINDOWS})
    latest, *longer = (Window.of(reference, day, metric, days) for days in windows)
    if latest.totals.count < FEWEST_ROWS:
        return Results()
    if latest.figure.value is None:
        text = f"{metric.title} was not judged: {latest.figure.reason}."
        return Results(findings=[Finding("unchecked_rule", "none", "never", text)])
    results, factor = Results(headline=f"{metric.title} is {_figures(latest)}"), reference.monitor.caution
    for window in (latest, *longer):
        # The latest day must share in it, or a fault would be reported for a week after it had gone.
        if _is_clearly_worse(window, factor) and latest.harm > window.harm / 3:
            summary = f"{metric.title} is {_figures(window)}, which is clearly worse than its ordinary range."
            if metric.parts:
                summary = f"{summary} {metric.parts(window.totals, reference.scan.segments[0].totals)}".strip()
            finding = Finding("rule", "unexplained", "lasting", summary, (), metric.needs_labels, 1, metric.name)
            results.findings.append(finding)
            break
    return results


def _is_clearly_worse(window: Window, factor: float) -> bool:
    perfect = window.metric.limits[1] if window.metric.better == "higher" else 0
    room = abs((window.usual or 0) - (perfect if np.isfinite(perfect) else 0))
    return window.z_score > WORSE_Z * factor**0.25 and window.harm > LEAST_CHANGE * factor * room


def _figures(window: Window) -> str:
    metric = window.metric
    scale, unit = (window.totals.weight / window.days, " a day") if metric.is_total else (1, "")
    span = f" over {window.days} days" if window.days > 1 else ""
    usual = "" if window.usual is None else f", usually {metric.format(window.usual * scale)}"
    return f"{metric.format((window.figure.value or 0) * scale)}{unit * bool(span)}{span}{usual}"
