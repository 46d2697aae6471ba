"""Each night, for each model: did it get worse, why, and what to do."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `--help` and the parsing of DAGs load no numeric library.
_PUBLIC = {"run": "whydrift.api", "backfill": "whydrift.api"}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'whydrift' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
