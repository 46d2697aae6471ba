"""How many cores to use, and how to use them."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ContextDecorator, contextmanager
from functools import lru_cache, partial
from threading import Lock, Thread
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController, threadpool_limits

from whydrift.errors import WhydriftError

T = TypeVar("T")
R = TypeVar("R")
MOST_THREADS = 4  # each holds a batch in memory, and past this the one reader is the limit


def threads() -> int:
    """`WHYDRIFT_THREADS`, or the cores that this process may use: joblib knows a container's CPU limit."""
    setting = os.environ.get("WHYDRIFT_THREADS") or str(min(cpu_count(), MOST_THREADS))
    if not setting.isdecimal() or int(setting) < 1:
        raise WhydriftError(f"WHYDRIFT_THREADS is {setting!r}. Set it to a whole number from 1, or unset it.")
    return int(setting)


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


class _SerialAlgebra(ContextDecorator):
    """Holds BLAS to one thread for as long as any thread is inside, and then gives the caller's setting back.

    Its threads spin while they wait, so on busy cores a small PCA takes fifty times as long with them as without.
    """

    def __init__(self) -> None:
        self._lock, self._inside = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limits = _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limits.restore_original_limits()


serial_algebra = _SerialAlgebra()


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, and in order. Unlike `Executor.map`, it takes an item only when a thread is free for it."""
    if (count := threads()) == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(count) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def side_by_side(function: Callable[[T], R], items: Sequence[T], fork: bool) -> Iterator[Iterator[R]]:
    """The results in order, from threads or from forked processes. Those are at work from the start of the block.

    Forks suit work of many small calls, between which threads would queue for the interpreter. They share the function,
    the items and the imports, and send back only results. That is safe on Linux alone, and only while no other thread
    holds a lock that the function needs.
    """
    if not (fork and can_fork(items)):
        yield in_threads(function, items)
        return
    pool = _pool(function, items)
    try:
        yield pool.map(_work_on, range(len(items)))
    except BrokenExecutor:
        raise WhydriftError(
            "A worker process was killed, most likely for lack of memory. Set WHYDRIFT_THREADS to 1, and run again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_forks(function: Callable[[T], R], items: Sequence[T]) -> Iterator[list[Future[R]]]:
    """For work that may hang, or be killed: the workers are ended with the block, and each item has its own outcome."""
    others, pool = set(multiprocessing.active_children()), _pool(function, items)
    try:
        yield [pool.submit(_work_on, position) for position in range(len(items))]
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown()


def can_fork(items: Sized) -> bool:
    return sys.platform == "linux" and min(threads(), len(items)) > 1


def _pool(function: Callable[[T], R], items: Sequence[T]) -> ProcessPoolExecutor:
    count = min(threads(), len(items))
    return ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _begin_work, (function, items))


_jobs: list[Callable[[], Any]] = []  # filled in a worker only


def _begin_work(function: Callable[[T], R], items: Sequence[T]) -> None:
    _jobs.extend(partial(function, item) for item in items)
    os.environ["WHYDRIFT_THREADS"] = str(max(2 * threads() // len(items), 1))  # many items fill the cores by themselves
    gc.freeze()  # or the collector would touch, and so copy, every page that is shared with the parent
    threadpool_limits(1)  # a fork hangs if it calls on the OpenMP threads of its parent
    sys.stderr = os.fdopen(2, "w", closefd=False)  # the progress bar's thread may have held the lock of the old one
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    Thread(target=_end_with_parent, daemon=True).start()


def _work_on(position: int) -> Any:
    return _jobs[position]()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
