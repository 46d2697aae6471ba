"""Scores that are not what the model used to give for these inputs, or a version that does worse than another.

The surrogate knows what the inputs used to score. So gross faults need no labels, and with labels any two versions
are compared on like rows: each by its regret, the loss that it has beyond the surrogate's on its own rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from whydrift.analyses.groups import MEAN, ROWS, VARIANCE
from whydrift.analyses.profile import SCORE_KINDS, Kind, own_fidelity
from whydrift.base.findings import Finding, Suspect
from whydrift.diagnosis import wording
from whydrift.diagnosis.alarms import Window
from whydrift.diagnosis.investigation import Explanation, Investigation
from whydrift.diagnosis.probes import Statistic
from whydrift.diagnosis.thresholds import Thresholds
from whydrift.diagnosis.timeline import Days, Timeline

Levels = Mapping[Kind, tuple[float, float]]  # as it used to be, and as it is


def score_fault(levels: Levels, bars: Thresholds) -> tuple[wording.ScoreFault, Kind] | None:
    """What no honest retraining does to scores, and the statistic that shows it."""
    (faithful, fidelity), (usual, dispersion), (level, offset) = (
        levels[kind] for kind in ("fidelity", "score_dispersion", "score_offset")
    )
    ratio = dispersion / usual if usual > 0 else 1
    if ratio < bars.least_share:
        return "flat", "score_dispersion"
    if faithful > 0.5 and fidelity < -faithful / 2:
        return "inverted", "fidelity"
    if faithful > 0.5 and fidelity < bars.least_fidelity * faithful:
        return "misplaced" if 0.9 < ratio < 1.1 else "noisy", "fidelity"
    if ratio > bars.score_ratio or ratio < 1 / bars.score_ratio:
        return "rescaled", "score_dispersion"
    return ("shifted", "score_offset") if abs(offset - level) > bars.score_ratio / 2 else None


def changed_scores(case: Investigation) -> Explanation | None:
    window = case.window
    if not scores_changed(window):
        return None
    levels = {kind: window.level(kind) for kind in SCORE_KINDS}
    if inputs_moved(window) and not _is_beyond_weather(case, levels):
        return None
    usual, regret = window.level("regret")
    return _judged(case, levels, *_against_last_model(case, regret - usual, window.z_score("regret"), None), None)


def scores_changed(window: Window) -> bool:
    """The surrogate sees only a summary of an embedding or a text, so it cannot say what a change in one should do."""
    monitor, bars = window.timeline.reference.monitor, window.timeline.thresholds
    if any(monitor.feature_of(name) in monitor.encoded_features for name in window.alarmed("share", "location")):
        return False
    return bool(window.alarmed(*SCORE_KINDS)) and window.z_score(*SCORE_KINDS) >= bars.certain


def inputs_moved(window: Window) -> bool:
    """By more than sampling, however ordinary that is: trees know only the weather that they have seen."""
    bars, at = window.timeline.thresholds, window.positions(["location", "novelty"])
    rows = window.timeline.figures(Days(monitored=window.days))[:, ROWS, at].sum(axis=0)
    least = np.maximum(2 * bars.least_shift, bars.clear / 2 * np.sqrt(window.baseline.within[at] / rows.clip(1)))
    is_flooded = any(abs(window.gaps[each]) > 5 * bars.least_shift for each in window.alarmed("share").values())
    return bool((np.abs(window.gaps[at]) > least).any() or is_flooded or window.alarmed("dependence"))


def _is_beyond_weather(case: Investigation, levels: Levels) -> bool:
    """The same model on new inputs parts from the surrogate, but not so."""
    fault, (usual, fidelity) = score_fault(levels, case.bars), levels["fidelity"]
    if fault and fault[0] in ("noisy", "misplaced"):  # such scores follow no function of the inputs at all
        return own_fidelity(case.window.timeline.reference, case.draw.rows) < case.bars.least_fidelity * usual
    return fault is not None and (
        fault[0] in ("flat", "inverted") or (fault[0] == "rescaled" and fidelity > 0.95 * usual)
    )


def worse_versions(case: Investigation) -> Iterator[Explanation]:
    """Each version that the window began with, beside the older ones that serve with it or that it replaced."""
    window, timeline = case.window, case.window.timeline
    earlier = {name for day in window.before.monitored for name in timeline.profiles[day].versions}
    earlier |= set(timeline.profiler.versions)
    served = dict.fromkeys(name for day in window.days for name in timeline.profiles[day].versions)
    for name in (
        name for name in served if name not in earlier and name in timeline.profiles[window.days[-1]].versions
    ):
        own, rivals = _pooled(timeline, window.days, [name]), _pooled(timeline, window.days, sorted(earlier))
        if own.get("fidelity", np.zeros(3))[ROWS] < case.bars.fewest_rows:
            continue
        concurrent = rivals.get("fidelity", np.zeros(3))[ROWS] >= case.bars.fewest_rows
        levels = {
            kind: (rivals[kind][MEAN] if concurrent else window.level(kind)[0], own[kind][MEAN]) for kind in SCORE_KINDS
        }
        gap, z_score = np.nan, 0.0
        if concurrent and all(each.get("regret", np.zeros(3))[ROWS] > 1 for each in (own, rivals)):
            gap = own["regret"][MEAN] - rivals["regret"][MEAN]
            z_score = gap / np.sqrt(
                sum(each["regret"][VARIANCE] / each["regret"][ROWS] for each in (own, rivals)) + 1e-300
            )
        elif own.get("regret", np.zeros(3))[ROWS] > 1:
            probe = case.probe(Statistic("regret", version=name))
            gap, z_score = _against_last_model(case, probe.gap, probe.z_score, name)
        if found := _judged(case, levels, float(gap), float(z_score), name):
            yield found


def _against_last_model(case: Investigation, gap: float, z_score: float, version: str | None) -> tuple[float, float]:
    """A rise in the regret, and its z-score, as far as the model that served last would have escaped it."""
    if gap > 0 and z_score >= 1 and (own := case.regret(version)) < gap:
        return own, z_score * own / gap
    return gap, z_score


def _pooled(timeline: Timeline, days: Sequence[date], names: Sequence[str]) -> dict[str, np.ndarray]:
    versions = [each for day in days for name in names if (each := timeline.profiles[day].versions.get(name))]
    pooled = {}
    for kind in versions[0].figures if versions else ():
        figures = np.array([version.figures[kind] for version in versions])
        rows = figures[:, ROWS].sum()
        pooled[kind] = np.array([*(figures[:, ROWS] @ figures[:, :ROWS] / max(rows, 1)), rows])
    return pooled


def _judged(
    case: Investigation, levels: Levels, regret: float, z_score: float, version: str | None
) -> Explanation | None:
    """Labels have the last word: scores that changed, and do no worse, are a good release."""
    bars, window = case.bars, case.window
    if window.is_thin:  # one party of like rows can stretch or shift the scores of a thin day
        bars = replace(bars, score_ratio=bars.score_ratio**2)
    fault, (loss, _) = score_fault(levels, bars), window.level("loss")
    material = regret >= bars.least_rise * loss
    is_worse = material and z_score >= bars.clear
    if version is None and not fault:
        is_worse &= case.loss_z_score >= bars.clear / 2
    is_cleared = case.is_labelled and z_score and regret + abs(regret / z_score) < 2 * bars.least_rise * loss
    if not (is_worse or (fault and not is_cleared)):
        return None
    probe = case.probe(Statistic(fault[1] if fault else "regret", version=version))
    if fault and not is_worse and abs(probe.z_score) < bars.clear:
        return None
    evidence = wording.changed_scores(version, fault and fault[0], levels, regret / loss if is_worse else None)
    monitor = window.timeline.reference.monitor
    columns = [monitor.model_version] if version is not None else monitor.prediction_columns[:1]
    suspects = tuple(Suspect(column, evidence, 1.0) for column in columns if column)
    return Explanation(
        Finding("model", "model", "now", wording.sentence(evidence), suspects, from_labels=not fault), probe
    )
