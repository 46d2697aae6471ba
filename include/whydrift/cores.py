"""How many threads to use, and a map that uses them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator
from threading import Lock
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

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


class _SerialAlgebra(ContextDecorator):
    """Holds BLAS to one thread for as long as any thread is inside, and then gives the caller's setting back.

    Its threads spin while they wait, so on busy cores a small PCA takes fifty times as long with them as without.
    """

    def __init__(self) -> None:
        self._lock, self._inside = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limits = threadpool_limits(1, "blas")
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
