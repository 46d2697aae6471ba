"""A smooth function of the score alone, no more bent than the reference gives evidence for."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, ndtr

from whydrift.base.stored import Array
from whydrift.reference.families import Family

_RANKS = np.linspace(-3.5, 3.5, 29)  # as normal deviates, so that the tails have room
_BENDS = (-3.5, -1.3, 0.0, 1.3)
_TERMS = 2 + len(_BENDS)
_BY_CHANCE = 0.01
_ABSURD = 30  # in standard deviations of the quantiles


@dataclass(frozen=True)
class Curve:
    """For each output: a constant, a straight line, and bends that level off at the ends of the reference's range."""

    quantiles: Array  # outputs × ranks
    weights: Array  # outputs × terms

    @classmethod
    def fit(
        cls, margins: np.ndarray, start: np.ndarray, outcomes: np.ndarray, family: Family, *, line: bool = True
    ) -> "Curve":
        """What to add to `start`. Without the `line`, it stays bounded whatever the score."""
        curve = cls(np.quantile(margins, ndtr(_RANKS), axis=0).T, np.zeros((margins.shape[1], _TERMS)))
        terms = curve._terms(margins)
        terms *= np.abs(terms[:, 1:2]) < _ABSURD  # one such score would decide the line by itself
        terms[:, 1] *= line
        best, used = family.losses(start, outcomes).sum(), 0
        for count in (2, _TERMS):
            weights, loss = _newton(terms[:, :count], start, outcomes, family)
            weights[:, 1] *= line  # rounding leaves a trace
            if 2 * (best - loss) > chdtri((count - used) * len(terms), _BY_CHANCE):  # the likelihood-ratio test
                curve, best, used = replace(curve, weights=np.pad(weights, [(0, 0), (0, _TERMS - count)])), loss, count
        return curve

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        return _combine(self._terms(margins), self.weights) if self.weights.any() else np.zeros_like(margins)

    def _terms(self, margins: np.ndarray) -> np.ndarray:
        """Outputs × terms × rows."""
        terms = np.ones((margins.shape[1], _TERMS, len(margins)))
        for own, values, quantiles in zip(terms, margins.T, self.quantiles, strict=True):
            distinct, tie = np.unique(quantiles, return_inverse=True)
            ranks = np.interp(values, distinct, np.bincount(tie, _RANKS) / np.bincount(tie))
            own[1] = (values - np.median(quantiles)) / (quantiles.std() or np.inf)
            own[2:] = [(ranks - bend).clip(0) for bend in _BENDS]
        return terms


def _combine(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("otr,ot->or", terms, weights).T


def _newton(terms: np.ndarray, start: np.ndarray, outcomes: np.ndarray, family: Family) -> tuple[np.ndarray, float]:
    """Each output steps as if the others stood still, so a step is halved until it helps."""
    weights, margins, loss = np.zeros(terms.shape[:2]), start, family.losses(start, outcomes).sum()
    for _ in range(30):
        gradient, curvature = family.slopes(margins, outcomes)
        hessians = np.array(
            [own * each @ own.T for own, each in zip(terms, np.ascontiguousarray(curvature.T), strict=True)]
        )
        if not np.isfinite(hessians).all():  # numbers whose squares no float can hold
            break
        step = -(np.linalg.pinv(hessians, 1e-10, hermitian=True) @ (terms @ gradient.T[:, :, None]))[:, :, 0]
        change = _combine(terms, step)
        for size in 0.5 ** np.arange(20):
            with np.errstate(over="ignore"):
                gain = loss - family.losses(margins + size * change, outcomes).sum()
            if gain > -size * (gradient * change).sum() / 4:  # Armijo's rule
                break
        else:
            break
        weights, margins, loss = weights + size * step, margins + size * change, loss - gain
        if gain < 0.05:
            break
    return weights, loss
