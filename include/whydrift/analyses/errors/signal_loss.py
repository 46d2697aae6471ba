"""Whether outcomes still follow a feature as the scores do."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from whydrift.analyses.errors.conditions import Condition, matching
from whydrift.analyses.errors.error_model import beyond, curve_terms
from whydrift.analyses.errors.loss import Errors
from whydrift.analyses.inputs.impact import Impacts
from whydrift.reference.design import RARE
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import PermutationImportance
from whydrift.scan.bins import CategoryBins

MOST_FEATURES, DONORS, TESTED_ROWS = 8, 4, 5_000
LEAST_LOST = 0.25  # of what a feature adds to the scores: a calibration that is a little off takes less
MOST_LOST = 4  # a flipped sign takes twice as much. Far beyond that is an effect that the model never knew
HINT = 2.6  # the z-score from which a feature is worth the surrogate's time


@dataclass(frozen=True)
class SignalLoss:
    """The residuals undo `lost` of what the feature adds to the scores: at 1 it carries no information any more."""

    feature: str
    lost: float
    z_score: float
    gain: float  # the squared error that this explains, for each row
    is_main: bool  # whether it is the model's main feature, and so the first that anyone would suspect


def residual_test(impacts: Impacts, errors: Errors, name: str) -> float:
    """As a normal deviate: how surely the outcomes failed to follow the scores where the feature's drift took them.

    It is 0 where they followed most of the way, however sure it is that they fell a little short.
    """
    moved = impacts.displacement(name, impacts.what_if(errors.cases.table))
    undone = -(moved * _widened(errors).residuals[: len(moved)]).sum()
    if undone < LEAST_LOST * (moved**2).sum():
        return 0.0
    return _deviate(-(moved * errors.residuals[: len(moved)]).sum(axis=1))


def _widened(errors: Errors) -> Errors:
    """Under the usual cap, a fault that strikes most rows would seem to have taken less than it has."""
    return replace(errors, cap=max(errors.cap, float(np.quantile(errors.cases.losses, 0.95))))


def lost_signal(
    impacts: Impacts, errors: Errors, candidates: Collection[str], unlinked: Collection[str] = ()
) -> SignalLoss | None:
    """A bad join in a column that goes with no other leaves no trace in the inputs, but it leaves this one.

    A feature that makes up most of the score fades just as the score does when labels are spoilt. So it must fade
    further than the score; or be among the `unlinked`, whose correlations show that it changed; or be the model's
    main feature, have lost most of its bearing, and fit the residuals about as well as a fading score does.
    """
    importance = impacts.reference[PermutationImportance]
    names = sorted(
        (name for name in candidates if importance.by_feature[name]), key=lambda n: -importance.by_feature[n]
    )
    main = max(importance.by_feature, key=lambda name: importance.by_feature[name])
    hinted = _hinted(impacts.reference, errors, names[:MOST_FEATURES])
    names = [name for name in names[:MOST_FEATURES] if name in {*hinted, *unlinked, main}]
    if not names:
        return None
    what_if, losses = impacts.what_if(errors.cases.table, importance.surrogate, TESTED_ROWS), []
    rows = len(what_if.matrix)
    residuals, terms = _widened(errors).residuals[:rows], curve_terms(errors.expected.outcomes[:rows])
    scores = beyond(terms[:, :1], what_if.scores / errors.task.error_scale(what_if.scores))
    of_score = (scores * residuals).sum() ** 2 / ((scores**2).sum() or np.inf)  # what a fading score explains
    for name in names:
        donors = [np.roll(what_if.values(name), turn * rows // (DONORS + 1)) for turn in range(1, DONORS + 1)]
        changes = np.array([-what_if.change(name, values) for values in donors])
        added = changes.mean(axis=0)
        # Few donors make `added` noisy, which would water down the fit.
        power = float((added**2).sum() - changes.var(axis=0, ddof=1).sum() / DONORS)
        if power > 0 and LEAST_LOST <= (lost := float(-(added * residuals).sum() / power)) <= MOST_LOST:
            is_main = name == main and lost >= 0.5 and lost**2 * power >= 0.8 * of_score
            own = terms[:, :1] if name in unlinked or is_main else terms
            z_score = _deviate(-(beyond(own, added) * beyond(own, residuals)).sum(axis=1))
            losses.append(SignalLoss(name, lost, z_score, lost**2 * power / rows, is_main))
    return max(losses, key=lambda loss: loss.gain, default=None)


@dataclass(frozen=True)
class Swap:
    feature: str
    codes: tuple[str, str]
    gain: float


def swapped_codes(impacts: Impacts, errors: Errors, candidates: Collection[str]) -> Swap | None:
    """The two categories of one feature whose exchange would put the scores right."""
    reference, swaps = impacts.reference, []
    what_if = impacts.what_if(errors.cases.table, reference[PermutationImportance].surrogate, TESTED_ROWS)
    residuals = errors.residuals[: len(what_if.matrix)]
    for name in candidates:
        if not (isinstance(bins := reference.plan.bins.get(name), CategoryBins) and what_if.uses(name)):
            continue
        values = what_if.values(name)
        codes = np.where(values < min(bins.named, RARE), values, RARE).astype(np.intp)
        along = residuals @ np.linalg.eigh(residuals.T @ residuals)[1][:, -1]
        pulls = (np.bincount(codes, along, RARE + 1) / np.sqrt(np.bincount(codes, minlength=RARE + 1) + 1))[:RARE]
        order = np.argsort(pulls, kind="stable")
        for low, high in product(order[:2][pulls[order[:2]] < 0], order[-2:][pulls[order[-2:]] > 0]):
            moves = what_if.change(name, np.select([values == low, values == high], [high, low], values))
            gains = (residuals**2 - (residuals - moves) ** 2).sum(axis=1)
            if all(_deviate(gains[values == code]) > HINT for code in (low, high)):
                swaps.append(Swap(name, (bins.labels[low], bins.labels[high]), float(gains.mean())))
    return max(swaps, key=lambda swap: swap.gain, default=None)


def _hinted(reference: Reference, errors: Errors, names: list[str]) -> list[str]:
    """A quick look with no surrogate: those whose bins' mean scores the residuals tend to undo."""
    scores, terms, hinted = errors.cases.scores, curve_terms(errors.expected.outcomes), []
    rest = beyond(terms, errors.residuals)
    for name in names:
        positions = reference.plan.bins[name].positions(errors.cases.table, name)
        means = np.array([np.bincount(positions, each) for each in scores.T]) / np.bincount(positions).clip(1)
        if _deviate(-(beyond(terms, means.T[positions]) * rest).sum(axis=1)) > HINT:
            hinted.append(name)
    return hinted


def is_made_up_for(errors: Errors, conditions: str) -> bool:
    """Whether the outcomes that some rows lost turn up in the others: a bad join deals them anew, but loses none."""
    inside = matching(map(Condition.from_json, json.loads(conditions)), errors.cases.table)
    lost, left = (np.linalg.norm(each.sum(axis=0)) for each in (errors.residuals[inside], errors.residuals))
    return bool(lost - left > max(lost / 2, 2 * np.linalg.norm(errors.residuals)))


def _deviate(terms: np.ndarray) -> float:
    return float(terms.sum() / (np.sqrt((terms**2).sum()) or np.inf))
