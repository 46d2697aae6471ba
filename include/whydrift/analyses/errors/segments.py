"""Where the residuals changed: found on half of the rows, confirmed on the other half and against the reference."""

import json
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from whydrift.analyses.errors.conditions import Coded, Condition, matching
from whydrift.analyses.errors.error_model import ErrorModel, beyond, curve_terms
from whydrift.analyses.errors.loss import Errors, reference_errors
from whydrift.analyses.errors.rules import Grid, Rule, Search, explained, row_sums
from whydrift.base.findings import Row
from whydrift.reference.baseline import Periods
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Reference

MOST_RULES, FEWEST_TO_SPLIT = 3, 300
MINOR = 0.15  # a further segment with less than this part of the first one's excess is left out
CONFIRMED, UNUSUAL = 3.0, 2.5


@dataclass(frozen=True)
class Segment:
    conditions: tuple[Condition, ...]  # the one that tells most comes first
    rows: np.ndarray  # among the day's labelled rows
    excess: float  # over the expected, for each row of the day
    own_excess: float  # the part of that which the other rows do not have too
    gain: float  # the squared error that a line inside it explains, for each row of the day
    z_score: float

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))

    def row(self, reference: Reference, errors: Errors, whole: float) -> Row:
        """Of the rule as it is written, even where it overlaps another. `whole` is the excess of all the rows."""
        before, inside = reference_errors(reference).cases, matching(self.conditions, errors.cases.table)
        among = matching(self.conditions, before.table)
        return {
            "conditions": json.dumps([condition.as_json() for condition in self.conditions], ensure_ascii=False),
            "description": str(self),
            "row_count": int(inside.sum()),
            "row_share": float(inside.mean()),
            "metric": errors.task.loss_name,
            "value": float(errors.cases.losses[inside].mean()),
            "reference_value": float(before.losses[among].mean()) if among.any() else None,
            "loss_share": self.excess / max(whole, self.excess) if errors.direction is None else None,
        }


@dataclass(frozen=True)
class Location:
    segments: list[Segment]
    ranking: dict[str, float]  # the error model's
    gain: float
    z_score: float


def locate(reference: Reference, errors: Errors, alarmed: Collection[str]) -> Location:
    """`alarmed` are the columns in one of whose bins the outcomes have left their recent range."""
    cases, monitor = errors.cases, reference.monitor
    declared = [name for grouping in monitor.groupings for name in grouping if name != monitor.model_version]
    names = [
        n for n in dict.fromkeys([*monitor.feature_names, *monitor.context, *declared]) if n in cases.table.column_names
    ]
    columns, held_out = [Coded.of(cases.table, name) for name in names], cases.folds(2) == 1
    views = [(errors.residuals, errors.expected.outcomes)]
    if "classes" not in reference.task.abilities:  # a number's error can grow while its mean stays at zero
        views.append((errors.excess[:, None], np.minimum(errors.expected.losses, errors.cap)[:, None]))
    locations = []
    for residuals, expected in views:
        model = ErrorModel.fit(columns, residuals, expected, held_out)
        leads = list(model.ranking)[:3]
        segments = _segments(reference, errors, columns, residuals, expected, held_out, leads, alarmed)
        locations.append(Location(segments, model.ranking, model.gain, model.z_score))
        if segments:
            return locations[-1]
    return locations[0]


def _segments(
    reference: Reference,
    errors: Errors,
    columns: list[Coded],
    residuals: np.ndarray,
    expected: np.ndarray,
    held_out: np.ndarray,
    leads: list[str],
    alarmed: Collection[str],
) -> list[Segment]:
    excess, signed = errors.excess, row_sums(errors.residuals, errors.expected.outcomes, errors.excess)
    sums, left, found = row_sums(residuals, expected, excess), np.ones(len(excess), bool), list[Segment]()
    grid = Grid(columns)

    def confirmed(whole: Search, half: np.ndarray) -> Rule | None:
        rule, check = Search(grid, sums, whole.among & ~half).best(leads), whole.among & half
        if not rule or rule.merit <= 0:
            return None
        deviate = _confirmation(whole.rows(rule.steps)[check], residuals[check], expected[check])
        return rule if deviate >= CONFIRMED else None

    while len(found) < MOST_RULES and not (found and excess @ left < MINOR * found[0].own_excess * len(left)):
        whole = Search(grid, sums, left)
        is_thin = len(left) < FEWEST_TO_SPLIT
        rule = None if is_thin else confirmed(whole, held_out) or confirmed(whole, ~held_out)
        # Half of few rows confirms nothing, so the days to come must. An alarm in its column speaks for a rule too.
        if not rule and (is_thin or (alarmed and not found)) and (best := whole.best(leads)) and best.merit > 0:
            rule = best if is_thin or any(each.column in alarmed for each in best.conditions) else None
        if not rule:
            break
        # It is real, so all rows may now help to draw its borders.
        again = whole.best([condition.column for condition in rule.conditions])
        rule = max(whole.polish(rule.steps), again or rule, key=lambda rule: rule.merit)
        conditions, rows = _by_importance(whole, rule), whole.rows(rule.steps)
        if not rule.gain or (z_score := _z_score(reference, errors, conditions, rows)) < UNUSUAL:
            break
        share, inside = rows.mean(), excess[rows].mean()
        gain = explained(signed[:, rows].sum(axis=1)) * (errors.residuals**2).mean() / len(rows)
        own = share * (inside - max(excess[left & ~rows].mean(), 0))
        if inside <= 0 or (found and own < MINOR * found[0].own_excess):
            break
        written = matching(conditions, errors.cases.table)
        found.append(
            Segment(conditions, written, float(excess @ written / len(rows)), float(own), float(gain), z_score)
        )
        left = left & ~rows
    return sorted(found, key=lambda segment: -segment.excess)


def _confirmation(inside: np.ndarray, residuals: np.ndarray, expected: np.ndarray) -> float:
    """As a normal deviate: whether the rows inside differ from others of the same expected outcome.

    A score test whose variance comes from the residuals themselves, which are far from equally noisy.
    """
    terms = curve_terms(expected)
    rest, outputs = beyond(terms, residuals), expected.shape[1]
    line = beyond(terms, terms[:, : 1 + outputs] * inside[:, None])
    scores = np.column_stack([rest * line[:, :1], (rest * line[:, 1:]).sum(axis=1)])
    total, variance = scores.sum(axis=0), scores.T @ scores
    if not inside.any() or not (freedom := np.linalg.matrix_rank(variance, rtol=1e-8)):
        return 0.0
    return float(-ndtri(chdtrc(freedom, total @ np.linalg.pinv(variance, rtol=1e-8) @ total)))


def _z_score(reference: Reference, errors: Errors, conditions: tuple[Condition, ...], inside: np.ndarray) -> float:
    """Whether the segment is worse than on its own ordinary days: some places have bad days of their own."""
    baseline, excess = reference_errors(reference, errors.direction), errors.excess
    among, before = matching(conditions, baseline.cases.table), baseline.excess
    mean, rows = float(excess[inside].mean()), int(inside.sum())
    if among.sum() < 20:  # a place that is new
        return mean / float(np.sqrt((before.var() + excess[inside].var()) / 2 / rows))
    usual = Periods.of(days_of(baseline.cases.table), reference.pooled_days).usual_mean(before, among)
    variance = np.sqrt(max(before[among].var(), before.var() / 4) * max(before[among].var(), excess[inside].var()))
    return usual.z_score(mean - usual.centres.mean() + usual.centres[0], float(variance / rows), 0)


def _by_importance(search: Search, rule: Rule) -> tuple[Condition, ...]:
    def gain_without(position: int) -> float:
        return search.rate(rule.steps[:position] + rule.steps[position + 1 :]).gain

    return tuple(rule.conditions[position] for position in sorted(range(len(rule.steps)), key=gain_without))
