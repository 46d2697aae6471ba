"""Stop waiting for work that hangs. A signal would not do: a driver that waits in native code never sees it."""

import ctypes
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

from whydrift.errors import WhydriftError

T = TypeVar("T")
_UNWIND_SECONDS = 1
_abandoned: list[Thread] = []


class TimeLimitError(WhydriftError):
    """The work had not ended."""


def within(seconds: float, work: Callable[[], T], problem: str) -> T:
    """The result of the work, which runs in a thread of its own, or else the problem as an error."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001 - the caller raises it
            outcome.set_exception(error)

    thread = Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    try:
        if wait([outcome], seconds).not_done:
            raise TimeLimitError(problem)
    except BaseException:  # Ctrl-C too
        _abandon(thread)
        raise
    thread.join()
    return outcome.result()


def _abandon(thread: Thread) -> None:
    """It ends as soon as it is back in Python, so it rolls back what it began and writes nothing later."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
    thread.join(_UNWIND_SECONDS)
    _abandoned.append(thread)


def is_anything_hanging() -> bool:
    return any(thread.is_alive() for thread in _abandoned)
