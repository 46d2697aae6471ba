"""The reference: the plan that it fixes, and its own scan."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from whydrift.base.cores import serial_algebra
from whydrift.base.rows import Column, numbers
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.scan.bins import cut_shares
from whydrift.scan.plan import Plan, binned_columns, with_kinds
from whydrift.scan.scanning import Scan
from whydrift.scan.sketch import EVERYWHERE, NumberSketch, Sketch
from whydrift.tasks import Task

ScanUnder = Callable[[Plan, int], Scan | None]  # reads the reference under a plan and a sample size; None for no rows


def _rows_within(cells: int, columns: Mapping[str, Column], least: int, most: int) -> int:
    return max(least, min(most, cells // len(columns)))


def day_sample_size(columns: Mapping[str, Column]) -> int:
    return _rows_within(2_500_000, columns, 5_000, 25_000)


@dataclass(frozen=True)
class ReferenceScan:
    plan: Plan
    scan: Scan


@serial_algebra
def fit_reference(task: Task, columns: Mapping[str, Column], scan: ScanUnder) -> ReferenceScan:
    """One pass takes a sketch, which places the bins, and the last one counts in them.

    Between them, numbers that were too many for an exact sketch are read again, ever closer around the cuts.
    """
    task = with_kinds(task, columns)
    monitor, size = task.monitor, 2 * day_sample_size(columns)
    resolution = _rows_within(2_000_000, columns, 2**12, 2**17)
    everywhere = dict.fromkeys(binned_columns(monitor), EVERYWHERE)
    first = _read(scan, _sketch_plan(columns, everywhere, resolution), size)
    if absent := [name for name in monitor.feature_names if first.lacks(name)]:
        raise WhydriftError(
            f"The reference has no column {', '.join(map(repr, absent))}. "
            "Correct `features`, or choose another reference."
        )
    task = task.knowing(task.fit(first.sample.rows))
    columns = {**columns, **{name: new for name, new in task.columns.items() if new.kind != columns[name].kind}}
    if any(_strays(first, name) for name, column in columns.items() if column.kind == "probability"):
        first = _read(scan, _sketch_plan(columns, everywhere, resolution), size)
    sketch = first.sketch
    while focus := _focus(monitor, sketch):
        wanted = {name: columns[name] for name in (*map(monitor.feature_of, focus), *focus)}
        sketch |= _read(scan, _sketch_plan(wanted, focus, 4 * resolution), 0).sketch
    plan = Plan.fit(task, columns, sketch, first.sample.rows)
    del first, sketch
    last = _read(scan, plan, size)
    # Rows with no time are counted over the whole source. They may be of later days, so they show nothing usual.
    return ReferenceScan(
        plan, replace(last, problems=tuple(problem for problem in last.problems if not problem.out_of))
    )


def _strays(scan: Scan, name: str) -> bool:
    """Whether a score that has turned out to be a probability was read with other values, which get no bins."""
    return bool((np.abs(numbers(scan.sample.rows, name) - 0.5) > 0.5).any())


def _sketch_plan(columns: Mapping[str, Column], focus: dict[str, np.ndarray], resolution: int) -> Plan:
    return Plan(dict(columns), {}, sketch=focus, sketch_resolution=resolution)


def _focus(monitor: Monitor, sketch: Mapping[str, Sketch]) -> dict[str, np.ndarray]:
    return {
        name: taken.focus(cut_shares(monitor.settings_for(name), monitor.bins))
        for name, taken in sketch.items()
        if isinstance(taken, NumberSketch) and not taken.is_exact
    }


def _read(scan: ScanUnder, plan: Plan, sample_size: int) -> Scan:
    if (found := scan(plan, sample_size)) is None or not found.row_count:
        raise WhydriftError(
            "The reference has no rows. Set `reference` to days that the source holds, or to a source of its own."
        )
    return found
