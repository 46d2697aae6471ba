"""A broken input that passes for a change of concept: it bears no mark, and only the outcomes show it."""

from whydrift.analyses.errors.signal_loss import SignalLoss, is_made_up_for, lost_signal, swapped_codes
from whydrift.base.findings import Finding, Suspect
from whydrift.diagnosis import wording
from whydrift.diagnosis.investigation import Explanation, Investigation


def tainted(case: Investigation, segment: Explanation) -> Explanation:
    """Outcomes that changed along a column which itself changed on the same day are no ground for retraining."""
    parted = {name for name in case.window.alarmed("dependence") if case.is_dealt_wrongly(name)}
    columns = [suspect.feature for suspect in segment.finding.suspects]
    for change in case.inputs.changes:
        # One that moved the scores by far more than the loss rose was followed by the outcomes, as in a season.
        part = (change.displacement or 0) / case.change.squared_rise
        is_felt = 2 * case.bars.least_part <= part <= 1 / case.bars.least_part
        is_marked = change.defect.share >= case.bars.least_share if change.defect else change.feature in parted
        is_odd = (is_marked and change.feature in columns[: None if change.defect else 1]) or (
            is_felt and change.manner in ("defect", "alone")
        )
        if is_odd and case.jumped(change.feature):
            summary = wording.loss_and(case.before, case.change.losses, f": {change.evidence}.")
            suspects = (Suspect(change.feature, change.evidence, 1.0),)
            finding = Finding("doubtful_input", "data", "now", summary, suspects, from_labels=True)
            return Explanation(finding, segment.probe, segment.gain, rise=segment.rise)
    return segment


def disguised_input(case: Investigation, segment: Explanation | None) -> Explanation | None:
    """A column that goes with no other can break without a trace in the inputs. The outcomes still show it."""
    bars, inputs, errors = case.bars, case.inputs, case.errors
    if not (inputs.impacts and errors and case.is_sudden) or case.loss_z_score < bars.clear * 0.75:
        return None
    least, rival = bars.least_part * case.change.squared_rise, segment.gain if segment else 0
    columns = [suspect.feature for suspect in segment.finding.suspects] if segment else []
    if (swap := swapped_codes(inputs.impacts, errors, columns)) and swap.gain > max(least, rival * 0.9):
        kind, feature, gain, evidence = "doubtful_input", swap.feature, swap.gain, wording.swapped(swap)
    else:
        window, statistics = case.window, case.window.timeline.profiler.statistics
        unlinked = {
            statistics[at][1]
            for at in window.positions(["dependence"])
            if window.z_scores[at] >= bars.clear / 2.5 and window.gaps[at] <= -0.75 * bars.least_shift
        }
        unlinked &= case.links_kept.keys()
        candidates = [name for name in inputs.moves if name in unlinked or name not in inputs.well_linked]
        loss = lost_signal(inputs.impacts, errors, candidates, unlinked)
        if not loss or loss.gain < least or _kept_its_links(case, loss):
            return None
        is_sure = loss.z_score >= (bars.clear if loss.is_main else bars.certain * 0.9)
        # Once the rise itself is beyond doubt, a weaker sign on few rows is still the first thing to check.
        if not (is_sure or (loss.is_main and case.loss_z_score >= bars.certain and loss.z_score >= bars.clear / 2)):
            return None
        is_one_sided = segment and segment.segments and not is_made_up_for(errors, segment.segments[0]["conditions"])
        if rival > loss.gain * (1.1 if is_one_sided and loss.feature not in unlinked else 2):
            return None
        # A bad join takes away a feature's bearing and no more. To reverse it takes a flipped sign, or a new world.
        is_rivalled = is_one_sided and rival > loss.gain / 1.5
        kind = "doubtful_input" if loss.lost >= 1.35 or is_rivalled or not is_sure else "broken_input"
        feature, gain, evidence = loss.feature, loss.gain, wording.signal_loss(loss)
    summary = wording.loss_and(case.before, case.change.losses, f": {evidence}.")
    finding = Finding(kind, "data", "now", summary, (Suspect(feature, evidence, 1.0),), from_labels=True)
    return Explanation(finding, case.loss_probe(), gain, rise=case.change.relative_rise)


def _kept_its_links(case: Investigation, loss: SignalLoss) -> bool:
    """A bad join takes as much of a feature's correlations as of its bearing, and so does noise."""
    window, bars = case.window, case.bars
    return any(
        window.gaps[at] > -bars.least_shift
        and window.gaps[at] + min(loss.lost, 1) * window.baseline.centres[:, at].mean()
        > bars.clear * window.variances[at] ** 0.5
        for at in window.positions(["dependence"], loss.feature)
    )
