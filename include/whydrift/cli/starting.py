"""Short cuts at start-up, which a command may take because the process is its own. The Python functions may not."""

import sys


def import_lightgbm_alone() -> None:
    """LightGBM would import scikit-learn, for wrappers that no command uses. That takes a fifth of a small night."""
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]  # Python's way to say that a module is absent
        try:
            import lightgbm  # noqa: F401
        finally:
            del sys.modules["sklearn"]
