"""The order in which a day is looked into: its log, its inputs, then its loss."""

from collections.abc import Iterator

from whydrift.analyses.analysis import Day
from whydrift.analyses.errors.labels import comparable_cases
from whydrift.analyses.errors.loss import LossBaseline
from whydrift.analyses.inputs import InputDrift, measure_inputs
from whydrift.analyses.performance import ReferencePerformance
from whydrift.base.findings import Results
from whydrift.base.phrases import percent
from whydrift.diagnosis.base_rates import ResidualBaselines
from whydrift.diagnosis.labelled import Inquiry
from whydrift.diagnosis.unlabelled import input_findings, input_results, log_findings, score_findings
from whydrift.reference.dependence import Dependence
from whydrift.reference.drift import DriftBaselines
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import FEWEST_ROWS, Component, Reference
from whydrift.reference.quality import QualityBaselines
from whydrift.reference.surrogate import PermutationImportance
from whydrift.scan import Scan
from whydrift.tasks import Supervised


def diagnosis_needs(reference: Reference, day: Day) -> Iterator[type[Component]]:
    yield from (DriftBaselines, QualityBaselines, Dependence, PermutationImportance)
    if isinstance(reference.task, Supervised) and reference.monitor.target:
        yield Expectation
        if reference[Expectation].held_out:
            yield from (ReferencePerformance, LossBaseline, ResidualBaselines)


def diagnose(reference: Reference, day: Day) -> Results:
    scan, log = day.pooled(reference.pooled_days), log_findings(reference, day)
    scores = Results(findings=score_findings(reference, day.scan))
    if scan.row_count < FEWEST_ROWS:
        too_few = f"Too few rows to judge: {scan.row_count}, and at least {FEWEST_ROWS} are needed."
        return Results.join([Results(notes=[too_few], judged=False), log, scores])
    inputs = measure_inputs(reference, day, scan)
    loss = _examine_loss(reference, day, scan, inputs)
    blamed = {suspect.feature for finding in log.findings for suspect in finding.suspects}
    blamed |= {s.feature for finding in loss.findings if finding.cause != "concept" for s in finding.suspects}
    results = input_results(reference, inputs, scan.row_count)
    results.findings += input_findings(reference, inputs, loss.labelled, blamed)
    if reference.pooled_days > 1:
        results.notes.append(
            f"Days are thin, so the last {reference.pooled_days} were pooled ({scan.row_count:,} rows)."
        )
    return Results.join([log, loss, results, scores])  # scores last: a broken input breaks them, and says more


def _examine_loss(reference: Reference, day: Day, scan: Scan, inputs: InputDrift) -> Results:
    task = reference.task
    if not isinstance(task, Supervised):
        return Results()
    if not reference.monitor.target:
        return Results(notes=["With no target, only the inputs were judged."])
    if reference[Expectation].held_out is None:
        return Results(notes=["The reference has too few scored and labelled rows, so only the inputs were judged."])
    labelled, share = comparable_cases(reference, task, scan), percent(scan.labelled_count / scan.row_count)
    if len(labelled.cases) < FEWEST_ROWS:
        lack = f"{share} of rows have labels, too few or too one-sided" if scan.labelled_count else "no row has a label"
        return Results(notes=[f"Only the inputs were judged: {lack}."])
    results = Inquiry(reference, task, scan, labelled, inputs, day.date.weekday()).results()
    # A model that passes only by the benefit of the doubt has not been seen to cope.
    results.labelled = labelled.discount > 0.8 or bool(results.findings)
    if labelled.arrived < 0.9:
        results.notes.append(f"{share} of rows have labels so far.")
    return results
