"""Models that put each row in fewer dimensions: PCA and NMF."""

import numpy as np
import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.tasks.base import Fitted, Totals
from whydrift.tasks.factors import Factors, Nmf, Pca
from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import POSITIVE, Metric
from whydrift.tasks.space import FITTING_ROWS, Space, Unsupervised

NMF_ROWS = 10_000


def _explained_share(totals: Totals) -> Figure:
    mean, square = totals.sums["sums"] / totals.count, totals.sums["squares"] / totals.count
    if (variance := float((square - mean**2).mean())) <= 1e-12 * square.mean():
        return Figure(reason="the rows do not vary")
    return totals.mean("error").mapped(lambda error: 1 - error / variance)


def reconstruction_metrics(totals: Totals) -> list[Figure]:
    """From `Factors.tally`: the mean squared error over rows and axes, and the share of variance rebuilt."""
    return [metric.measure(totals) for metric in Projection.own_metrics]


class Projection(Unsupervised):
    abilities = frozenset({"metrics", "components"})
    own_metrics = (
        Metric("reconstruction_error", "reconstruction error", "lower", POSITIVE, lambda totals: totals.mean("error")),
        Metric("explained_share", "explained share", "higher", (-np.inf, 1), _explained_share),
    )

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        space, settings = Space.of(super().fit(reference)), self.monitor.projection
        points = space.points(self.monitor, reference[:FITTING_ROWS])
        if (settings.components or 0) > min(points.shape):
            raise WhydriftError(
                f"`projection.components` is {settings.components}, but the reference has {points.shape[1]} features "
                f"and {len(points):,} rows. Set it to {min(points.shape)} or fewer."
            )
        factors: Factors = Pca.fit(points, settings.components)
        if settings.method == "nmf":
            origin = -space.centres / space.scales
            if (lowest := points.min(axis=0) - origin).min() < -1e-9:
                raise WhydriftError(
                    f"NMF takes no negative values, and `{space.names[lowest.argmin()]}` has some in the reference. "
                    "Declare them under `columns` as `special`, or set `projection.method` to pca."
                )
            factors = Nmf.fit(points[:NMF_ROWS], origin, factors.count)
        return space.arrays | {name: np.asarray(value) for name, value in vars(factors).items()}

    def factors(self, fitted: Fitted) -> Factors:
        kind = Nmf if self.monitor.projection.method == "nmf" else Pca
        return kind(fitted["vectors"], fitted["shares"], fitted["origin"], int(fitted["count"]))

    def tally(self, rows: pa.Table, fitted: Fitted, resolution: int) -> Totals:
        return self.factors(fitted).tally(Space.of(fitted).points(self.monitor, rows))
