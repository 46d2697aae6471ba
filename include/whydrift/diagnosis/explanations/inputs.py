"""A broken input: by a mark that honest data does not bear, or by outcomes that did not follow it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from whydrift.analyses.errors.loss import LossBaseline
from whydrift.analyses.errors.signal_loss import lost_signal, residual_test
from whydrift.analyses.inputs import FeatureChange, impact_of
from whydrift.analyses.profile import INPUT_KINDS, Kind
from whydrift.base.findings import Finding, Suspect
from whydrift.diagnosis import wording
from whydrift.diagnosis.investigation import Explanation, Investigation
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.reference.fitted import Reference
from whydrift.reference.quality import Defect
from whydrift.reference.surrogate import PermutationImportance

_MOVED_BY: dict[str, Kind] = {"stuck": "dispersion", "unit": "location", "range": "location", "link": "dependence"}


def is_broken(reference: Reference, change: FeatureChange, labelled: bool, bars: Thresholds) -> bool:
    """Whether the inputs alone justify a page. Where labels show no harm, it takes more."""
    monitor, impact = reference.monitor, impact_of(reference, change.displacement)
    if not (defect := change.defect):
        return (
            change.manner == "alone" and not labelled and (impact or 0) >= 3 * bars.least_impact and change.distance > 1
        )
    # The surrogate sees only a summary of an embedding or a text, so it cannot vouch for one.
    if impact is None or monitor.feature_of(change.feature) in monitor.encoded_features:
        return True
    if labelled and defect.kind in ("unit", "range") and not defect.is_loss:  # outcomes followed it, as in a season
        return False
    if defect.share < bars.least_share:
        return impact >= 3 * bars.least_impact
    if defect.is_loss:
        return (
            impact >= bars.least_impact
            or reference[PermutationImportance].shares[change.feature] >= bars.least_share / 5
        )
    return impact >= bars.least_impact * (2 if labelled else 1)


def broken_inputs(case: Investigation) -> Iterator[Explanation]:
    alarmed = case.window.alarmed(*INPUT_KINDS)
    if not (alarmed or case.is_harmed) or case.scan.row_count < case.bars.fewest_rows:
        return
    inputs = case.inputs
    changes = [
        change
        for change in _with_lost_links(case)
        if change.feature in alarmed or (change.defect and case.loss_z_score >= case.bars.clear)
    ]
    errors = case.errors if case.is_harmed or any(change.defect for change in changes) else None
    harm = {change.feature: _harm(case, change) for change in changes if errors}
    harmful = [change for change in changes if harm.get(change.feature)]
    # Two inputs that changed at once share the surrogate's credit, so what the model leaned on before counts too.
    shares = case.before[PermutationImportance].shares
    harmful.sort(key=lambda change: -(change.displacement or 0) * (shares.get(change.feature, 0) + 0.02) ** 0.5)
    harmful.sort(key=lambda change: not change.defect)
    marked = [
        c
        for c in changes
        if c not in harmful and c.feature in alarmed and is_broken(case.before, c, case.is_labelled, case.bars)
    ]
    told, feature_of = set[str](), case.before.monitor.feature_of
    for change in harmful + marked:
        if feature_of(change.feature) in told:
            continue
        rivals = [each for each in inputs.changes if each.feature in change.rivals]
        if rivals and errors and inputs.impacts:
            loss = lost_signal(inputs.impacts, errors, [change.feature, *change.rivals])
            change, *rivals = sorted([change, *rivals], key=lambda each: bool(loss and each.feature != loss.feature))
        told |= {feature_of(each.feature) for each in (change, *rivals)}
        share, losses = None, None
        if errors and change.feature in {each.feature for each in harmful}:
            share, losses = min((change.displacement or 0) / case.change.squared_rise, 1), case.change.losses
        summary = wording.broken_input(case.before, change, losses)
        suspects = tuple(Suspect(feature_of(each.feature), each.evidence, share) for each in (change, *rivals))
        probe = case.probe(_telling(case, change)) if change.feature in alarmed else case.loss_probe()
        if losses and case.loss_z_score >= case.bars.clear and (not change.defect or change.defect.kind == "link"):
            probe = replace(probe, harm=case.loss_probe())
        kind = change.kind_of_fault if change.defect or not _swings(case, change.feature) else "doubtful_input"
        finding = Finding(kind, "data", "now", summary, suspects)
        is_presumed = harm.get(change.feature) == "presumed" and not is_broken(case.before, change, True, case.bars)
        rise = case.change.relative_rise if losses else 0
        yield Explanation(finding, probe, change.displacement or 0, rise=rise, is_presumed=is_presumed)


def _swings(case: Investigation, name: str) -> bool:
    """From day to day, as the weather does. Such a feature can also jump honestly."""
    window = case.window
    return bool((window.baseline.between[window.positions(["location"], name)] > case.bars.least_shift**2).any())


def _telling(case: Investigation, change: FeatureChange) -> int:
    """The statistic that this kind of defect moves, before the loudest: a later season can fill the same bin."""
    window, kind = case.window, change.defect and _MOVED_BY.get(change.defect.kind)
    own = window.positions([kind] if kind else [], change.feature)
    if change.defect and change.defect.kind == "null":
        own = window.positions(["share"], change.feature)[-1:]
    clear = [int(at) for at in own if window.z_scores[at] >= case.bars.certain]
    return clear[0] if clear else window.alarmed(*INPUT_KINDS)[change.feature]


def _with_lost_links(case: Investigation) -> list[FeatureChange]:
    """Where the loss rose and no mark or driver accounts for correlations that fell, the feature that lost most."""
    inputs, window, changes = case.inputs, case.window, case.inputs.changes
    parted = {name: at for name, at in window.alarmed("dependence").items() if window.alarms[at] >= case.bars.certain}
    if not parted or any(change.defect or change.manner == "driver" for change in changes if change.feature in parted):
        return changes
    name = next(iter(parted))
    is_felt = case.is_sudden and case.loss_z_score >= case.bars.clear / 2
    if not (inputs.impacts and is_felt and case.is_dealt_wrongly(name)):
        return changes
    lost = min(-float(window.gaps[parted[name]]), 2)
    evidence, felt = wording.lost_links(name, lost), lost * inputs.impacts.importance(name)
    if any(each.manner == "driver" and (each.displacement or 0) > felt for each in changes):
        return changes  # other cases have other correlations
    return [
        replace(
            each,
            manner="defect",
            evidence=evidence,
            defect=Defect("link", evidence),
            displacement=max(felt, each.displacement or 0),
        )
        if each.feature == name
        else each
        for each in changes
    ]


def _harm(case: Investigation, change: FeatureChange) -> Literal["shown", "presumed"] | None:
    """It moved the scores by enough to account for the rise. That is shown where the outcomes stayed behind."""
    bars, impacts = case.bars, case.inputs.impacts
    assert case.errors
    if change.displacement is None or impacts is None:
        return "shown" if change.defect and case.loss_z_score >= bars.clear else None
    part = change.displacement / case.change.squared_rise
    if change.manner in ("driver", "correlate") or not (change.defect or part >= bars.least_part):
        return None
    doubt = residual_test(impacts, case.errors, change.feature)
    # Values that were lost, or dealt to the wrong rows, cannot be put back.
    if doubt < bars.clear and (loss := lost_signal(impacts, case.errors, [change.feature], [change.feature])):
        doubt = max(doubt, loss.z_score if change.defect or loss.z_score >= bars.clear else 0)
    if change.defect:  # real days swing so much that its own test can show harm where the loss does not
        is_felt = change.displacement >= bars.least_impact**2 * case.before[LossBaseline].squared_error
        is_lost = change.defect.is_loss and change.defect.share >= bars.least_share  # which no outcome can follow
        if is_felt and (is_lost or (doubt > bars.clear and (case.change.rise > 0 or case.is_sudden))):
            return "shown"
        is_replaced = change.defect.kind in ("null", "stuck")  # what was there cannot be put back to test it
        coincides = case.loss_z_score >= bars.clear * 0.75 and part >= bars.least_part
        return "presumed" if coincides and (doubt > 0 or is_replaced) else None
    if case.loss_z_score < bars.clear or not case.jumped(change.feature):
        return None
    return "shown" if doubt > (bars.clear / 2 if change.manner == "alone" else bars.clear) else None
