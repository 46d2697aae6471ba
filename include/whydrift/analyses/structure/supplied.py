"""A team's own importances, or its coefficients with their standard errors."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from whydrift.analyses.structure.rank_changes import FeatureRanking, rank_changes
from whydrift.base.findings import Results


@dataclass(frozen=True)
class Supplied:
    """The figures that hold from one day on, by feature: an importance alone, or a coefficient and its error."""

    since: date | None
    figures: dict[str, tuple[float, ...]]

    @property
    def has_errors(self) -> bool:
        return len(next(iter(self.figures.values()))) == 2

    def ranking(self, names: tuple[str, ...]) -> FeatureRanking:
        """A coefficient counts by its z-score, which has no unit and a standard error of one."""
        if not self.has_errors:
            values = np.array([self.figures.get(name, (0,))[0] for name in names], float)
            return FeatureRanking(names, values.clip(0), np.full(len(names), np.nan))
        coefficients, errors = np.array([self.figures.get(name, (0, 1)) for name in names], float).T
        return FeatureRanking(names, np.abs(coefficients) / errors, np.ones(len(names)))


def rank_supplied(now: Supplied, before: Supplied | None) -> Results:
    names = tuple(now.figures | (before.figures if before else {}))
    basis = "coefficients" if now.has_errors else "supplied"
    results = rank_changes(now.ranking(names), before.ranking(names) if before else None, {"basis": basis})
    for row in results.tables["feature_importance"] if now.has_errors else ():
        row |= zip(("coefficient", "standard_error"), now.figures.get(row["feature"], ()), strict=False)
    return results
