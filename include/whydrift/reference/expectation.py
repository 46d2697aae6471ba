"""What the reference leads one to expect of a scored row: its outcome and its loss.

The score is recalibrated by a smooth curve, then corrected by trees for what the features add. An expectation given
the features still holds when other cases arrive. Each step is left out where the reference does not call for it, so
the expected outcome of a calibrated model is its own score.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pyarrow as pa

from whydrift.base.stored import Array
from whydrift.reference.correction import Correction
from whydrift.reference.curve import Curve
from whydrift.reference.design import Cases
from whydrift.reference.families import SIZES, classes, normal
from whydrift.reference.fitted import Reference
from whydrift.tasks import Supervised

FEWEST_CASES = 200
TAMED_SHARE = 0.002
GROSS = 10  # an error so many times the size of all but that share is a mistake in the data, and no tail


def reference_cases(reference: Reference) -> Cases:
    return Cases.of(reference.task_as(Supervised), reference.scan.sample.labelled_rows)


@dataclass(frozen=True)
class Expected:
    outcomes: Array  # in the shape of scores
    losses: Array


@dataclass(frozen=True)
class ErrorScale:
    """The typical size of an error, by the score."""

    level: float
    curve: Curve

    @classmethod
    def fit(cls, scores: np.ndarray, errors: np.ndarray) -> "ErrorScale":
        rough: np.ndarray | float = 1.0
        for _ in range(2):  # an error is an outlier only beside those of like scores, which the first pass finds
            sizes = _sizes(errors / rough) * rough
            level = float(sizes.mean())
            scale = cls(level, Curve.fit(scores, np.zeros_like(scores), sizes / level, SIZES, line=False))
            rough = scale(scores)
        return scale

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.level * np.exp(self.curve(scores))


@dataclass(frozen=True)
class Noise:
    """The variance of a number about its expected value.

    Sizes are modelled rather than squares, which a few rows would decide where the tails are heavy.
    """

    scale: ErrorScale
    correction: Correction
    factor: float = 1.0

    @classmethod
    def fit(cls, reference: Reference, cases: Cases, outcomes: np.ndarray) -> tuple["Noise", np.ndarray]:
        """From the cases' held-out expected outcomes. Also gives their held-out variances."""
        errors = cases.outcomes - outcomes
        scale = ErrorScale.fit(cases.scores, errors)
        typical = scale(cases.scores)
        sizes = _sizes(errors / typical)
        correction, shift = Correction.fit(reference, cases, np.zeros_like(sizes), sizes[:, 0], sizes, SIZES)
        # Variances are scaled so that the expected losses add up to the reference's real ones, gross errors aside.
        errors, biases = _without_gross(errors / typical) * typical, _without_gross(outcomes - cases.scores)
        squares, unforeseen = (errors**2).sum(), (errors * (errors + 2 * biases)).sum()
        total = float(np.clip(unforeseen, squares / 2, squares * 2))
        noise, held_out = cls(scale, correction), (typical * np.exp(shift))[:, 0] ** 2
        factor = total / noise.of(reference, cases.table, cases.scores).sum()
        return replace(noise, factor=factor), held_out * (total / held_out.sum())

    def of(self, reference: Reference, rows: pa.Table, scores: np.ndarray) -> np.ndarray:
        return self.factor * (self.scale(scores) * np.exp(self.correction.of(reference, rows)))[:, 0] ** 2


@dataclass(frozen=True)
class Expectation:
    """`held_out` is for `reference_cases`, row by row, from trees that did not see the row.

    It is None where the reference has too few labels, and `of` must not be called then.
    """

    name: ClassVar[str] = "expectation/4"
    curve: Curve | None = None
    correction: Correction = Correction()
    unit: ErrorScale | None = None  # of the correction, for numbers
    noise: Noise | None = None  # for numbers, whose expected outcome does not give the expected loss
    held_out: Expected | None = None

    @classmethod
    def fit(cls, reference: Reference) -> "Expectation":
        if len(cases := reference_cases(reference)) < FEWEST_CASES:
            return cls()
        if "classes" in reference.task.abilities:
            return cls._of_classes(reference, reference.task_as(Supervised), cases)
        return cls._of_numbers(reference, cases)

    @classmethod
    def _of_classes(cls, reference: Reference, task: Supervised, cases: Cases) -> "Expectation":
        margins, family = task.margins(cases.scores), classes(task)
        # One row's worth of belief in the scores keeps a class that never occurred from becoming impossible.
        softened = cases.outcomes + (task.from_margins(margins) - cases.outcomes) / len(cases)
        curve = Curve.fit(margins, margins, softened, family)
        margins = margins + curve(margins)
        correction, shift = Correction.fit(reference, cases, margins, cases.labels, cases.outcomes, family)
        outcomes = task.from_margins(margins + shift)
        return cls(curve, correction, held_out=Expected(outcomes, task.losses(cases.scores, outcomes)))

    @classmethod
    def _of_numbers(cls, reference: Reference, cases: Cases) -> "Expectation":
        """Errors are about the mean of the scores, and in the task's `error_scale`, which holds at any level."""
        task, given = reference.task_as(Supervised), cases.scores
        scores = given.mean(axis=1, keepdims=True)
        errors = (cases.outcomes[:, :1] - scores) / task.error_scale(given)
        cases = replace(cases, scores=scores, outcomes=scores + errors)
        bias = np.zeros_like(errors)
        for _ in range(2):  # a large bias hides the noise until it has been taken out once
            unit = ErrorScale.fit(scores, errors - bias)
            tamed = _tamed((errors - bias) / (units := unit(scores)))
            deviations = units * (np.sqrt((tamed**2).mean()) or 1.0)
            curve = Curve.fit(scores, np.zeros_like(errors), bias + tamed * units, normal(deviations))
            bias = curve(scores)
        rest = _tamed((errors - bias) / deviations)
        unit = replace(unit, level=float(unit.level * deviations[0, 0] / units[0, 0]))
        correction, shift = Correction.fit(reference, cases, np.zeros_like(rest), rest[:, 0], rest, normal())
        outcomes = scores + bias + deviations * shift
        noise, variances = Noise.fit(reference, cases, outcomes)
        return cls(curve, correction, unit, noise, _about(task, given, outcomes - scores, variances))

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The only features that it reads."""
        return tuple(dict.fromkeys(self.correction.names + (self.noise.correction.names if self.noise else ())))

    def of(self, reference: Reference, rows: pa.Table) -> Expected:
        """For rows that have a score."""
        task = reference.task_as(Supervised)
        assert self.curve
        scores = task.scores(rows)
        margins, shift = task.margins(scores), self.correction.of(reference, rows)
        if self.noise and self.unit:
            centres = scores.mean(axis=1, keepdims=True)
            errors = self.curve(centres) + shift * self.unit(centres)
            return _about(task, scores, errors, self.noise.of(reference, rows, centres))
        outcomes = task.from_margins(margins + self.curve(margins) + shift)
        return Expected(outcomes, task.losses(scores, outcomes))


def _about(task: Supervised, scores: np.ndarray, errors: np.ndarray, variances: np.ndarray) -> Expected:
    outcomes = task.outcomes((scores.mean(axis=1, keepdims=True) + errors * task.error_scale(scores))[:, 0])
    return Expected(outcomes, task.expected_losses(scores, outcomes, variances))


def _tamed(errors: np.ndarray) -> np.ndarray:
    """With the very largest pulled in to the size of the next."""
    sizes = np.abs(errors[errors != 0])
    most = np.quantile(sizes, 1 - TAMED_SHARE, method="lower") if len(sizes) else 0.0
    return errors.clip(-most, most)


def _without_gross(errors: np.ndarray) -> np.ndarray:
    return np.where(np.abs(errors) > GROSS * np.abs(_tamed(errors)), 0, errors)


def _sizes(errors: np.ndarray) -> np.ndarray:
    """Never zero, which has no log."""
    sizes = np.abs(_tamed(errors))
    return sizes + (np.median(sizes[sizes > 0]) / 100 if sizes.any() else 1.0)
