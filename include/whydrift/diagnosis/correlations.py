"""The pairs of numeric features whose correlation changed, and whether one broken input explains them."""

import numpy as np
from scipy.special import ndtri

from whydrift.analyses.analysis import Day
from whydrift.analyses.drift import Psi
from whydrift.analyses.structure.common import MOST_NAMED, UNUSUAL_Z
from whydrift.analyses.structure.components import PERIOD_ROWS, FactorComparison, not_compared
from whydrift.analyses.structure.correlations import Correlations, filled
from whydrift.analyses.structure.pairs import Pair, correlate, standardised
from whydrift.base.findings import Finding, Results, Suspect
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.reference.surrogate import PermutationImportance
from whydrift.scan import Scan

METHOD, LISTED_PAIRS = "correlation", 10
NOTABLE_CHANGE, GRAVE_CHANGE = 0.25, 0.5
FALSE_PAIR_CHANCE = 1e-3  # on one day, among all the pairs
ORDINARY_PSI, ORDINARY_P_VALUE = 0.1, 1e-3
LEAST_RELIANCE = 0.01


def examine_correlations(reference: Reference, day: Day) -> Results:
    known, scan, weekday = reference[Correlations], day.pooled(reference.pooled_days), day.date.weekday()
    if not (known.factors and known.usual):
        return Results(
            not_compared(METHOD, f"the reference needs {FEWEST_ROWS} rows and two numeric features that vary")
        )
    if scan.row_count < FEWEST_ROWS:
        return Results(not_compared(METHOD, f"fewer than {FEWEST_ROWS} rows"))
    space = known.space
    values = standardised(reference, space, scan.sample.rows[:PERIOD_ROWS])
    points = filled(values)
    tables = FactorComparison(space, known.factors, known.usual, points, known.factors.tally(points), weekday).tables(
        METHOD
    )

    changes = np.nan_to_num(np.abs(correlate(values) - known.matrix), nan=-1)
    changes[np.tril_indices(len(changes))] = -1
    listed = _largest(changes, 0)
    # Where a feature's own distribution moved, that is the news, and another analysis tells it.
    involved = np.unique(np.nonzero(changes >= NOTABLE_CHANGE)).tolist()
    drifted = [axis for axis in involved if not _is_ordinary(reference, scan, space.names[axis])]
    changes[drifted, :] = changes[:, drifted] = -1
    candidates = _largest(changes, NOTABLE_CHANGE)

    pairs = {axes: Pair.of(space.only(list(axes)), values[:, axes], known.matrix[axes]) for axes in listed + candidates}
    bar = float(-ndtri(FALSE_PAIR_CHANCE / (len(changes) * (len(changes) - 1))))
    unusual = {
        axes for axes, pair in pairs.items() if pair.is_unusual(reference, weekday, NOTABLE_CHANGE, bar, UNUSUAL_Z)
    }
    tables["correlation_changes"] = [
        pairs[axes].row | {"rank": rank, "unusual": axes in unusual} for rank, axes in enumerate(listed, 1)
    ]
    found = [pairs[axes] for axes in candidates if axes in unusual]
    return Results(tables, [_finding(reference, found)] if found else [])


def _largest(changes: np.ndarray, least: float) -> list[tuple[int, int]]:
    flat = changes.ravel()
    top = np.argpartition(-flat, min(LISTED_PAIRS, len(flat) - 1))[:LISTED_PAIRS].tolist()
    return [divmod(cell, len(changes)) for cell in sorted(top, key=lambda c: (-flat[c], c)) if flat[cell] >= least]


def _is_ordinary(reference: Reference, scan: Scan, name: str) -> bool:
    psi = Psi.of(reference.scan.columns[name].counts, scan.columns[name].counts)
    return psi.value < ORDINARY_PSI or psi.p_value > ORDINARY_P_VALUE


def _finding(reference: Reference, pairs: list[Pair]) -> Finding:
    """A grave change that one feature explains is a broken input. Any other is only watched."""
    importance = reference[PermutationImportance].shares
    blame: dict[str, float] = {}
    for pair in pairs:
        blame |= {name: blame.get(name, 0) + pair.change**2 for name in pair.space.names}
    ranked = sorted(blame, key=lambda name: (-blame[name], -importance.get(name, 0)))[:MOST_NAMED]
    suspects = tuple(Suspect(name, next(p for p in pairs if name in p.space.names).clause) for name in ranked)
    summary = f"Each feature looks as usual by itself, but {'; '.join(pair.clause for pair in pairs[:MOST_NAMED])}."
    grave = [set(pair.space.names) for pair in pairs if pair.change >= GRAVE_CHANGE]
    if not (grave and (shared := set.intersection(*grave))):
        return Finding("correlation", "population", "never", summary, suspects)
    matters = any(importance.get(name, 1) >= LEAST_RELIANCE for name in shared)
    return Finding("correlation", "data", "lasting" if matters else "never", summary, suspects)
