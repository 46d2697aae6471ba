"""Each group's rates of approval and error, over those of the group of its column that is approved most."""

import math
from collections import defaultdict

from whydrift.reference.fitted import FEWEST_ROWS
from whydrift.scan import Scan
from whydrift.tasks import Figure, Task
from whydrift.tasks.decision_rates import APPROVAL, RATIOS

BySegment = dict[str, dict[str, Figure]]


def with_ratios(task: Task, scan: Scan, figures: BySegment) -> BySegment:
    """The whole gets the least favourable ratio of any group, so that one rule can watch them all."""
    if APPROVAL.name not in task.metrics:
        return figures
    columns, figures = defaultdict(list), {name: dict(each) for name, each in figures.items()}
    for segment in scan.segments:
        if len(segment.conditions) == 1 and (column := segment.conditions[0][0]) != task.monitor.model_version:
            columns[column].append(segment.name)
    large = {segment.name for segment in scan.segments if segment.row_count >= FEWEST_ROWS}
    compared: list[str] = []
    for names in columns.values():
        rates = {name: figures[name][APPROVAL.name].value or 0 for name in sorted(large.intersection(names))}
        if len(rates) < 2:
            continue
        base = figures[max(rates, key=rates.__getitem__)]
        compared += rates
        for name in names:
            own = figures[name]
            own |= {ratio.name: _ratio(own[rate], base[rate]) for rate, ratio in RATIOS.items()}
    for ratio in RATIOS.values():
        if known := [each for name in compared if (each := figures[name][ratio.name]).value is not None]:
            figures["all"][ratio.name] = (min if ratio.better == "higher" else max)(known, key=lambda f: f.value or 0)
    return figures


def _ratio(own: Figure, base: Figure) -> Figure:
    if own.value is None or not base.value:
        return Figure(reason=own.reason or "the group that is approved most has no such rate to divide by")
    if own is base:
        return Figure(1.0)
    ratio = own.value / base.value
    variance = (own.variance + ratio**2 * base.variance) / base.value**2
    return Figure.around(ratio, variance if math.isfinite(variance) else math.inf)
