"""The order in which a day is looked into: its log, its inputs, then its loss."""

from whydrift.analyses.cause.labelled import Inquiry
from whydrift.analyses.cause.labels import comparable_cases
from whydrift.analyses.cause.unlabelled import input_findings, input_results, log_findings, score_findings
from whydrift.analyses.inputs import Survey, survey_inputs
from whydrift.analyses.learning.expectation import Expectation
from whydrift.analyses.phrases import percent
from whydrift.analyses.study import FEWEST_ROWS, Day, Study
from whydrift.findings import Results
from whydrift.scan import Scan
from whydrift.tasks import Supervised


def diagnose(study: Study, day: Day) -> Results:
    scan, log = day.pooled(study.pooled_days), log_findings(study, day)
    scores = Results(findings=score_findings(study, day.scan))
    if scan.row_count < FEWEST_ROWS:
        too_few = f"Too few rows to judge: {scan.row_count}, and at least {FEWEST_ROWS} are needed."
        return Results.join([Results(notes=[too_few], judged=False), log, scores])
    survey = survey_inputs(study, day, scan)
    loss = _examine_loss(study, day, scan, survey)
    blamed = {suspect.feature for finding in log.findings for suspect in finding.suspects}
    blamed |= {s.feature for finding in loss.findings if finding.cause != "concept" for s in finding.suspects}
    inputs = input_results(study, survey, scan.row_count)
    inputs.findings += input_findings(study, survey, loss.labelled, blamed)
    if study.pooled_days > 1:
        inputs.notes.append(f"Days are thin, so the last {study.pooled_days} were pooled ({scan.row_count:,} rows).")
    return Results.join([log, loss, inputs, scores])  # scores last: a broken input breaks them, and says more


def _examine_loss(study: Study, day: Day, scan: Scan, survey: Survey) -> Results:
    task = study.task
    if not isinstance(task, Supervised):
        return Results()
    if not study.monitor.target:
        return Results(notes=["With no target, only the inputs were judged."])
    if study.lesson(Expectation).held_out is None:
        return Results(notes=["The reference has too few scored and labelled rows, so only the inputs were judged."])
    labelled, share = comparable_cases(study, task, scan), percent(scan.labelled_count / scan.row_count)
    if len(labelled.cases) < FEWEST_ROWS:
        lack = f"{share} of rows have labels, too few or too one-sided" if scan.labelled_count else "no row has a label"
        return Results(notes=[f"Only the inputs were judged: {lack}."])
    results = Inquiry(study, task, scan, labelled, survey, day.date.weekday()).results()
    # A model that passes only by the benefit of the doubt has not been seen to cope.
    results.labelled = labelled.discount > 0.8 or bool(results.findings)
    if labelled.arrived < 0.9:
        results.notes.append(f"{share} of rows have labels so far.")
    return results
