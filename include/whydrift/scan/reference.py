"""The reference: the plan that it fixes, and its own scan."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from whydrift.errors import WhydriftError
from whydrift.rows import Column
from whydrift.scan.plan import Plan
from whydrift.scan.scanning import Scan
from whydrift.tasks import Task


def _rows_within(cells: int, columns: Mapping[str, Column], least: int, most: int) -> int:
    return max(least, min(most, cells // len(columns)))


def day_sample_size(columns: Mapping[str, Column]) -> int:
    return _rows_within(2_500_000, columns, 5_000, 25_000)


@dataclass(frozen=True)
class Reference:
    plan: Plan
    scan: Scan


def fit_reference(task: Task, columns: Mapping[str, Column], scan: Callable[[Plan, int], Scan | None]) -> Reference:
    """Two passes: one for the rows that place the bins, and one to count in them.

    `scan` reads the reference's rows under a plan and a sample size, and gives None when there are none.
    """
    first = scan(Plan(dict(columns), {}, (), {}), _rows_within(12_000_000, columns, 20_000, 2_000_000))
    if first is None or not first.row_count:
        raise WhydriftError(
            "The reference has no rows. Set `reference` to days that the source holds, or to a source of its own."
        )
    if absent := [name for name in task.monitor.feature_names if first.lacks(name)]:
        raise WhydriftError(
            f"The reference has no column {', '.join(map(repr, absent))}. "
            "Correct `features`, or choose another reference."
        )
    plan = Plan.fit(task, columns, first.sample.rows)
    del first
    second = scan(plan, 2 * day_sample_size(columns))
    assert second is not None
    return Reference(plan, second)
