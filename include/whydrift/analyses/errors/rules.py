"""A beam search for the simplest rule, of up to three conditions, that says where the residuals changed.

Where a share of the rows now has another outcome, the mean residual is a straight line in the expected outcome. So a
rule's gain is what two such lines, one inside it and one outside, explain beyond a single line through all rows. A
change that strikes rows at random is all in that single line, and gives no rule any gain.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from scipy.sparse import csc_array

from whydrift.analyses.errors.conditions import Coded, Condition
from whydrift.base.caching import cached_property

DEPTH, BEAM = 3, 4
FEWEST_INSIDE, LARGEST_SHARE = 10, 0.8
# What a condition, and each further category in it, must gain: in units of the noise, and as a part of the whole.
CONDITION_COST, CATEGORY_COST, CONDITION_PART = 12.0, 4.0, 0.04
NULL_COST = CONDITION_COST - 0.01  # so that "is null" is said, and not "is none of" every category
_ROWS, _EXCESS, _PRODUCT, _SQUARE, _VECTORS = range(5)


def row_sums(residuals: np.ndarray, expected: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """For each row, the terms whose sums give a line's fit, scaled so that noise explains about 1 a parameter."""
    residuals = residuals / (np.sqrt((residuals**2).mean()) or 1)
    expected = (expected - expected.mean(axis=0)) / (expected.std() or 1)
    products = [(residuals * expected).sum(axis=1), (expected**2).sum(axis=1)]
    return np.vstack([np.ones(len(excess)), excess, *products, residuals.T, expected.T])


def explained(sums: np.ndarray) -> np.ndarray:
    """The sum of squares that a line explains, from `row_sums` added up along the last axis."""
    rows = np.maximum(sums[_ROWS], 1)
    residual, expected = np.split(sums[_VECTORS:], 2)
    covariance = sums[_PRODUCT] - (residual * expected).sum(axis=0) / rows
    variance = sums[_SQUARE] - (expected**2).sum(axis=0) / rows
    return (residual**2).sum(axis=0) / rows + covariance**2 / (variance + 0.01 * rows + 1)


@dataclass(frozen=True)
class Step:
    condition: Condition
    column: Coded = field(compare=False)
    accepts: np.ndarray = field(compare=False)  # by code
    cost: float = field(compare=False)

    @cached_property
    def rows(self) -> np.ndarray:
        return self.accepts.take(self.column.codes)


@dataclass(frozen=True)
class Rule:
    steps: tuple[Step, ...]
    gain: float

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(step.condition for step in self.steps)

    @property
    def merit(self) -> float:
        return self.gain * (1 - CONDITION_PART) ** len(self.steps) - sum(step.cost for step in self.steps)


class Grid:
    """Columns' codes side by side, so that one product sums all of them. Null is each column's last cell."""

    def __init__(self, columns: Sequence[Coded]) -> None:
        self.columns, self.width = columns, max(column.size for column in columns)
        cells = np.array([column.codes for column in columns], np.int32)
        for position, (column, own) in enumerate(zip(columns, cells, strict=True)):
            own[column.codes == column.size - 1] = self.width - 1
            own += position * self.width
        self._cells, self._ones = np.ascontiguousarray(cells.T), np.ones(cells.size)
        self.is_number = np.array([[column.cuts is not None] for column in columns])
        self.is_named = np.arange(self.width) < np.array([[column.size - 2] for column in columns])

    def sums(self, terms: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From rows × terms to terms × columns × cells."""
        count, cells = len(self.columns), self._cells.take(rows, axis=0).ravel()
        starts = np.arange(len(rows) + 1, dtype=np.int32) * count
        members = csc_array((self._ones[: len(cells)], cells, starts), (count * self.width, len(rows)))
        return np.ascontiguousarray((members @ terms.take(rows, axis=0)).T).reshape(-1, count, self.width)


class Search:
    """Among some rows. The beam meets the same conditions by many roads, so what it found of them is kept."""

    def __init__(self, grid: Grid, sums: np.ndarray, among: np.ndarray) -> None:
        self.grid, self.sums, self.among = grid, np.ascontiguousarray(sums.T), among
        self.total = (sums @ among)[:, None]
        self._gains: dict[frozenset[Step], float] = {}
        self._further: dict[tuple[frozenset[Step], Coded | None], list[tuple[Step, float]]] = {}

    def best(self, leads: Collection[str]) -> Rule | None:
        """`leads` are columns worth starting from even where they show little alone."""
        singles = sorted(self._extensions(()), key=lambda rule: -rule.merit)
        beam = [rule for rank, rule in enumerate(singles) if rank < BEAM or rule.steps[0].column.name in leads]
        found = list(beam)
        for _ in range(DEPTH - 1):
            grown = [rule for parent in beam for rule in self._extensions(parent.steps)]
            grown.sort(key=lambda rule: -rule.merit)
            distinct = {frozenset(step.column for step in rule.steps): rule for rule in reversed(grown[: 4 * BEAM])}
            beam = [self.polish(rule.steps) for rule in sorted(distinct.values(), key=lambda r: -r.merit)[:BEAM]]
            if not beam or max(rule.merit for rule in beam) <= max(rule.merit for rule in found):
                break
            found += beam
        return max(found, key=lambda rule: rule.merit, default=None)

    def polish(self, steps: tuple[Step, ...]) -> Rule:
        """Choose each condition again given the others, or drop it."""
        best = self.rate(steps)
        for step in (*steps, *steps[:-1]):
            position = next((i for i, kept in enumerate(best.steps) if kept.column is step.column), None)
            if position is not None:
                others = best.steps[:position] + best.steps[position + 1 :]
                shorter = [self.rate(others)] if others else []
                best = max([best, *shorter, *self._extensions(others, step.column)], key=lambda rule: rule.merit)
        return best

    def rate(self, steps: tuple[Step, ...]) -> Rule:
        if (key := frozenset(steps)) not in self._gains:
            self._gains[key] = float(self._gain((self.rows(steps) @ self.sums)[:, None])[0])
        return Rule(steps, self._gains[key])

    def rows(self, steps: tuple[Step, ...]) -> np.ndarray:
        return reduce(np.logical_and, (step.rows for step in steps), self.among)

    def _gain(self, inside: np.ndarray) -> np.ndarray:
        total, rows = self.total, inside[_ROWS]
        gain = explained(inside) + explained(total - inside) - explained(total)
        worse = inside[_EXCESS] * total[_ROWS] > total[_EXCESS] * rows
        return np.where(worse & (rows >= FEWEST_INSIDE) & (rows <= LARGEST_SHARE * total[_ROWS]), gain, 0.0)

    def _extensions(self, steps: tuple[Step, ...], column: Coded | None = None) -> list[Rule]:
        """With the best further condition on one column, or on each of the best columns."""
        if (key := (frozenset(steps), column)) not in self._further:
            self._further[key] = list(self._further_steps(steps, Grid([column]) if column else self.grid))
            self._gains |= {frozenset((*steps, step)): gain for step, gain in self._further[key]}
        return [Rule((*steps, step), gain) for step, gain in self._further[key]]

    def _further_steps(self, steps: tuple[Step, ...], grid: Grid) -> Iterator[tuple[Step, float]]:
        by_cell = grid.sums(self.sums, np.flatnonzero(self.rows(steps)))
        order, costs = _order(by_cell, grid.is_named, grid.is_number)
        # Every candidate takes or leaves a run of codes from the start of the order, or the nulls.
        runs = np.take_along_axis(by_cell, order[None], axis=2).cumsum(axis=2)
        null, everything = by_cell[:, :, -1:], runs[:, :, -1:]
        candidates = np.concatenate([runs, everything - runs - grid.is_number * null, null, everything - null], axis=2)
        costs = np.hstack([costs, costs, np.full((len(costs), 2), NULL_COST)])
        gains, possible = np.zeros(costs.shape), np.isfinite(costs)
        gains[possible] = self._gain(candidates.reshape(len(candidates), -1).take(np.flatnonzero(possible), axis=1))
        merits = gains - costs
        for at in np.argsort(-merits.max(axis=1), kind="stable")[: 2 * BEAM if steps else None]:
            if gains[at, choice := int(merits[at].argmax())] > 0:
                side, last = divmod(choice, grid.width)
                ordered = order[at, possible[at, : grid.width]]
                condition, accepts = _condition(grid.columns[at], ordered, side * len(ordered) + last)
                yield Step(condition, grid.columns[at], accepts, float(costs[at, choice])), float(gains[at, choice])


def _order(by_cell: np.ndarray, is_named: np.ndarray, is_number: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers ascend. Categories go from the most changed to the least. Cells that end no run come last."""
    usable, cells = is_named & (is_number | (by_cell[_ROWS] > 0)), np.arange(by_cell.shape[2])
    changed = (explained(by_cell) - (len(by_cell) - _VECTORS) / 2 - 1) / (by_cell[_ROWS] + 10)
    order = np.argsort(np.where(usable, np.where(is_number, 0, -changed), np.inf), axis=1, kind="stable")
    left = usable.sum(axis=1, keepdims=True) - cells - 1
    further = np.where(is_number, 0, np.minimum(cells, left - 1).clip(0))
    return order, np.where(left >= 0, CONDITION_COST + CATEGORY_COST * further, np.inf)


def _condition(column: Coded, order: np.ndarray, choice: int) -> tuple[Condition, np.ndarray]:
    accepts = np.zeros(column.size, bool)
    if choice >= 2 * len(order):
        is_null = choice == 2 * len(order)
        accepts[-1] = True
        return Condition(column.name, "is null" if is_null else "is not null"), accepts == is_null
    is_run, last = choice < len(order), choice % len(order)
    run, rest = order[: last + 1], order[last + 1 :]
    if column.cuts is not None:
        accepts[:-1] = (np.arange(column.size - 1) <= last) == is_run
        return Condition(column.name, "<=" if is_run else ">", float(column.cuts[last])), accepts
    # Name the shorter list: the categories inside the rule, or those outside it.
    inside, outside = (run, rest) if is_run else (rest, run)
    name_inside = not len(outside) or 0 < len(inside) <= len(outside)
    named = inside if name_inside else outside
    accepts[named] = True
    values = tuple(sorted(column.levels[code] for code in named))
    return Condition(column.name, "in" if name_inside else "not in", values), accepts == name_inside
