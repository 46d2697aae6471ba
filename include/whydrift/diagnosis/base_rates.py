"""Outcomes that no longer occur as often as the scores say, though the loss has not risen.

When a rare outcome stops being recorded, as when clicks fail, the loss falls. The model is wrong all the same.
"""

from dataclasses import dataclass, replace
from itertools import repeat
from typing import ClassVar

import numpy as np

from whydrift.analyses.errors.loss import Errors, LossBaseline, reference_errors
from whydrift.analyses.errors.segments import Segment, locate, sharpest_bin, suspects_in
from whydrift.analyses.inputs import InputDrift
from whydrift.base.findings import Finding, Results
from whydrift.base.phrases import LOOK_OUTSIDE, percent, quoted
from whydrift.diagnosis.thresholds import CERTAIN, CLEAR
from whydrift.reference.baseline import Baseline, Periods
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Reference

# The least that is news, as a shift in the whole day's log odds: with no place to name, and with one.
LEAST_SHIFT, LEAST_SHIFT_PLACED = 0.2, 0.05
MOST_CLASSES = 4


@dataclass(frozen=True)
class ResidualBaselines:
    name: ClassVar[str] = "residuals/1"
    needs: ClassVar = (LossBaseline,)
    by_output: tuple[Baseline, ...]

    @classmethod
    def fit(cls, reference: Reference) -> "ResidualBaselines":
        errors = reference_errors(reference)
        periods = Periods.of(days_of(errors.cases.table), reference.pooled_days)
        return cls(tuple(periods.usual_mean(residuals) for residuals in errors.residuals.T))


def outcome_results(
    reference: Reference, errors: Errors, inputs: InputDrift, weekday: int, labelled_count: int
) -> Results:
    """For a classifier's day whose labels have all arrived."""
    residuals, expected, usual = errors.residuals, errors.expected.outcomes, reference[ResidualBaselines].by_output
    variances, means = (expected * (1 - expected)).mean(axis=0), residuals.mean(axis=0)
    z_scores = np.array(
        [each.z_score(means[k], variances[k] / len(residuals), weekday) for k, each in enumerate(usual)]
    )
    # Scores that moved with a drifting input leave such a gap too, and that is the input's story.
    moved = sum(change.displacement or 0 for change in inputs.changes)
    for output in np.argsort(-np.abs(z_scores), kind="stable")[:MOST_CLASSES].tolist():
        gap, variance = abs(means[output] - usual[output].centres[weekday]), variances[output]
        is_clear = abs(z_scores[output]) >= CLEAR and gap >= LEAST_SHIFT * variance and gap**2 > 4 * moved
        missed = replace(errors, direction=np.sign(z_scores[output]) * np.eye(len(usual))[output])
        least = LEAST_SHIFT_PLACED * variance
        if gap < least or not (is_clear or sharpest_bin(reference, missed, inputs, least) > CERTAIN):
            continue
        places = [each for each in locate(reference, missed).segments if each.own_excess >= max(least, 0.3 * gap)]
        if places and places[0].gain > 4 * moved and places[0].z_score >= (CLEAR if is_clear else CERTAIN):
            return _placed(reference, errors, output, places, labelled_count)
        if is_clear:
            summary = f"Overall {_rates(reference, errors, output, slice(None))}, {LOOK_OUTSIDE}"
            return Results(findings=[Finding("unexplained", "unexplained", "lasting", summary, from_labels=True)])
    return Results()


def _placed(reference: Reference, errors: Errors, output: int, places: list[Segment], labelled_count: int) -> Results:
    evidence = [
        f"where {place} ({percent(place.rows.mean())} of rows) {_rates(reference, errors, output, place.rows)}"
        for place in places
    ]
    suspects = suspects_in(zip(places, evidence, repeat(None)))
    summary = f"The same inputs now lead to other outcomes: {evidence[0]}."
    rows = [place.row(reference, errors.cases, labelled_count) | {"rank": rank} for rank, place in enumerate(places, 1)]
    finding = Finding("concept", "concept", "lasting", summary, tuple(suspects.values()), from_labels=True)
    return Results({"suspect_segments": rows}, [finding])


def _rates(reference: Reference, errors: Errors, output: int, rows: np.ndarray | slice) -> str:
    seen, expected = (each[rows, output].mean() for each in (errors.cases.outcomes, errors.expected.outcomes))
    classes = reference.monitor.prediction
    name = quoted(list(classes)[output]) if isinstance(classes, dict) else "positive"
    return f"the outcome is {name} in {percent(seen)} of rows, against {percent(expected)} expected"
