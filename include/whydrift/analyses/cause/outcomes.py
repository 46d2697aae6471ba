"""Outcomes that no longer occur as often as the scores say, though the loss has not risen.

When a rare outcome stops being recorded, as when clicks fail, the loss falls. The model is wrong all the same.
"""

from dataclasses import dataclass, replace
from itertools import repeat
from typing import ClassVar

import numpy as np

from whydrift.analyses.cause.loss import Errors, reference_errors
from whydrift.analyses.cause.segments import Segment, locate, sharpest_bin, suspects_in
from whydrift.analyses.cause.surprises import CERTAIN, CLEAR
from whydrift.analyses.inputs import Survey
from whydrift.analyses.learning.design import days_of
from whydrift.analyses.phrases import LOOK_OUTSIDE, percent, quoted
from whydrift.analyses.study import Study
from whydrift.analyses.usual import Periods, Usual
from whydrift.findings import Finding, Results

# The least that is news, as a shift in the whole day's log odds: with no place to name, and with one.
LEAST_SHIFT, LEAST_SHIFT_PLACED = 0.2, 0.05
MOST_CLASSES = 4


@dataclass(frozen=True)
class UsualResiduals:
    name: ClassVar[str] = "residuals/1"
    by_output: tuple[Usual, ...]

    @classmethod
    def learn(cls, study: Study) -> "UsualResiduals":
        errors = reference_errors(study)
        periods = Periods.of(days_of(errors.cases.table), study.pooled_days)
        return cls(tuple(periods.usual_mean(residuals) for residuals in errors.residuals.T))


def outcome_results(study: Study, errors: Errors, survey: Survey, weekday: int, labelled_count: int) -> Results:
    """For a classifier's day whose labels have all arrived."""
    residuals, expected, usual = errors.residuals, errors.expected.outcomes, study.lesson(UsualResiduals).by_output
    variances, means = (expected * (1 - expected)).mean(axis=0), residuals.mean(axis=0)
    surprises = np.array(
        [each.surprise(means[k], variances[k] / len(residuals), weekday) for k, each in enumerate(usual)]
    )
    # Scores that moved with a drifting input leave such a gap too, and that is the input's story.
    moved = sum(change.displacement or 0 for change in survey.changes)
    for output in np.argsort(-np.abs(surprises), kind="stable")[:MOST_CLASSES].tolist():
        gap, variance = abs(means[output] - usual[output].centres[weekday]), variances[output]
        is_clear = abs(surprises[output]) >= CLEAR and gap >= LEAST_SHIFT * variance and gap**2 > 4 * moved
        missed = replace(errors, direction=np.sign(surprises[output]) * np.eye(len(usual))[output])
        least = LEAST_SHIFT_PLACED * variance
        if gap < least or not (is_clear or sharpest_bin(study, missed, survey, least) > CERTAIN):
            continue
        places = [each for each in locate(study, missed).segments if each.own_excess >= max(least, 0.3 * gap)]
        if places and places[0].gain > 4 * moved and places[0].surprise >= (CLEAR if is_clear else CERTAIN):
            return _placed(study, errors, output, places, labelled_count)
        if is_clear:
            summary = f"Overall {_rates(study, errors, output, slice(None))}, {LOOK_OUTSIDE}"
            return Results(findings=[Finding("unexplained", "unexplained", "lasting", summary, from_labels=True)])
    return Results()


def _placed(study: Study, errors: Errors, output: int, places: list[Segment], labelled_count: int) -> Results:
    evidence = [
        f"where {place} ({percent(place.rows.mean())} of rows) {_rates(study, errors, output, place.rows)}"
        for place in places
    ]
    suspects = suspects_in(zip(places, evidence, repeat(None)))
    summary = f"The same inputs now lead to other outcomes: {evidence[0]}."
    rows = [place.row(study, errors.cases, labelled_count) | {"rank": rank} for rank, place in enumerate(places, 1)]
    finding = Finding("concept", "concept", "lasting", summary, tuple(suspects.values()), from_labels=True)
    return Results({"suspect_segments": rows}, [finding])


def _rates(study: Study, errors: Errors, output: int, rows: np.ndarray | slice) -> str:
    seen, expected = (each[rows, output].mean() for each in (errors.cases.outcomes, errors.expected.outcomes))
    classes = study.monitor.prediction
    name = quoted(list(classes)[output]) if isinstance(classes, dict) else "positive"
    return f"the outcome is {name} in {percent(seen)} of rows, against {percent(expected)} expected"
