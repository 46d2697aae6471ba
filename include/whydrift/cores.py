"""How many threads to use, and a map that uses them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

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
