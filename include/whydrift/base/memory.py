"""Memory that has been freed, and that glibc would keep for itself."""

import ctypes
import gc
import sys

_M_ARENA_MAX = -8  # in malloc.h


def _in_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux" and (found := getattr(ctypes.CDLL(None), function, None)):
        found(*arguments)


def share_one_heap() -> None:
    """Each thread would have a heap of its own, and what it freed there would be lost to the others."""
    _in_glibc("mallopt", _M_ARENA_MAX, 1)


def release_unused() -> None:
    """After a large step. Arrow has its own pool, so it cannot use what NumPy and LightGBM have freed."""
    gc.collect(1)  # SQLAlchemy leaves what it has stored in cycles
    _in_glibc("malloc_trim", 0)
