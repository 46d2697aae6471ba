"""Findings about the log itself: absent columns, unreadable values, lost scores and new versions of the model."""

from whydrift.base.findings import Finding, Results, Suspect
from whydrift.base.phrases import percent, quoted
from whydrift.base.privacy import FEWEST_HOLDERS, such_as
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.reference.fitted import Reference
from whydrift.reference.quality import QualityBaselines
from whydrift.scan import Scan


def log_findings(reference: Reference, scan: Scan, bars: Thresholds) -> Results:
    monitor, results = reference.monitor, Results()
    essential = {*monitor.feature_names, *monitor.prediction_columns, monitor.timestamp, monitor.query, monitor.weight}
    before = {(p.column, p.kind): p.count / (p.out_of or reference.scan.row_count) for p in reference.scan.problems}
    for problem in scan.problems:
        if not problem.count or problem.out_of:  # the feed's check names the day that lost the rows with no time
            continue
        share = problem.count / scan.row_count
        if problem.kind == "missing":
            text = f"{problem.column} is absent from the log for {percent(share)} of rows"
            broken = problem.column in essential
        else:
            text = f"{problem.column} cannot be read in {problem.count:,} rows ({percent(share)})"
            text += such_as(problem.example)
            usual = before.get((problem.column, problem.kind), 0)
            broken = (problem.column in essential or problem.column == monitor.target) and problem.count >= 5
            broken &= share > 2 * usual + bars.least_share / 2
        if broken:
            results.findings.append(Finding("broken_log", "data", "now", f"{text}.", (Suspect(problem.column, text),)))
        else:
            results.notes.append(f"{text}.")
    results.notes += _new_versions(reference, scan)
    return results


def lost_scores(reference: Reference, scan: Scan) -> list[Finding]:
    """Ties are no fault: a sound release may have them. Scores that are all alike are the model's own cause."""
    for name in reference.monitor.prediction_columns:
        if not reference.scan.lacks(name):
            defect = reference[QualityBaselines].by_column[name].defect(scan, name, reference.plan.bins[name], False)
            if defect and defect.kind == "null":
                return [Finding("broken_scores", "data", "now", f"{defect.evidence}.")]
    return []


def _new_versions(reference: Reference, scan: Scan) -> list[str]:
    known = {segment.conditions for segment in reference.scan.segments}
    return [
        f"Model version {quoted(version)} is new since the reference: it scored "
        f"{percent(segment.row_count / scan.row_count)} of rows."
        for segment in scan.segments
        if len(segment.conditions) == 1 and segment.conditions not in known and segment.row_count >= FEWEST_HOLDERS
        for column, version in segment.conditions
        if column == reference.monitor.model_version and version is not None
    ][:3]
