"""Each night, for each model: did it get worse, why, and what to do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whydrift.api.comparison import Comparison as Comparison
    from whydrift.api.comparison import compare as compare
    from whydrift.api.nights import backfill as backfill
    from whydrift.api.nights import run as run
    from whydrift.api.retraining import rebaseline as rebaseline
    from whydrift.api.retraining import retrain_requests as retrain_requests
    from whydrift.api.retraining import take_request as take_request
    from whydrift.api.retraining import update_request as update_request
    from whydrift.api.stability import psi as psi
    from whydrift.errors import WhydriftError as WhydriftError
    from whydrift.retraining.promotion import compare_models as compare_models
    from whydrift.retraining.weights import in_segments as in_segments
    from whydrift.retraining.weights import segment_weights as segment_weights
    from whydrift.tasks.custom import CustomMetric as CustomMetric

# Imported on first use, so that `--help` and the parsing of DAGs load no numeric library.
_MODULES = {
    "api.nights": ["run", "backfill"],
    "api.comparison": ["compare", "Comparison"],
    "api.stability": ["psi"],
    "tasks.custom": ["CustomMetric"],
    "errors": ["WhydriftError"],
    "retraining.promotion": ["compare_models"],
    "retraining.weights": ["in_segments", "segment_weights"],
    "api.retraining": ["rebaseline", "retrain_requests", "take_request", "update_request"],
}
_PUBLIC = {name: f"whydrift.{module}" for module, names in _MODULES.items() for name in names}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'whydrift' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return __all__
