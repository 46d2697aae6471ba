"""A team's own metrics. They come from installed packages, so a monitor file can name code but never supply it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Literal

import numpy as np

from whydrift.errors import WhydriftError
from whydrift.tasks.means import of_means
from whydrift.tasks.metric import Metric, Terms

GROUP = "whydrift.metrics"


@dataclass(frozen=True)
class CustomMetric:
    """`terms(labels, scores, *columns)` gives an array with a value for each row, or a list of such arrays.

    The metric is `combine` of their means, or with one array its mean. `columns` are numeric columns of the log.
    """

    terms: Callable[..., np.ndarray | Sequence[np.ndarray]]
    better: Literal["higher", "lower"]
    combine: Callable[..., float] = float
    columns: Sequence[str] = ()
    words: str | None = None  # for sentences, where the name will not do


@cache
def installed_metric(name: str) -> Metric | None:
    if not (points := entry_points(group=GROUP, name=name)):
        return None
    point = next(iter(points))

    def blamed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except Exception as error:
                raise WhydriftError(f"The metric `{name}` failed: {error!r}. Mend {point.value}.") from error

        return call

    custom = blamed(point.load)()
    if not isinstance(custom, CustomMetric) or custom.better not in ("higher", "lower"):
        raise WhydriftError(f"The metric `{name}`: make {point.value} a whydrift.CustomMetric, better higher or lower.")

    def of_rows(labels: np.ndarray, *others: np.ndarray) -> np.ndarray:
        values = np.atleast_2d(np.asarray(custom.terms(labels, *others), float))
        if values.shape[1:] != labels.shape:
            raise ValueError("`terms` must give a value for each row")
        return values

    terms = Terms(blamed(of_rows), tuple(custom.columns))
    return of_means(name, custom.words or name.replace("_", " "), custom.better, terms, blamed(custom.combine))
