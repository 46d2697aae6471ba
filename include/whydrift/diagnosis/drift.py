"""Findings about the inputs against the reference: what has moved since, however slowly."""

from whydrift.analyses.drift import Influence
from whydrift.analyses.inputs import FeatureChange, InputDrift, impact_of
from whydrift.base.findings import Finding, Movement, Results, Suspect
from whydrift.base.phrases import listed
from whydrift.diagnosis.explanations.inputs import is_broken
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.diagnosis.wording import with_impact
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import PermutationImportance


def drift_results(reference: Reference, inputs: InputDrift, labelled: bool, bars: Thresholds) -> Results:
    moderate, major = reference.monitor.bands

    def matters(change: FeatureChange) -> bool:
        impact = impact_of(reference, change.displacement)
        return impact >= bars.least_impact if impact is not None else change.distance >= major or bool(change.defect)

    # A loss that creeps up is never a jump from the recent days, and must not be learnt as normal.
    lost = [c for c in inputs.changes if c.defect and c.defect.is_loss and is_broken(reference, c, labelled, bars)]
    findings = [Finding("broken_input", "data", "lasting", with_impact(reference, c), (_suspect(c),)) for c in lost]
    rest = [change for change in inputs.changes if change not in lost]
    felt = sorted((c for c in rest if matters(c) and not c.defect), key=lambda change: change.manner == "correlate")
    if felt and not (lost and felt[0].manner == "correlate"):
        # With labels, what retraining would gain decides.
        summary = f"The inputs have shifted since the reference: {with_impact(reference, felt[0])}"
        suspects = tuple(map(_suspect, felt[:5]))
        findings.append(Finding("shift", "population", "never" if labelled else "lasting", summary, suspects))
    elif notable := [change for change in rest if change.defect or change.distance >= moderate]:
        first, *others = sorted(notable, key=lambda change: (not change.defect, -change.distance))
        also = f" Also moved: {listed([change.feature for change in others])}." if others else ""
        opening = "Slight drift" if first.displacement is None else "Drift with little effect on the predictions"
        opening = "Unlike the reference" if matters(first) else opening
        findings.append(Finding("drift", "none", "never", f"{opening}: {first.evidence}.{also}", (_suspect(first),)))

    shares, changes = reference[PermutationImportance].shares, {change.feature: change for change in inputs.changes}
    rows = [
        vars(Influence(name, shares.get(name), impact_of(reference, inputs.displacements.get(name)), name in changes))
        for name in inputs.moves
    ]
    movements = [
        Movement(name, round(move.shift, 4), round(move.spread, 4), name in changes and matters(changes[name]))
        for name, move in inputs.moves.items()
    ]
    return Results({"feature_drift": rows}, findings, movements)


def _suspect(change: FeatureChange) -> Suspect:
    return Suspect(change.feature, change.evidence)
