"""Each explanation tests its own statistic, and gives its columns, the loss that it explains and its evidence."""

from whydrift.diagnosis.explanations.disguises import disguised_input, tainted
from whydrift.diagnosis.explanations.inputs import broken_inputs
from whydrift.diagnosis.explanations.outcomes import changed_segment, harder_cases, unexplained
from whydrift.diagnosis.explanations.scores import changed_scores
from whydrift.diagnosis.investigation import Explanation, Investigation


def explain(case: Investigation, muted: frozenset[str]) -> list[Explanation]:
    """Greedily: broken inputs, then the scores, then whatever explains most of the loss that is left."""
    found = list(broken_inputs(case))
    if not found and (scores := changed_scores(case)):
        return [scores]
    if not (case.is_harmed and case.errors):
        return found
    if not found:
        best = harder_cases(case)
        if not (best and best.finding.suspects):
            segment = changed_segment(case)
            best = disguised_input(case, segment) or (segment and tainted(case, segment)) or best or unexplained(case)
        return [best] if best else []
    # A broken input raises the loss wherever it strikes, by more than a surrogate can tell, so much must be left.
    rise, broken = case.change.squared_rise, {each.finding.subject for each in found}
    left = 1 - sum(each.gain for each in found) / rise
    segment = changed_segment(case) if left >= case.bars.least_part else None
    if segment and broken.isdisjoint(each.feature for each in segment.finding.suspects):
        return [*(each for each in found if not each.is_presumed or each.gain > segment.gain / 2), segment]
    rest = (
        unexplained(case)
        if left >= (2 * case.bars.least_part if broken <= muted else 1 - case.bars.least_part / 2)
        else None
    )
    return [*found, rest] if rest else found
