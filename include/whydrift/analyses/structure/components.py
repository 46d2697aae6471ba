"""A period's components and reconstruction error, against the reference's."""

from dataclasses import dataclass

import numpy as np

from whydrift.analyses.structure.common import UNUSUAL_Z, as_json, axis_names, leading, usual_figure
from whydrift.base.caching import cached_property
from whydrift.base.findings import Row
from whydrift.reference.baseline import Baseline, Periods
from whydrift.tasks import Totals
from whydrift.tasks.factors import Factors
from whydrift.tasks.intervals import Z
from whydrift.tasks.projection import reconstruction_metrics
from whydrift.tasks.space import Space

PERIOD_ROWS, REFERENCE_ROWS, MOST_PERIODS, HALVES = 4_000, 10_000, 56, 8
LEAST_ANGLE = np.radians(15)
LEAST_ERROR_RATIO, LEAST_ERROR_SHARE = 1.25, 0.01  # of the usual error; of the reference's variance


def wobble(factors: Factors, points: np.ndarray) -> np.ndarray:
    """Each component's sampling variance, as a squared angle.

    A random half strays from the whole about as far as the whole strays from the truth.
    """
    draws = np.random.default_rng(0)
    halves = (points[draws.permutation(len(points))[: (len(points) + 1) // 2]] for _ in range(HALVES))
    return np.mean([factors.angles(factors.refit(half)) ** 2 for half in halves], axis=0)


@dataclass(frozen=True)
class FactorBaseline:
    """How the reference's own periods differ from its factors."""

    angles: tuple[Baseline, ...]
    angle_variances: tuple[float, ...]
    error: Baseline
    error_variance: float  # from row to row
    totals: Totals

    @classmethod
    def of(cls, factors: Factors, points: np.ndarray, periods: Periods, totals: Totals) -> "FactorBaseline":
        some = points[:REFERENCE_ROWS]
        variances = wobble(factors, some)
        angles = np.full((len(periods), factors.count), np.nan)
        for position, rows in list(enumerate(periods))[-MOST_PERIODS:]:
            angles[position] = factors.angles(factors.refit(points[rows[:PERIOD_ROWS]]))
        scale = len(some) / periods.sizes.clip(max=PERIOD_ROWS)
        usual = [usual_figure(periods, seen, v * scale, 0.0) for seen, v in zip(angles.T, variances, strict=True)]
        # Factors fit their own rows too well, so each half is rebuilt from the other half's.
        first, second = np.array_split(points, 2) if len(points) > 1 else (points, points[:0])
        errors = np.concatenate([
            factors.refit(other[:REFERENCE_ROWS] if len(other) else half).squared_errors(half).mean(axis=1)
            for half, other in ((first, second), (second, first))
        ])  # fmt: skip
        return cls(tuple(usual), tuple(variances.tolist()), periods.usual_mean(errors), float(errors.var()), totals)


@dataclass(frozen=True)
class FactorComparison:
    space: Space
    reference: Factors
    usual: FactorBaseline
    points: np.ndarray  # a sample of the period
    totals: Totals  # of the period, under the reference's factors
    weekday: int

    @cached_property
    def factors(self) -> Factors:
        """The period's own, in the reference's order."""
        return self.reference.partners(self.reference.refit(self.points))

    @cached_property
    def _shadows(self) -> np.ndarray:
        return self.reference.shadows(self.factors)

    @cached_property
    def angles(self) -> np.ndarray:
        return np.arccos(np.linalg.norm(self._shadows, axis=1).clip(max=1))

    @cached_property
    def _variances(self) -> np.ndarray:
        return wobble(self.factors, self.points)

    @cached_property
    def rotated(self) -> list[int]:
        sampling = self._variances + self.usual.angle_variances
        return [
            position
            for position, (angle, usual) in enumerate(zip(self.angles, self.usual.angles, strict=True))
            if angle >= LEAST_ANGLE and usual.z_score(angle, sampling[position], self.weekday) > UNUSUAL_Z
        ]

    def turn(self, position: int) -> np.ndarray:
        """Each axis's part in a component's turn."""
        shadow = self._shadows[position]
        return (self.reference.vectors[position] - shadow / (np.linalg.norm(shadow) or 1)) ** 2

    @property
    def error(self) -> float:
        return float(_parts(self.totals).sum())

    @property
    def usual_error(self) -> float:
        return float(self.usual.error.centres[self.weekday])

    @property
    def error_rises(self) -> np.ndarray:
        return _parts(self.totals) - _parts(self.usual.totals)

    @cached_property
    def error_rose(self) -> bool:
        count, variance = self.totals.count, np.mean((self.space.spreads / self.space.scales) ** 2)
        # The period's own variance grows with an outlier, so a few wild rows are no surprise.
        sampling = max(self.totals.sums["error"][1] / count - self.error**2, self.usual.error_variance) / count
        return bool(
            self.error >= max(LEAST_ERROR_RATIO * self.usual_error, self.usual_error + LEAST_ERROR_SHARE * variance)
            and self.usual.error.z_score(self.error, sampling, self.weekday) > UNUSUAL_Z
        )

    def tables(self, method: str, previous: np.ndarray | None = None) -> dict[str, list[Row]]:
        """`previous` is a sample of the period before."""
        (error, explained), before = map(reconstruction_metrics, (self.totals, self.usual.totals))
        whole = {
            "component_count": self.reference.count,
            "row_count": self.totals.count,
            "error": error.value,
            "lower": error.lower,
            "upper": error.upper,
            "reference_error": before[0].value,
            "explained_share": explained.value,
            "reference_explained_share": before[1].value,
            "unusual": self.error_rose,
            "reason": explained.reason,
        }
        total = self.error or np.nan
        parts = [
            {"feature": name, "error": now, "reference_error": then, "share": now / total}
            for name, now, then in zip(self.space.names, _parts(self.totals), _parts(self.usual.totals), strict=True)
        ]
        tables = {
            "components": self._component_rows(previous),
            "reconstruction": [whole],
            "reconstruction_parts": parts,
        }
        return {name: [row | {"method": method} for row in rows] for name, rows in tables.items()}

    def _component_rows(self, previous: np.ndarray | None) -> list[Row]:
        reference, ties, reaches = self.reference, self.reference.ties(), Z * np.sqrt(self._variances)
        steps = None if previous is None else self.factors.angles(reference.refit(previous))
        rows = []
        for position, (angle, reach) in enumerate(zip(self.angles, reaches, strict=True)):
            unusual = position in self.rotated
            tied = [str(other + 1) for other in np.flatnonzero(ties[position, : reference.count]) if other != position]
            rows.append({
                "component": position + 1,
                "cosine": np.cos(angle),
                "lower": np.cos(min(angle + reach, np.pi / 2)),
                "upper": np.cos(max(angle - reach, 0)),
                "previous_cosine": None if steps is None else np.cos(steps[position]),
                "explained_share": self.factors.shares[position],
                "reference_explained_share": reference.shares[position],
                "tied_with": ", ".join(tied) or None,
                "features": as_json(axis_names(self.space, leading(reference.vectors[position] ** 2))),
                "moved_features": as_json(axis_names(self.space, leading(self.turn(position)))) if unusual else None,
                "unusual": unusual,
            })  # fmt: skip
        return rows


def _parts(totals: Totals) -> np.ndarray:
    return totals.sums["parts"] / totals.count


def not_compared(method: str, reason: str) -> dict[str, list[Row]]:
    return {"reconstruction": [{"method": method, "reason": reason}]}
