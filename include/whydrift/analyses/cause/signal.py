"""Whether outcomes still follow a feature as the scores do."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from whydrift.analyses.cause.error_model import beyond, curve_terms
from whydrift.analyses.cause.loss import Errors
from whydrift.analyses.cause.surprises import WORSE
from whydrift.analyses.inputs.impact import Impacts
from whydrift.analyses.learning.surrogate import Reliance
from whydrift.analyses.study import Study

MOST_FEATURES, DONORS, MOST_ROWS = 8, 4, 5_000


@dataclass(frozen=True)
class Fade:
    """The residuals undo `lost` of what the feature adds to the scores: at 1 it carries no information any more."""

    feature: str
    lost: float
    surprise: float
    gain: float  # the squared error that this explains, for each row


def disbelief(impacts: Impacts, errors: Errors, name: str) -> float:
    """As a normal deviate: how surely the outcomes failed to follow the scores where the feature's drift took them."""
    moved = impacts.displacement(name, impacts.probe(errors.cases.table))
    return _deviate(-(moved * errors.residuals[: len(moved)]).sum(axis=1))


def faded_feature(impacts: Impacts, errors: Errors, candidates: Collection[str]) -> Fade | None:
    """A bad join in a column that goes with no other leaves no trace in the inputs, but it leaves this one."""
    reliance = impacts.study.lesson(Reliance)
    names = sorted((name for name in candidates if reliance.by_feature[name]), key=lambda n: -reliance.by_feature[n])
    names = _hinted(impacts.study, errors, names[:MOST_FEATURES])
    if not names:
        return None
    probe, fades = impacts.probe(errors.cases.table, reliance.surrogate, MOST_ROWS), []
    rows = len(probe.matrix)
    residuals, terms = errors.residuals[:rows], curve_terms(errors.expected.outcomes[:rows])
    for name in names:
        donors = [np.roll(probe.values(name), turn * rows // (DONORS + 1)) for turn in range(1, DONORS + 1)]
        changes = np.array([-probe.change(name, values) for values in donors])
        added = changes.mean(axis=0)
        # Few donors make `added` noisy, which would water down the fit.
        power = float((added**2).sum() - changes.var(axis=0, ddof=1).sum() / DONORS)
        if power > 0 and (lost := float(-(added * residuals).sum() / power)) > 0:
            surprise = _deviate(-(beyond(terms, added) * beyond(terms, residuals)).sum(axis=1))
            fades.append(Fade(name, lost, surprise, lost**2 * power / rows))
    return max(fades, key=lambda fade: fade.gain, default=None)


def _hinted(study: Study, errors: Errors, names: list[str]) -> list[str]:
    """A quick look with no surrogate: those whose bins' mean scores the residuals tend to undo."""
    scores, terms, hinted = errors.cases.scores, curve_terms(errors.expected.outcomes), []
    rest = beyond(terms, errors.residuals)
    for name in names:
        positions = study.reference.plan.bins[name].positions(errors.cases.table, name)
        means = np.array([np.bincount(positions, each) for each in scores.T]) / np.bincount(positions).clip(1)
        if _deviate(-(beyond(terms, means.T[positions]) * rest).sum(axis=1)) > WORSE:
            hinted.append(name)
    return hinted


def is_made_up_for(errors: Errors, inside: np.ndarray) -> bool:
    """Whether the outcomes that some rows lost turn up in the others: a bad join deals them anew, but loses none."""
    lost, left = (np.linalg.norm(each.sum(axis=0)) for each in (errors.residuals[inside], errors.residuals))
    return bool(lost - left > max(lost / 2, 2 * np.linalg.norm(errors.residuals)))


def _deviate(terms: np.ndarray) -> float:
    return float(terms.sum() / (np.sqrt((terms**2).sum()) or np.inf))
