"""Each night, for each model: did it get worse, why, and what to do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whydrift.api import backfill as backfill
    from whydrift.api import run as run
    from whydrift.comparing.comparison import Comparison as Comparison
    from whydrift.comparing.comparison import compare as compare
    from whydrift.comparing.stability import psi as psi
    from whydrift.errors import WhydriftError as WhydriftError
    from whydrift.operations.promotion import compare_models as compare_models
    from whydrift.operations.weights import in_segments as in_segments
    from whydrift.operations.weights import segment_weights as segment_weights
    from whydrift.retraining import rebaseline as rebaseline
    from whydrift.retraining import retrain_requests as retrain_requests
    from whydrift.retraining import take_request as take_request
    from whydrift.retraining import update_request as update_request

# Imported on first use, so that `--help` and the parsing of DAGs load no numeric library.
_MODULES = {
    "api": ["run", "backfill"],
    "comparing.comparison": ["compare", "Comparison"],
    "comparing.stability": ["psi"],
    "errors": ["WhydriftError"],
    "operations.promotion": ["compare_models"],
    "operations.weights": ["in_segments", "segment_weights"],
    "retraining": ["rebaseline", "retrain_requests", "take_request", "update_request"],
}
_PUBLIC = {name: f"whydrift.{module}" for module, names in _MODULES.items() for name in names}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'whydrift' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return __all__
