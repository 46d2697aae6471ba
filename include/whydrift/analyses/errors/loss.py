"""Did the loss rise by more than it does on ordinary days, and was that mix or rate?"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whydrift.analyses.errors.labels import Labelled
from whydrift.base.caching import cached_property
from whydrift.reference.baseline import Baseline, Periods
from whydrift.reference.design import Cases, days_of
from whydrift.reference.expectation import Expectation, Expected, reference_cases
from whydrift.reference.fitted import Reference

CAP_QUANTILE = 0.998
# A smaller rise is never news, however many rows make it certain. The second is for a reference without days.
LEAST_RISE, LEAST_RISE_UNDATED = 0.03, 0.10


@dataclass(frozen=True)
class LossBaseline:
    """Losses are capped at a high quantile of the reference's, so that one wild label does not make a bad day."""

    name: ClassVar[str] = "loss/1"
    needs: ClassVar = (Expectation,)
    cap: float
    mean: float
    variance: float
    squared_error: float
    loss: Baseline
    excess: Baseline  # over the expected loss
    excess_variance: float

    @classmethod
    def fit(cls, reference: Reference) -> "LossBaseline":
        cases, expected = reference_cases(reference), reference[Expectation].held_out
        assert expected
        periods = Periods.of(days_of(cases.table), reference.pooled_days)
        cap = float(
            max(np.quantile(cases.losses, CAP_QUANTILE), 10 * np.median(cases.losses), cases.losses.mean(), 1e-12)
        )
        losses = np.minimum(cases.losses, cap)
        excess = losses - np.minimum(expected.losses, cap)
        return cls(
            cap,
            float(losses.mean()),
            float(losses.var()),
            squared_error(cases, cap),
            periods.usual_mean(losses),
            periods.usual_mean(excess),
            float(excess.var()),
        )


def squared_error(cases: Cases, cap: float) -> float:
    return float(np.minimum(((cases.outcomes - cases.scores) ** 2).sum(axis=1), cap).mean())


@dataclass(frozen=True)
class Errors:
    """Labelled rows beside what the reference leads one to expect of them."""

    cases: Cases
    expected: Expected
    cap: float
    direction: np.ndarray | None = None  # in which outcomes are said to exceed expectation, in place of the loss

    @cached_property
    def excess(self) -> np.ndarray:
        if self.direction is not None:
            return self.residuals @ self.direction
        return np.minimum(self.cases.losses, self.cap) - np.minimum(self.expected.losses, self.cap)

    @cached_property
    def residuals(self) -> np.ndarray:
        return np.clip(self.cases.outcomes - self.expected.outcomes, -(self.cap**0.5), self.cap**0.5)


def reference_errors(reference: Reference, direction: np.ndarray | None = None) -> Errors:
    expected = reference[Expectation].held_out
    assert expected
    return Errors(reference_cases(reference), expected, reference[LossBaseline].cap, direction)


@dataclass(frozen=True)
class LossChange:
    """In capped losses. `rise` is `mix` plus `rate`."""

    rise: float
    rate: float
    spread: float
    z_score: float
    rate_z_score: float
    material: bool
    squared_rise: float  # in squared error, the unit of displacements; never below its sampling error

    @property
    def mix(self) -> float:
        return self.rise - self.rate


def loss_change(reference: Reference, labelled: Labelled, errors: Errors, weekday: int, misjudged: float) -> LossChange:
    """`misjudged` is what the day's inputs add to the excess through no fault of the model: it counts as mix."""
    usual, cases = reference[LossBaseline], errors.cases
    losses, rows = np.minimum(cases.losses, usual.cap), len(cases)
    doubt = float(losses.mean()) * (1 - labelled.discount)
    mean, excess = float(losses.mean()) - doubt, float(errors.excess.mean()) - doubt - misjudged
    # Losses are skewed: a day with a high mean also has a high variance, and ignoring that overstates the surprise.
    inflation = min(max(mean / usual.mean, 1.0), 2.0) ** 0.5 if usual.mean else 1.0
    sampling = usual.variance * inflation / rows
    rise = mean - float(usual.loss.centres[weekday])
    return LossChange(
        rise,
        excess - float(usual.excess.centres[weekday]),
        usual.loss.spread(sampling),
        usual.loss.z_score(mean, sampling, weekday),
        usual.excess.z_score(excess, usual.excess_variance * inflation / rows, weekday),
        rise > (LEAST_RISE if usual.loss.freedom else LEAST_RISE_UNDATED) * usual.mean,
        max(
            squared_error(cases, usual.cap) - usual.squared_error, usual.squared_error * max(3 / rows**0.5, LEAST_RISE)
        ),
    )
