"""Metrics with 95% intervals for their sampling error."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Z = 1.959964


@dataclass(frozen=True)
class Metric:
    """A figure, or the reason why there is none."""

    name: str
    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    reason: str | None = None

    @classmethod
    def around(cls, name: str, value: float, variance: float, least: float = 0, most: float = math.inf) -> "Metric":
        if not math.isfinite(variance):
            return cls(name, float(value))
        reach = Z * math.sqrt(max(variance, 0))
        return cls(name, float(value), float(max(value - reach, least)), float(min(value + reach, most)))

    @classmethod
    def mean(cls, name: str, powers: np.ndarray, count: int, least: float = 0) -> "Metric":
        """From the sum of the values and the sum of their squares."""
        mean, square = powers / count
        return cls.around(name, mean, (square - mean**2) / (count - 1) if count > 1 else math.inf, least)

    @classmethod
    def proportion(cls, name: str, hits: float, count: float, if_empty: str = "no rows") -> "Metric":
        """With Wilson's interval, which stays honest near 0 and 1."""
        if not count:
            return cls(name, reason=if_empty)
        centre = (hits + Z**2 / 2) / (count + Z**2)
        reach = Z * math.sqrt(hits * (count - hits) / count + Z**2 / 4) / (count + Z**2)
        return cls(name, float(hits / count), float(max(centre - reach, 0)), float(min(centre + reach, 1)))

    def mapped(self, name: str, function: Callable[[float], float]) -> "Metric":
        """The same figure on another scale, by a monotone function."""
        if self.value is None:
            return Metric(name, reason=self.reason)
        if self.lower is None or self.upper is None:
            return Metric(name, function(self.value))
        lower, upper = sorted((function(self.lower), function(self.upper)))
        return Metric(name, function(self.value), lower, upper)


def powers(values: np.ndarray) -> np.ndarray:
    """The sum of the values and of their squares."""
    return np.array([values.sum(), np.einsum("i,i", values, values)])
