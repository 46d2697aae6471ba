"""What one day shows by itself, against the reference. It depends on no other result, so days can run side by side."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whydrift.analyses.analysis import Day
from whydrift.analyses.errors.labels import Labelled, comparable_cases
from whydrift.analyses.errors.loss import Errors, LossBaseline, loss_change
from whydrift.analyses.groups import MEAN, ROWS
from whydrift.analyses.inputs import INPUT_COMPONENTS, InputDrift, measure_inputs
from whydrift.analyses.performance import ReferencePerformance, loss_of
from whydrift.analyses.profile import SCORE_KINDS, Profile, Profiler
from whydrift.base.findings import Results, Row
from whydrift.base.phrases import percent
from whydrift.base.stored import to_bytes
from whydrift.diagnosis.drift import drift_results
from whydrift.diagnosis.explanations.scores import score_fault
from whydrift.diagnosis.log import log_findings, lost_scores
from whydrift.diagnosis.shadows import without_shadows
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import FEWEST_ROWS, Component, Reference
from whydrift.reference.recent import Draw
from whydrift.scan import Scan
from whydrift.tasks import Supervised


def diagnosis_needs(reference: Reference, day: Day) -> Iterator[type[Component]]:
    yield from (*INPUT_COMPONENTS, Profiler)
    if "loss" in reference.task.abilities and reference.monitor.target:
        yield Expectation
        if reference[Expectation].held_out:
            yield from (ReferencePerformance, LossBaseline)


def diagnose(reference: Reference, day: Day) -> Results:
    bars = Thresholds.of(reference.monitor)
    served, comparisons = without_shadows(reference, day.scan)
    profile = reference[Profiler].measure(reference, served)
    own = Results(findings=lost_scores(reference, day.scan), notes=comparisons)
    own.kept = {"profile": to_bytes(profile), "rows": to_bytes(Draw.of(served).to_keep())}
    own.scores_in_doubt = _are_in_doubt(reference[Profiler], profile, bars)
    log, scan = log_findings(reference, day.scan, bars), day.pooled(reference.pooled_days)
    if scan.row_count < FEWEST_ROWS:
        too_few = f"Too few rows to judge: {scan.row_count}, and at least {FEWEST_ROWS} are needed."
        return Results.join([Results(notes=[too_few], judged=False), log, own])
    inputs = measure_inputs(reference, day, scan)
    loss = _examine_loss(reference, without_shadows(reference, scan)[0], inputs, day.date.weekday())
    loss.labelled &= served.labelled_count > 0  # the days that it is pooled with do not speak for this one
    drift = drift_results(reference, inputs, loss.labelled, bars)
    if reference.pooled_days > 1:
        drift.notes.append(
            f"Days are thin, so for drift the last {reference.pooled_days} were pooled ({scan.row_count:,} rows)."
        )
    return Results.join([log, loss, drift, own])  # scores last: a broken input breaks them, and says more


def _are_in_doubt(profiler: Profiler, profile: Profile, bars: Thresholds) -> bool:
    kinds = [kind for kind, _, _ in profiler.statistics]
    if "fidelity" not in kinds or profile.figures[ROWS, kinds.index("fidelity")] < FEWEST_ROWS:
        return False
    usual = np.median(profiler.figures[:, MEAN], axis=0)
    levels = {kind: (usual[kinds.index(kind)], profile.figures[MEAN, kinds.index(kind)]) for kind in SCORE_KINDS}
    return score_fault(levels, bars) is not None


def _examine_loss(reference: Reference, scan: Scan, inputs: InputDrift, weekday: int) -> Results:
    task, monitor = reference.task_as(Supervised), reference.monitor
    if "loss" not in task.abilities:
        return Results()
    if not monitor.target:
        return Results(notes=["With no target, only the inputs and the scores were judged."])
    if reference[Expectation].held_out is None:
        return Results(notes=["The reference has too few scored and labelled rows, so only the inputs were judged."])
    labelled, share = comparable_cases(reference, task, scan), percent(scan.labelled_count / scan.row_count)
    if len(labelled.cases) < FEWEST_ROWS:
        lack = f"{share} of rows have labels, too few or too one-sided" if scan.labelled_count else "no row has a label"
        said = monitor.labels.absent_means is None or scan.labelled_count  # young labels have a note of their own
        return Results(notes=[f"Only the inputs were judged: {lack}."] if said else [])
    notes = [f"{share} of rows have labels so far."] if labelled.arrived < 0.9 else []
    # A model that passes only by the benefit of the doubt has not been seen to cope.
    seen = labelled.fair or labelled.arrived > 0.8
    return Results(
        {"loss_changes": [_loss_row(reference, scan, labelled, inputs, weekday)]}, notes=notes, labelled=seen
    )


def _loss_row(reference: Reference, scan: Scan, labelled: Labelled, inputs: InputDrift, weekday: int) -> Row:
    task, usual, cases = reference.task_as(Supervised), reference[LossBaseline], labelled.cases
    errors = Errors(task, cases, reference[Expectation].of(reference, cases.table), usual.cap)
    change = loss_change(reference, errors, inputs, [weekday])
    exact = loss_of(task, scan.segments[0].totals) if labelled.fair and scan.segments else None
    before = reference[ReferencePerformance].by_segment["all"][task.loss_name]
    assert before is not None
    change = replace(change, losses=(before, change.losses[1] if exact is None else exact))
    rise = change.losses[1] - before
    # The usual pattern of the week is a matter of which cases arrive, so it counts as mix.
    mix = change.mix + change.usual - usual.mean if labelled.fair else rise - change.rate
    row = {"metric": task.loss_name, "reference_loss": before, "loss": change.losses[1], "change": rise, "mix": mix}
    spread = usual.loss.spread(usual.variance / len(cases))
    return row | {"rate": rise - mix, "usual_spread": spread, "row_count": scan.labelled_count}
