"""How the numeric features move together, for every task: their correlations and principal components."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whydrift.analyses.structure.common import reference_periods
from whydrift.analyses.structure.components import FactorBaseline
from whydrift.analyses.structure.pairs import correlate, standardised
from whydrift.base.stored import Array
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.reference.surrogate import PermutationImportance
from whydrift.scan.bins import NumericBins
from whydrift.tasks.factors import Pca
from whydrift.tasks.space import Space

MOST_CORRELATED = 512


@dataclass(frozen=True)
class Correlations:
    """Holds no factors where there is nothing to correlate."""

    name: ClassVar[str] = "correlations/2"
    needs: ClassVar = (PermutationImportance,)
    space: Space
    matrix: Array
    factors: Pca | None = None
    usual: FactorBaseline | None = None

    @classmethod
    def fit(cls, reference: Reference) -> "Correlations":
        monitor, rows, bins = reference.monitor, reference.scan.sample.rows, reference.plan.bins
        names = [name for name in monitor.stored_features if isinstance(bins[name], NumericBins)]
        if len(names) > MOST_CORRELATED:
            importance = reference[PermutationImportance].by_feature
            names = sorted(names, key=lambda name: -importance.get(name, 0))[:MOST_CORRELATED]
        space = Space.fit(monitor, rows, names, standardise=True)
        space = space.only(space.spreads > 0)
        if len(space.names) < 2 or len(rows) < FEWEST_ROWS:
            return cls(space, np.empty((0, 0)))
        values = standardised(reference, space, rows)
        factors = Pca.fit(points := filled(values))
        usual = FactorBaseline.of(factors, points, reference_periods(reference), factors.tally(points))
        return cls(space, correlate(values), factors, usual)


def filled(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.where(np.isnan(values), 0, values))
