"""A beam search for the simplest rule, of up to three conditions, that says where the residuals changed.

Where a share of the rows now has another outcome, the mean residual is a straight line in the expected outcome. So a
rule's gain is what two such lines, one inside it and one outside, explain beyond a single line through all rows. A
change that strikes rows at random is all in that single line, and gives no rule any gain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from whydrift.analyses.cause.conditions import Coded, Condition

DEPTH, BEAM = 3, 4
FEWEST_ROWS, LARGEST_SHARE = 10, 0.8
# What a condition, and each further category in it, must gain: in units of the noise, and as a part of the whole.
CONDITION_COST, CATEGORY_COST, CONDITION_PART = 12.0, 4.0, 0.04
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
    column: int
    accepts: np.ndarray  # by code
    cost: float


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
    """Every column's codes side by side, so that one product sums all of them. Null is each column's last cell."""

    def __init__(self, columns: Sequence[Coded]) -> None:
        self.columns, self.width = columns, max(column.size for column in columns)
        self.cells = np.empty((len(columns[0].codes), len(columns)), np.int32)
        for position, column in enumerate(columns):
            self.cells[:, position] = np.where(column.codes == column.size - 1, self.width - 1, column.codes)
        self.is_number = np.array([column.cuts is not None for column in columns])
        self.is_named = np.arange(self.width) < np.array([[column.size - 2] for column in columns])

    def sums(self, terms: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Terms × columns × cells."""
        count = len(columns)
        cells = self.cells[rows] if count == len(self.columns) else self.cells[rows[:, None], columns]
        cells += np.arange(count, dtype=np.int32) * self.width
        starts = np.arange(len(rows) + 1, dtype=np.int32) * count
        members = csc_array((np.ones(cells.size), cells.ravel(), starts), (count * self.width, len(rows)))
        return (members @ terms[:, rows].T).T.reshape(-1, count, self.width)


class Search:
    def __init__(self, grid: Grid, sums: np.ndarray, among: np.ndarray) -> None:
        self.grid, self.columns, self.sums, self.among = grid, grid.columns, sums, among
        self.total = (sums @ among)[:, None]

    def best(self, leads: Sequence[int]) -> Rule | None:
        """`leads` are columns worth starting from even where they show little alone."""
        every = range(len(self.columns))
        singles = sorted(self._extensions((), every, len(every)), key=lambda rule: -rule.merit)
        beam = [rule for rank, rule in enumerate(singles) if rank < BEAM or rule.steps[0].column in leads]
        found = list(beam)
        for _ in range(DEPTH - 1):
            grown = [rule for parent in beam for rule in self._extensions(parent.steps, every, 2 * BEAM)]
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
            position = next((i for i, kept in enumerate(best.steps) if kept.column == step.column), None)
            if position is not None:
                others = best.steps[:position] + best.steps[position + 1 :]
                shorter = [self.rate(others)] if others else []
                best = max([best, *shorter, *self._extensions(others, [step.column], 1)], key=lambda rule: rule.merit)
        return best

    def rate(self, steps: tuple[Step, ...]) -> Rule:
        return Rule(steps, float(self._gain((self.sums @ self.rows(steps))[:, None])[0]))

    def rows(self, steps: tuple[Step, ...]) -> np.ndarray:
        return np.logical_and.reduce([self.among, *(step.accepts[self.columns[step.column].codes] for step in steps)])

    def _gain(self, inside: np.ndarray) -> np.ndarray:
        total, rows = self.total, inside[_ROWS]
        gain = explained(inside) + explained(total - inside) - explained(total)
        worse = inside[_EXCESS] * total[_ROWS] > total[_EXCESS] * rows
        return np.where(worse & (rows >= FEWEST_ROWS) & (rows <= LARGEST_SHARE * total[_ROWS]), gain, 0.0)

    def _extensions(self, steps: tuple[Step, ...], among: Sequence[int], most: int) -> Iterator[Rule]:
        """The best further condition on each of the best columns."""
        grid, columns = self.grid, np.array(among)
        by_cell = grid.sums(self.sums, np.flatnonzero(self.rows(steps)), columns)
        is_number = grid.is_number[columns, None]
        order, costs = _order(by_cell, grid.is_named[columns], is_number)
        # Every candidate takes or leaves a run of codes from the start of the order, or the nulls.
        runs = np.take_along_axis(by_cell, order[None], axis=2).cumsum(axis=2)
        null, everything = by_cell[:, :, -1:], runs[:, :, -1:]
        candidates = np.concatenate([runs, everything - runs - is_number * null, null, everything - null], axis=2)
        costs = np.hstack([costs, costs, np.full((len(columns), 2), CONDITION_COST)])
        gains, possible = np.zeros(costs.shape), np.isfinite(costs)
        gains[possible] = self._gain(candidates[:, possible])
        merits = gains - costs
        for at in np.argsort(-merits.max(axis=1), kind="stable")[:most]:
            if gains[at, choice := int(merits[at].argmax())] > 0:
                side, last = divmod(choice, grid.width)
                ordered = order[at, possible[at, : grid.width]]
                condition, accepts = _condition(self.columns[columns[at]], ordered, side * len(ordered) + last)
                step = Step(condition, int(columns[at]), accepts, float(costs[at, choice]))
                yield Rule((*steps, step), float(gains[at, choice]))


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
