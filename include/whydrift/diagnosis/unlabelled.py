"""Findings that need no labels: a log that cannot be read, inputs that are broken, and drift."""

from whydrift.analyses.analysis import Day
from whydrift.analyses.inputs import FeatureChange, InputDrift
from whydrift.base.findings import Finding, Movement, Results, Suspect
from whydrift.base.phrases import figure, listed, percent, quoted
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.reference.quality import QualityBaselines
from whydrift.reference.surrogate import PermutationImportance
from whydrift.scan import Scan

MANY_UNREADABLE, MANY_ROWS = 0.05, 0.10
FELT, FELT_BROKEN, GRAVE = 0.15, 0.10, 0.5  # impacts, in standard deviations of the score
LEANED_ON = 0.02  # share of the model's reliance
NOTABLE, MAJOR = 0.10, 0.25  # distances, which are close to PSIs


def log_findings(reference: Reference, day: Day) -> Results:
    """Absent columns, unreadable values and new versions of the model."""
    scan, monitor, results = day.scan, reference.monitor, Results()
    essential = {*monitor.feature_names, *monitor.prediction_columns, monitor.timestamp}
    before = {(p.column, p.kind): p.count / (p.out_of or reference.scan.row_count) for p in reference.scan.problems}
    for problem in scan.problems:
        if not problem.count:
            continue
        share = problem.count / (problem.out_of or scan.row_count)
        if problem.kind == "missing":
            text = f"{problem.column} is absent from the log for {percent(share)} of rows"
            broken = problem.column in essential
        else:
            such_as = f", such as {quoted(problem.example)}" if problem.example else ""
            text = f"{problem.column} cannot be read in {problem.count:,} rows ({percent(share)}){such_as}"
            usual = before.get((problem.column, problem.kind), 0)
            broken = (problem.column in essential or problem.column == monitor.target) and problem.count >= 5
            broken &= share > 2 * usual + MANY_UNREADABLE
        if broken:
            results.findings.append(Finding("broken_log", "data", "now", f"{text}.", (Suspect(problem.column, text),)))
        else:
            results.notes.append(f"{text}.")
    results.notes += _new_versions(reference, day)
    return results


def score_findings(reference: Reference, scan: Scan) -> list[Finding]:
    """Scores that are missing or stuck."""
    for name in reference.monitor.prediction_columns:
        if not reference.scan.lacks(name):
            defect = (
                reference[QualityBaselines].by_column[name].defect(scan, name, reference.plan.bins[name], moved=True)
            )
            if defect and (
                defect.kind == "null" or (name in reference.task.steady_predictions and defect.kind != "unit")
            ):
                return [Finding("broken_scores", "data", "now", f"{defect.evidence}.")]
    return []


def _new_versions(reference: Reference, day: Day) -> list[str]:
    known = {segment.conditions for segment in reference.scan.segments}
    return [
        f"Model version {quoted(version)} is new: it scored {percent(segment.row_count / day.scan.row_count)} of rows, "
        "and is judged against the old reference until you rereference."
        for segment in day.scan.segments
        if len(segment.conditions) == 1 and segment.conditions not in known
        for column, version in segment.conditions
        if column == reference.monitor.model_version and version is not None
    ][:3]


def impact_of(reference: Reference, displacement: float | None) -> float | None:
    """How far the scores moved, as a root mean square, in their standard deviations."""
    variance = reference[PermutationImportance].score_variance
    return (displacement / variance) ** 0.5 if displacement is not None and variance else None


def matters(reference: Reference, change: FeatureChange, least: float = FELT) -> bool:
    impact = impact_of(reference, change.displacement)
    return impact >= least if impact is not None else change.distance >= MAJOR or bool(change.defect)


def is_broken(reference: Reference, change: FeatureChange, labelled: bool) -> bool:
    """Whether the inputs alone justify a page. Where labels show no harm, only a lost input still does."""
    if not change.defect:
        return False
    if change.defect.share < MANY_ROWS:
        return matters(reference, change, GRAVE)
    if change.defect.is_loss:
        return reference[PermutationImportance].shares.get(change.feature, 1) >= LEANED_ON or matters(
            reference, change, FELT_BROKEN
        )
    return matters(reference, change, 2 * FELT_BROKEN if labelled else FELT_BROKEN)


def input_findings(reference: Reference, inputs: InputDrift, labelled: bool, blamed: set[str]) -> list[Finding]:
    """For the changes that the loss has not already been put down to."""
    changes, findings = [change for change in inputs.changes if change.feature not in blamed], list[Finding]()
    broken = [change for change in changes if is_broken(reference, change, labelled)]
    for change in broken:
        if not any(rival == finding.suspects[0].feature for rival in change.rivals for finding in findings):
            suspects = (suspect(change), *(suspect(other) for other in broken if other.feature in change.rivals))
            findings.append(Finding(change.kind_of_fault, "data", "now", _sentences(reference, change), suspects))
    rest = [change for change in changes if change not in broken]
    felt = sorted(
        (c for c in rest if matters(reference, c) and not c.defect), key=lambda change: change.manner == "correlate"
    )
    if felt and not (blamed and felt[0].manner == "correlate"):
        # Where labels show that the model copes, there is nothing to retrain for.
        summary = f"The inputs have shifted: {_sentences(reference, felt[0])}"
        suspects = tuple(map(suspect, felt[:5]))
        findings.append(Finding("shift", "population", "never" if labelled else "lasting", summary, suspects))
    elif notable := [change for change in rest if change.defect or change.distance >= NOTABLE]:
        notable.sort(key=lambda change: (not change.defect, -change.distance))
        others = f" Also moved: {listed([change.feature for change in notable[1:]])}." if notable[1:] else ""
        opening = "Slight drift" if notable[0].displacement is None else "Drift with little effect on the predictions"
        if matters(reference, notable[0]):
            opening = "A fault too small to act on"
        summary = f"{opening}: {notable[0].evidence}.{others}"
        findings.append(Finding("drift", "none", "never", summary, (suspect(notable[0]),)))
    return findings


def suspect(change: FeatureChange, share: float | None = None) -> Suspect:
    return Suspect(change.feature, change.evidence, share)


def _sentences(reference: Reference, change: FeatureChange) -> str:
    impact = impact_of(reference, change.displacement)
    effect = f" That moves the predictions by {figure(round(impact, 2))} of their standard deviation." if impact else ""
    return f"{change.evidence}.{effect}"


def input_results(reference: Reference, inputs: InputDrift, rows: int) -> Results:
    shares, changes = reference[PermutationImportance].shares, {change.feature: change for change in inputs.changes}
    drift = [
        {"feature": name, "importance": shares.get(name), "unusual": name in changes}
        | {"impact": impact_of(reference, inputs.displacements.get(name))}
        for name in inputs.moves
    ]
    movements = [
        Movement(
            name, round(move.shift, 4), round(move.spread, 4), name in changes and matters(reference, changes[name])
        )
        for name, move in inputs.moves.items()
    ]
    return Results({"feature_drift": drift}, movements=movements if rows >= FEWEST_ROWS else [])
