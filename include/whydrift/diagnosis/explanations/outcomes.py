"""A rise in the loss with sound inputs: harder cases, a segment whose outcomes changed, or nothing that is logged."""

from dataclasses import replace
from functools import partial

import numpy as np

from whydrift.analyses.errors.loss import Errors
from whydrift.analyses.errors.segments import Location, Segment, locate
from whydrift.analyses.profile import WHOLE_KINDS
from whydrift.base.cores import in_threads
from whydrift.base.findings import Finding, Suspect, Urgency
from whydrift.diagnosis import wording
from whydrift.diagnosis.investigation import Explanation, Investigation
from whydrift.diagnosis.probes import Probe, SegmentMean


def harder_cases(case: Investigation) -> Explanation | None:
    """The rise is mostly mix. Its drivers are the features by which the sound days can be reweighted to give it."""
    bars, change = case.bars, case.change
    if change.rise < bars.least_rise * change.usual or change.mix < change.rise / 2:
        return None
    if change.mix < 0.7 * change.rise and case.window.z_score("excess", "sharpness") >= bars.certain:
        return None
    changes = {each.feature: each for each in case.inputs.changes}
    parts = {name: min(mix / change.rise, 1) for name, mix in change.drivers.items() if name in changes}
    ranked = sorted(parts, key=lambda name: -parts[name] * (2 if changes[name].manner == "driver" else 1))
    suspects = tuple(Suspect(n, changes[n].evidence, parts[n]) for n in ranked if parts[n] > bars.least_part / 2)
    if case.window.z_score("loss") < (bars.clear / 2 if suspects else bars.clear):
        return None
    summary = wording.harder_cases(case.before, change, suspects)
    finding = Finding("harder_cases", "population", "lasting", summary, suspects, from_labels=True)
    return Explanation(finding, case.probe(int(case.window.positions(["loss"])[0])))


def changed_segment(case: Investigation) -> Explanation | None:
    """Where the loss rose. Failing that, where outcomes left their scores: lost clicks lower the log loss."""
    assert case.errors
    errors = case.errors
    # An easy day can hide a bad place in the total.
    is_worse = max(case.change.rise, case.change.rate) > 0 or _is_placed(case)
    best = _best_place(case, [each for each in (errors, errors.by_day()) if each]) if is_worse else None
    if not best and "classes" in case.before.task.abilities and case.window.alarmed("level", "bin_level"):
        means = errors.residuals.mean(axis=0)
        output = int(np.abs(means).argmax())
        best = _best_place(case, [replace(errors, direction=np.sign(means[output]) * np.eye(len(means))[output])])
        if (
            best
            and case.loss_z_score >= case.bars.certain
            and best.gain < case.bars.least_part * case.change.squared_rise
        ):
            best = None  # it would only hide a rise that it does not explain
    return best or _declared(case)


def _best_place(case: Investigation, views: list[Errors]) -> Explanation | None:
    locations = in_threads(partial(locate, case.before, alarmed=case.window.alarmed("bin_excess", "bin_level")), views)
    found = filter(None, map(partial(_placed, case), views, locations))
    return max(found, key=lambda each: each.probe.z_score, default=None)


def _placed(case: Investigation, errors: Errors, location: Location) -> Explanation | None:
    bars, change = case.bars, case.change
    whole = errors.excess.mean() if errors.direction is not None else change.rate
    scale = np.sqrt((errors.residuals**2).mean()) / 2 if errors.direction is not None else change.usual
    segments = location.segments
    own = sum(segment.own_excess for segment in segments)
    named = bool(segments) and own >= max(1.5 * bars.least_part * whole, bars.least_rise / 2 * scale)
    # Where the loss rose everywhere, some large part of the rows always holds a little more than its share.
    named = named and errors.excess[segments[0].rows].mean() >= 1.5 * errors.excess[~segments[0].rows].mean()
    probe = _probe(case, errors, segments[0]) if named else None
    diffuse = (
        errors.direction is None
        and case.loss_z_score >= bars.clear
        and location.z_score >= bars.clear
        and location.gain >= bars.least_part * change.squared_rise
    )
    if not (probe and probe.z_score >= bars.clear):
        named, probe = False, case.loss_probe()
        if not (diffuse and location.ranking):
            return None
    rows = tuple(segment.row(case.before, errors, whole) for segment in segments)
    places = [wording.place(case.before, errors, segment, row) for segment, row in zip(segments, rows, strict=True)]
    in_segments: dict[str, Suspect] = {}
    for segment, row, place in zip(segments, rows, places, strict=True):
        for condition in segment.conditions:
            in_segments.setdefault(condition.column, Suspect(condition.column, place, row["loss_share"]))
    modelled, gain = _modelled(location, bars.clear * 0.75), sum(segment.gain for segment in segments)
    if named and not (diffuse and location.gain > 1.5 * gain):
        text = wording.changed_segment(places[0], rows[0]["loss_share"])
        suspects = in_segments | {n: s for n, s in modelled.items() if n not in in_segments and (s.share or 0) > 1 / 3}
    else:
        text, suspects = wording.changed_dependence(list(modelled), places), modelled | in_segments
    summary = wording.loss_and(case.before, change.losses, f". {text}") if errors.direction is None else text
    finding = Finding("concept", "concept", "lasting", summary, tuple(suspects.values())[:5], from_labels=True)
    rise = max(change.rise, own if named and errors.direction is None else 0) / change.usual
    return Explanation(finding, probe, segments[0].gain if named else location.gain, rows, rise)


def _is_placed(case: Investigation) -> bool:
    return any(case.window.alarms[at] >= case.bars.certain for at in case.window.alarmed("bin_excess").values())


def _probe(case: Investigation, errors: Errors, segment: Segment) -> Probe:
    """Whichever mean in the segment stands out most from its own day-to-day spread."""
    mean = errors.residuals[segment.rows].mean(axis=0)

    def best(direction: tuple[float, ...] | None) -> Probe:
        probes = (case.probe(SegmentMean(segment.conditions, direction, contrast)) for contrast in (True, False))
        return max(probes, key=lambda probe: probe.z_score)

    probe = best(tuple((mean / (np.linalg.norm(mean) or 1)).tolist()))
    if errors.direction is None and (loss := best(None)).z_score >= min(probe.z_score, case.bars.clear / 2):
        probe = loss if loss.z_score > probe.z_score else replace(probe, successor=loss)
    return probe if probe.z_score else replace(probe, z_score=segment.z_score)  # no sound day had such rows


def _modelled(location: Location, least_z_score: float) -> dict[str, Suspect]:
    total = sum(location.ranking.values())
    return {
        name: Suspect(name, wording.error_model_part(name, gain / total), gain / total)
        for name, gain in location.ranking.items()
        if location.z_score >= least_z_score and gain > total / 10
    }


def _declared(case: Investigation) -> Explanation | None:
    """A declared segment is watched for itself, however little of the whole loss it makes."""
    for name, at in case.window.alarmed("segment_excess").items():
        conditions, gap = case.window.timeline.profiler.segments[name], float(case.window.gaps[at])
        if (
            gap >= 4 * case.bars.least_rise * case.change.usual
            and case.window.gaps[case.window.positions(["excess"])[0]] < gap / 2
        ):
            evidence = wording.declared_segment(name, gap)
            suspects = tuple(Suspect(column, evidence) for column in conditions)
            finding = Finding("segment", "concept", "lasting", wording.changed_segment(evidence, None), suspects, True)
            return Explanation(finding, case.probe(at))
    return None


def unexplained(case: Investigation) -> Explanation | None:
    bars, window, change, errors = case.bars, case.window, case.change, case.errors
    assert errors
    if not (alarmed := window.alarmed(*WHOLE_KINDS)):
        return None
    usual, now = window.level("excess")
    if (
        case.window.z_score("excess", "sharpness") >= bars.clear * 0.75
        and min(change.rate, now - usual) >= bars.least_rise * change.usual
    ):
        probe = case.loss_probe()
        summary = wording.loss_and(case.before, change.losses, wording.no_place(errors, bars.certain))
    elif "classes" in case.before.task.abilities and (level := window.alarmed("level")):
        probe, chance = (
            case.probe(level[""]),
            errors.expected.outcomes[:, window.timeline.profiler.statistics[level[""]][2]],
        )
        if abs(probe.gap) < 4 * bars.least_rise * (chance * (1 - chance)).mean():  # as a shift in the log odds
            return None
        summary = wording.changed_rate(case.before, errors, window.timeline.profiler.statistics[level[""]][2])
    else:
        return None
    urgency: Urgency = "now" if alarmed and case.loss_z_score >= bars.certain else "lasting"
    return Explanation(
        Finding("unexplained", "unexplained", urgency, summary, from_labels=True),
        probe,
        rise=change.relative_rise,
    )
