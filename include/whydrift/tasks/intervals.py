"""Figures with 95% intervals for their sampling error."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

Z = 1.959964


@dataclass(frozen=True)
class Figure:
    """A metric's value, or the reason why there is none."""

    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    reason: str | None = None

    @classmethod
    def around(cls, value: float, variance: float, least: float = 0, most: float = math.inf) -> "Figure":
        if not math.isfinite(variance):
            return cls(float(value))
        reach = Z * math.sqrt(max(variance, 0))
        return cls(float(value), float(max(value - reach, least)), float(min(value + reach, most)))

    @classmethod
    def proportion(cls, hits: float, count: float, if_empty: str = "no rows") -> "Figure":
        """With Wilson's interval, which stays honest near 0 and 1."""
        if not count:
            return cls(reason=if_empty)
        centre = (hits + Z**2 / 2) / (count + Z**2)
        reach = Z * math.sqrt(hits * (count - hits) / count + Z**2 / 4) / (count + Z**2)
        return cls(float(hits / count), float(max(centre - reach, 0)), float(min(centre + reach, 1)))

    @classmethod
    def share(cls, value: float, variance: float, fewest: float) -> "Figure":
        """A figure from 0 to 1, with the interval of a proportion that has its variance.

        A perfect result shows no variance, so the `fewest` rows that it rests on stand in.
        """
        if not math.isfinite(variance):
            return cls(float(value))
        value = min(value, 1)
        count = value * (1 - value) / variance if variance > 0 and 1e-12 < value < 1 - 1e-12 else fewest
        return replace(cls.proportion(value * count, count), value=float(value))

    @classmethod
    def calibration_error(cls, bands: np.ndarray, squares: np.ndarray, variance: float) -> "Figure":
        """From each band's rows, sum of scores and positives, and the sum of its rows' squared weights.

        Noise alone opens a gap in every band, so the interval reaches that much further down.
        """
        counts, expected, observed = bands[:, bands[0] > 0]
        value = np.abs(observed - expected).sum() / counts.sum()
        scatter = expected * (1 - expected / counts) * (squares[bands[0] > 0] / counts)
        noise = np.sqrt(2 / np.pi * scatter.clip(0)).sum() / counts.sum()
        plain = cls.around(value, variance, most=1)
        return replace(plain, lower=max((plain.lower or 0) - float(noise), 0))

    @property
    def variance(self) -> float:
        """By the interval's longer arm, since the other may have been cut at a limit. NaN where there is none."""
        if self.value is None or self.lower is None or self.upper is None:
            return math.nan
        return (max(self.value - self.lower, self.upper - self.value) / Z) ** 2

    def mapped(self, function: Callable[[float], float]) -> "Figure":
        """The same figure on another scale, by a monotone function."""
        if self.value is None:
            return Figure(reason=self.reason)
        if self.lower is None or self.upper is None:
            return Figure(function(self.value))
        lower, upper = sorted((function(self.lower), function(self.upper)))
        return Figure(function(self.value), lower, upper)


def powers(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The sum of the values and of their squares."""
    weighted = values if weights is None else values * weights
    return np.array([weighted.sum(), np.einsum("i,i", weighted, values)])
