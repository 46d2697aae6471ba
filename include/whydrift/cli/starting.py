"""Short cuts at start-up, which a command may take because the process is its own. The Python functions may not."""

import sys


class _Absent:
    """A finder of modules. Compiled code ignores the None that marks one as absent in `sys.modules`."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name in ("sklearn", "pandas"):
            raise ModuleNotFoundError(name)


def import_libraries_alone() -> None:
    """LightGBM and Arrow would import scikit-learn and pandas, which few nights use. That is a third of a small one.

    Either can still be imported later, and Arrow looks for pandas again when it is asked for a data frame.
    """
    sys.meta_path.insert(0, _Absent)
    try:
        import lightgbm  # noqa: F401
        import pyarrow

        pyarrow.array([])  # its first array is when it looks
    finally:
        sys.meta_path.remove(_Absent)
