"""Has a projection's component turned, or do its factors no longer rebuild the rows?"""

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.structure.common import MOST_NAMED, axis_names, in_words, leading, suspects_of
from whydrift.analyses.structure.components import FactorComparison, not_compared
from whydrift.analyses.structure.projection import compare_factors, previous_points
from whydrift.base.findings import Finding, Results
from whydrift.reference.fitted import FEWEST_ROWS, Reference

GRAVE_ANGLE, GRAVE_ERROR_RATIO = np.radians(25), 1.5  # from here a lasting change asks for retraining


def examine_projection(reference: Reference, day: Day) -> Results:
    method = reference.monitor.projection.method
    if (comparison := compare_factors(reference, day)) is None:
        return Results(not_compared(method, f"fewer than {FEWEST_ROWS} rows"))
    return Results(comparison.tables(method, previous_points(reference, day)), _findings(comparison))


def _findings(comparison: FactorComparison) -> list[Finding]:
    space, rotated, angles = comparison.space, comparison.rotated, comparison.angles
    if not (rotated or comparison.error_rose):
        return []
    sentences = [
        f"Component {position + 1} turned by {np.degrees(angles[position]):.0f}° "
        f"(cosine {np.cos(angles[position]):.2f}), "
        f"mostly in {in_words(axis_names(space, leading(comparison.turn(position))))}."
        for position in rotated[:MOST_NAMED]
    ]
    grave = bool((angles[rotated] >= GRAVE_ANGLE).any())
    if comparison.error_rose:
        grave |= comparison.error >= GRAVE_ERROR_RATIO * comparison.usual_error
        suspects = suspects_of(space, comparison.error_rises, "the rise in reconstruction error")
        sentences.append(
            f"The reconstruction error is {comparison.error:.3g}, usually {comparison.usual_error:.3g}; "
            f"it rose most in {in_words([suspect.feature for suspect in suspects])}."
        )
    else:
        suspects = suspects_of(space, np.sum([comparison.turn(p) for p in rotated], axis=0), "the components' turn")
    return [Finding("components", "population", "lasting" if grave else "never", " ".join(sentences), suspects)]
