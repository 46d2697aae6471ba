"""The change in the loss, split into mix (which cases arrived) and rate (how the same cases went)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from whydrift.analyses.inputs import InputDrift, impact_of
from whydrift.base.caching import cached_property
from whydrift.reference.baseline import Baseline, Periods
from whydrift.reference.design import Cases, days_of
from whydrift.reference.expectation import Expectation, Expected, reference_cases
from whydrift.reference.fitted import Reference
from whydrift.tasks import Supervised

CAP_QUANTILE = 0.998
UNLIKE_DAYS = 5  # the F-ratio from which days differ in their level
MISLEADING = 0.15  # the impact from which a broken input leads the expected losses astray


def loss_cap(losses: np.ndarray) -> float:
    """A high quantile, so that one wild label does not make a bad day."""
    return float(max(np.quantile(losses, CAP_QUANTILE), 10 * np.median(losses), losses.mean(), 1e-12))


@dataclass(frozen=True)
class Errors:
    """Labelled rows beside what the reference leads one to expect of them."""

    task: Supervised
    cases: Cases
    expected: Expected
    cap: float
    direction: np.ndarray | None = None  # in which outcomes are said to exceed expectation, in place of the loss

    @cached_property
    def losses(self) -> np.ndarray:
        return np.minimum(self.cases.losses, self.cap)

    @cached_property
    def excess(self) -> np.ndarray:
        if self.direction is not None:
            return self.residuals @ self.direction
        return self.losses - np.minimum(self.expected.losses, self.cap)

    @cached_property
    def residuals(self) -> np.ndarray:
        gaps = (self.cases.outcomes - self.expected.outcomes) / self.task.error_scale(self.cases.scores)
        return np.clip(gaps, -(self.cap**0.5), self.cap**0.5)

    def by_day(self) -> "Errors | None":
        """Expecting each day's own level, so that no column stands in for a bad day. None if the days are alike."""
        _, day, rows = np.unique(days_of(self.cases.table), return_inverse=True, return_counts=True)
        gaps = self.cases.outcomes - self.expected.outcomes
        levels = np.column_stack([np.bincount(day, each) / rows for each in (gaps - gaps.mean(axis=0)).T])
        if len(rows) < 2 or rows @ (levels**2).sum(axis=1) < UNLIKE_DAYS * (len(rows) - 1) * gaps.var(axis=0).sum():
            return None
        extra = np.bincount(day, self.excess - self.excess.mean()) / rows
        return replace(self, expected=Expected(self.expected.outcomes + levels[day], self.expected.losses + extra[day]))

    @property
    def squared_error(self) -> float:
        """Of the scores themselves."""
        residuals = self.task.residuals(self.cases.scores, self.cases.outcomes)
        return float(np.minimum((residuals**2).sum(axis=1), self.cap).mean())


def reference_errors(reference: Reference, direction: np.ndarray | None = None, cap: float | None = None) -> Errors:
    expected, task = reference[Expectation].held_out, reference.task_as(Supervised)
    assert expected
    return Errors(task, reference_cases(reference), expected, cap or reference[LossBaseline].cap, direction)


@dataclass(frozen=True)
class LossBaseline:
    """In capped losses."""

    name: ClassVar[str] = "loss/2"
    needs: ClassVar = (Expectation,)

    cap: float
    mean: float
    variance: float
    squared_error: float
    loss: Baseline
    excess: Baseline  # over the expected loss

    @classmethod
    def fit(cls, reference: Reference) -> "LossBaseline":
        errors = reference_errors(reference, cap=loss_cap(reference_cases(reference).losses))
        periods, losses = Periods.of(days_of(errors.cases.table), reference.pooled_days), errors.losses
        baselines = periods.usual_mean(losses), periods.usual_mean(errors.excess)
        return cls(errors.cap, float(losses.mean()), float(losses.var()), errors.squared_error, *baselines)


@dataclass(frozen=True)
class LossChange:
    """`rise` is `mix` plus `rate`, in capped losses."""

    losses: tuple[float, float]  # the reference's mean, and today's, with no cap
    usual: float  # on these weekdays
    rise: float
    rate: float
    drivers: dict[str, float]  # what reweighting the reference on each further driver of the shift adds to its loss
    squared_rise: float  # in squared error, the unit of displacements; never below its sampling error

    @property
    def mix(self) -> float:
        return self.rise - self.rate

    @property
    def relative_rise(self) -> float:
        return self.rise / self.usual


def loss_change(reference: Reference, errors: Errors, inputs: InputDrift, weekdays: Sequence[int]) -> LossChange:
    """Reweighting the reference shows what the expected losses underrate, and stands in where they were misled."""
    usual, before, shift = reference[LossBaseline], reference_errors(reference), inputs.shift
    loss, excess = (float(each.centres[list(weekdays)].mean()) for each in (usual.loss, usual.excess))
    bins, names = reference.plan.bins, [driver.feature for driver in shift.drivers]
    positions = {name: bins[name].positions(before.cases.table, name) for name in names}
    weights = [shift.weights(positions, count) for count in range(len(names) + 1)]
    reweighted = np.array([[np.average(each, weights=w) for each in (before.losses, before.excess)] for w in weights])
    harder, misjudged = reweighted[-1] - reweighted[0]
    read = reference[Expectation].feature_names
    if any(
        c.defect and (c.feature in read or (impact_of(reference, c.displacement) or 0) >= MISLEADING)
        for c in inputs.changes
    ):
        misjudged = harder - (np.minimum(errors.expected.losses, usual.cap).mean() - loss + excess)
    return LossChange(
        (float(before.cases.losses.mean()), float(errors.cases.losses.mean())),
        loss,
        float(errors.losses.mean()) - loss,
        float(errors.excess.mean() - misjudged) - excess,
        dict(zip(names, np.diff(reweighted[:, 0]).tolist(), strict=True)),
        max(
            errors.squared_error - usual.squared_error,
            usual.squared_error * max(3 / len(errors.cases) ** 0.5, 0.03),
            1e-300,
        ),
    )
