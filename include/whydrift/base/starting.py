"""Short cuts at start-up, for a command or a task, whose process is its own. The Python functions may not take them."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import LazyLoader, find_spec, module_from_spec

from whydrift.base.memory import share_one_heap


def tune_process() -> None:
    gc.set_threshold(100_000)  # few objects here are in cycles
    # BLAS is held to one thread anyway, and the others would spin beside the imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_one_heap()


@contextmanager
def quick_imports() -> Iterator[None]:
    """For the imports of a night, which are half of a small one. Forked workers then need none of their own."""
    gc.disable()  # what is imported stays, so the collector need never look at it
    try:
        _put_off("numpy", "f2py", "testing")
        _import_alone()
        yield
    finally:
        gc.freeze()
        gc.enable()


def _put_off(package: str, *modules: str) -> None:
    """Until they are used. SciPy copies every name of NumPy's, which would import these tools."""
    for name in modules:
        if (path := f"{package}.{name}") not in sys.modules and (spec := find_spec(path)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[path] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(sys.modules[package], name, module)


class _Absent:
    """A finder of modules. Compiled code ignores the None that marks one as absent in `sys.modules`."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name in ("sklearn", "pandas"):
            raise ModuleNotFoundError(name)


def _import_alone() -> None:
    """LightGBM and Arrow would import scikit-learn and pandas, which few nights use.

    Either can still be imported later, and Arrow looks for pandas again when it is asked for a data frame.
    """
    sys.meta_path.insert(0, _Absent)
    try:
        import lightgbm  # noqa: F401
        import pyarrow
        import scipy.sparse.csgraph  # noqa: F401

        pyarrow.array([])  # its first array is when it looks
    finally:
        sys.meta_path.remove(_Absent)
