"""Spike, step or crawl: the shape of each feature's recent levels.

A ramp that leaves zero on some day, and may level off later, is fitted to the levels. A short ramp is a step, and a
step that began today is a spike. Only a ramp that is long, and fits clearly better than any step, is a crawl.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np

from whydrift.base.findings import Finding, Movement, Suspect
from whydrift.reference.drift import LEAST_SHIFT
from whydrift.verdict.records import LOOK_BACK_DAYS, Evidence

DEVIATIONS = 3.0
CRAWL_DAYS = 5
_LENGTHS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 2 * LOOK_BACK_DAYS])


@dataclass(frozen=True)
class Trend:
    feature: str
    trend: Literal["steady", "spike", "step", "crawl"]
    shift: float
    slope: float | None = None  # standard deviations a day
    began: date | None = None


def _stands_out(movement: Movement) -> bool:
    return abs(movement.shift) > max(LEAST_SHIFT, DEVIATIONS * movement.spread)


def trends_on(day: date, recent: Mapping[date, Evidence]) -> list[Trend]:
    """`recent` holds the judged days up to this one, in order. Their movements are of the same features."""
    today = recent[day]
    days = [earlier for earlier in recent if len(recent[earlier].movements) == len(today.movements)]
    if not any(map(_stands_out, today.movements)):
        return [Trend(movement.feature, "steady", movement.shift) for movement in today.movements]
    times = np.array([(earlier - day).days for earlier in days])
    # A change may have begun before the days that are looked at, but only once they fill the look-back.
    earliest = times[0] - (LOOK_BACK_DAYS if times[0] <= 7 - LOOK_BACK_DAYS else 1)
    starts, lengths = (grid.ravel() for grid in np.meshgrid(np.arange(earliest, 0), _LENGTHS))
    ramps = ((times - starts[:, None]) / lengths[:, None]).clip(0, 1)
    quality, climbed = (ramps**2).sum(axis=1), np.minimum(lengths, -starts)
    # Pooling smears a step over the pooled days.
    is_long = climbed >= CRAWL_DAYS + today.pooled_days - 1

    def trend(position: int, movement: Movement) -> Trend:
        if not _stands_out(movement):
            return Trend(movement.feature, "steady", movement.shift)
        series = [recent[earlier].movements[position] for earlier in days]
        levels = np.array([each.shift for each in series])
        heights = ramps @ levels / quality
        misfit = levels @ levels - heights**2 * quality
        step, crawl = (int(np.where(kind, misfit, np.inf).argmin()) for kind in (~is_long, is_long))
        noise = max(movement.spread**2, misfit[crawl] / max(len(levels) - 3, 1)) * today.pooled_days
        held = len(series) >= CRAWL_DAYS and all(
            _stands_out(each) and each.shift * movement.shift > 0 for each in series[-3:]
        )
        if held and is_long[crawl] and misfit[step] - misfit[crawl] > 4 * noise:
            began = day + timedelta(int(starts[crawl]) + 1)
            return Trend(movement.feature, "crawl", movement.shift, float(heights[crawl] / lengths[crawl]), began)
        run = 1
        while run < len(series) and series[-run - 1].shift / movement.shift > 0.5:
            run += 1
        return Trend(
            movement.feature, "spike" if run <= today.pooled_days else "step", movement.shift, began=days[-run]
        )

    return [trend(position, movement) for position, movement in enumerate(today.movements)]


def crawl_findings(trends: list[Trend], recent: Mapping[date, Evidence]) -> list[Finding]:
    """A crawl in a feature that matters is a reason to retrain, where no labels can say what that would gain."""
    mattered = Counter(each.feature for day in list(recent)[-5:] for each in recent[day].movements if each.matters)
    crawls = [trend for trend in trends if trend.trend == "crawl" and mattered[trend.feature] >= 2]
    findings, labelled = [], any(recent[day].labelled for day in list(recent)[-CRAWL_DAYS:])
    for trend in sorted(crawls, key=lambda trend: -abs(trend.shift)):
        evidence = (
            f"{trend.feature} has crawled by {trend.slope:+.2g} standard deviations a day since {trend.began}, "
            f"and is now {abs(trend.shift):.2g} from its usual level"
        )
        summary = f"{evidence}. The predictions depend on it."
        findings.append(
            Finding("crawl", "population", "never" if labelled else "now", summary, (Suspect(trend.feature, evidence),))
        )
    return findings
