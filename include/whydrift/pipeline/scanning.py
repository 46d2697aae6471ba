"""Run the scan over a source."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa

from whydrift.base.cores import in_threads, serial_algebra
from whydrift.base.days import DayRange
from whydrift.base.rows import CATEGORICAL, EMBEDDING, NUMERIC, TEXT, Column, Rows, fingerprint
from whydrift.monitor import Monitor, Source
from whydrift.monitor.schema import Features
from whydrift.pipeline.regrouping import Decoded, whole_queries
from whydrift.scan import Plan, Scan, merge_scans, scan_rows
from whydrift.scan.scanning import Scans
from whydrift.sources import Feed, open_log
from whydrift.sources.feed import decoder_for
from whydrift.tasks import Task, task_of

Boosts = Mapping[date | None, np.ndarray]


def columns_to_read(task: Task, infer: Callable[[Sequence[str]], Mapping[str, Column]]) -> dict[str, Column]:
    """`infer` gives the kinds of the columns whose kind the monitor leaves open."""
    monitor, declared = task.monitor, {}
    if isinstance(features := monitor.features, Features):
        declared = dict.fromkeys(features.numeric, NUMERIC) | dict.fromkeys(features.categorical, CATEGORICAL)
        declared |= dict.fromkeys(features.embedding, EMBEDDING) | dict.fromkeys(features.text, TEXT)
    undeclared = [name for name in monitor.stored_features + monitor.context if name not in declared]
    segments = {name: CATEGORICAL for grouping in monitor.groupings for name in grouping}
    return segments | dict(infer(undeclared) if undeclared else {}) | declared | task.columns


def scan_batch(decoded: Decoded, task: Task, plan: Plan, sample_size: int, by_day: bool, boosts: Boosts) -> Scans:
    """By day, or all days together under None."""
    if not by_day and decoded:
        table = pa.concat_tables([rows.table for rows in decoded.values()], promote_options="permissive")
        decoded = {None: Rows(table, tuple(problem for rows in decoded.values() for problem in rows.problems))}
    return {day: scan_rows(rows, task, plan, sample_size, boosts.get(day)) for day, rows in decoded.items()}


@serial_algebra
def scan_feed(feed: Feed, task: Task, plan: Plan, sample_size: int, by_day: bool = False) -> Scans:
    def read(scan: Callable[[Decoded], Scans]) -> Scans:
        begun: set[date | None] = set()

        def part(decoded: Decoded) -> Scans:
            # The merge settles a day's first scan, and the thread that merges must also read. So it is done here.
            scans = {day: each if day in begun else each.settled() for day, each in scan(decoded).items()}
            begun.update(scans)
            return scans

        if (query := task.monitor.query) in plan.columns:
            return merge_scans(in_threads(part, whole_queries(in_threads(feed.decode, feed.batches()), query)))
        return merge_scans(in_threads(lambda batch: part(feed.decode(batch)), feed.batches()))

    scans = _fairly(read, task, plan, sample_size, by_day)
    pa.default_memory_pool().release_unused()  # Arrow would keep the batches' memory, which the analyses cannot use
    return scans


def _fairly(
    read: Callable[[Callable[[Decoded], Scans]], Scans], task: Task, plan: Plan, sample_size: int, by_day: bool
) -> Scans:
    """Read once, or twice where some rows repeat so often that the first sample was unfair."""
    scan = partial(scan_batch, task=task, plan=plan, sample_size=sample_size, by_day=by_day)
    scans = read(partial(scan, boosts={}))
    boosts = {day: needed for day, each in scans.items() if (needed := each.sample.needed_boosts()) is not None}
    return read(partial(scan, boosts=boosts)) if boosts else scans


def scan_log(
    task: Task, plan: Plan, sample_size: int, days: DayRange | None, source: Source | None = None, by_day: bool = False
) -> Scans:
    monitor = task.monitor
    if monitor.engine == "local" or (source and not (source.path or source.spark_table)):
        return scan_feed(open_log(monitor, plan.columns, days, source), task, plan, sample_size, by_day)
    from whydrift.pipeline.spark import scan_in_spark  # PySpark is an extra

    read = partial(scan_in_spark, monitor, decoder_for(monitor, plan.columns, days, source), source)
    return _fairly(read, task, plan, sample_size, by_day)


def scan_days(task: Task, plan: Plan, sample_size: int, days: DayRange) -> dict[date, Scan]:
    """A scan for every day of the range, rows or none. A row whose time is unreadable may belong to any of them."""
    scans = scan_log(task, plan, sample_size, days, by_day=True)
    empty = scan_rows(Rows(plan.schema.empty_table()), task, plan, sample_size)
    undated = scans.get(None, empty).problems
    return {day: replace(scan := scans.get(day, empty), problems=scan.problems + undated) for day in days}


def label_fingerprints(monitor: Monitor, target: Column, days: DayRange) -> dict[date, str]:
    """For each day with rows, text that changes when one of its labels arrives or changes."""
    plan = Plan({monitor.target: target} if monitor.target else {}, {})
    scans = scan_log(task_of(monitor), plan, 0, days, by_day=True)
    return {day: fingerprint(scans[day].label_digest) for day in days if day in scans}
