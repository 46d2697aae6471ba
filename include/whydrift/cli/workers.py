"""Work on several monitors at once, with the same output as one after another."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import partial
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import TypeVar

from whydrift.base.cores import can_fork, in_forks
from whydrift.cli.failures import explain
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor

T = TypeVar("T")
logger = logging.getLogger("whydrift")


@contextmanager
def started(work: Callable[[Monitor], T], monitors: Sequence[Monitor]) -> Iterator[Callable[[Monitor], T]]:
    """Gives a stand-in for `work`, which waits for a worker that has begun it, or else does it here."""
    apart = list(filter(_reads_files, monitors))
    if not can_fork(apart):
        yield work
        return
    with in_forks(partial(_recorded, work), apart) as futures:
        begun = {monitor.name: future for monitor, future in zip(apart, futures, strict=True)}

        def finish(monitor: Monitor) -> T:
            if monitor.name not in begun:
                return work(monitor)
            try:
                outcome, warnings = begun[monitor.name].result()
            except BrokenExecutor:  # a worker was killed, most likely for lack of memory, and the others with it
                return work(monitor)
            for record in warnings:
                logger.handle(record)
            if isinstance(outcome, WhydriftError):
                raise outcome
            return outcome

        yield finish


def _reads_files(monitor: Monitor) -> bool:
    """Each worker would start a Spark of its own, and a database such as DuckDB admits one process."""
    sections = monitor, monitor.labels, monitor.reference, monitor.importance
    sources = [section.source for section in sections if section]
    return monitor.engine == "local" and all(source.path for source in sources if source)


def _recorded(work: Callable[[Monitor], T], monitor: Monitor) -> tuple[T | WhydriftError, list[logging.LogRecord]]:
    """In a worker. An error goes back as its text, since not every one can be pickled."""
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logger.handlers, logger.propagate = [QueueHandler(records)], False
    outcome: T | WhydriftError
    try:
        outcome = work(monitor)
    except Exception as error:  # noqa: BLE001 - the parent reports it
        outcome = WhydriftError(explain(error))
    return outcome, [records.get() for _ in range(records.qsize())]
