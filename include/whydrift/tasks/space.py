"""Rows as points, on axes that the reference fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.caching import cached_property
from whydrift.base.rows import CATEGORICAL, NUMERIC, categories, is_categorical, numbers
from whydrift.base.stored import Array
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.tasks.base import Fitted, Task

MOST_AXES, MOST_LEVEL_AXES, LEAST_LEVEL_SHARE = 2_048, 30, 0.01
FITTING_ROWS = 100_000
FENCE = 10  # times the reference's central 99% range: one wild value must not decide every distance
ALIKE_SPREADS = 10
_LARGEST = 1e30


@dataclass(frozen=True)
class Space:
    """An axis for each numeric feature and each common category. The reference's mean is at zero, and so is null."""

    features: Array
    levels: Array  # empty text for a numeric feature
    centres: Array
    spreads: Array
    scales: Array
    fences: Array  # axes × (lower, upper)

    @classmethod
    def fit(cls, monitor: Monitor, rows: pa.Table, names: Sequence[str], standardise: bool | None) -> Self:
        axes = [axis for name in names for axis in _axes(monitor, rows[:FITTING_ROWS], name)]
        features, levels = (np.array([axis[part] for axis in axes], str) for part in (0, 1))
        figures = np.array([axis[2:] for axis in axes], float).reshape(-1, 4)
        spreads, numeric = figures[:, 1], levels == ""
        if standardise is None:
            varying = spreads[spreads > 0] if spreads.any() else np.ones(1)
            alike = varying.max() <= ALIKE_SPREADS * np.quantile(varying, 0.25, method="lower")
            standardise = not (alike and numeric.all())
        scales = np.where(numeric & (spreads > 0) & standardise, spreads, 1.0)
        return cls(features, levels, figures[:, 0], spreads, scales, figures[:, 2:])

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        return cls(**{name: fitted[name] for name in cls.__dataclass_fields__})

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def only(self, axes: Sequence[int] | np.ndarray) -> Self:
        return self.of({name: array[axes] for name, array in self.arrays.items()})

    @cached_property
    def names(self) -> list[str]:
        return [f"{name}={level}" if level else name for name, level in self._pairs]

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.features.tolist(), self.levels.tolist(), strict=True))

    def points(self, monitor: Monitor, rows: pa.Table, null: float = 0.0) -> np.ndarray:
        """Rows × axes. Infinities and special codes count as null."""
        points = np.empty((len(rows), len(self.features)), order="F")
        for axis, (name, level) in enumerate(self._pairs):
            if level:
                codes, found = categories(rows, name)
                values = (codes == pc.index(found, level).as_py()).astype(float)
            else:
                values = _measured(monitor, rows, name)
            column = values.clip(*self.fences[axis], out=points[:, axis])
            column -= self.centres[axis]
            column /= self.scales[axis]
            column[~np.isfinite(values)] = null
        return points


def _measured(monitor: Monitor, rows: pa.Table, name: str) -> np.ndarray:
    values = numbers(rows, name)
    if name in monitor.columns and (special := monitor.columns[name].special):
        return np.where(np.isin(values, np.array(special, float)), np.nan, values)
    return values


def _axes(monitor: Monitor, rows: pa.Table, name: str) -> Iterator[tuple[str, str, float, float, float, float]]:
    """The feature, level, mean, standard deviation and fences of each of a feature's axes."""
    if is_categorical(rows, name):
        codes, levels = categories(rows, name)
        shares = np.bincount(codes, minlength=len(levels) + 1)[:-1] / len(rows)
        common = [(-shares[code], levels[code].as_py()) for code in np.flatnonzero(shares >= LEAST_LEVEL_SHARE)]
        for share, level in sorted(common)[:MOST_LEVEL_AXES]:
            yield name, level, -share, np.sqrt(-share * (1 + share)), 0, 1
        return
    values = _measured(monitor, rows, name)
    values = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
    if not len(values) or values.min() == values.max():
        yield name, "", values[0] if len(values) else 0, 0, -_LARGEST, _LARGEST
        return
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    reach = FENCE * ((high - low) or np.median(np.abs(values[values != low] - low)))
    values = values.clip(low - reach, high + reach)
    yield name, "", values.mean(), values.std(), low - reach, high + reach


class Unsupervised(Task):
    """A model with no loss, which is judged by where its rows lie."""

    prediction_column, target_column = NUMERIC, CATEGORICAL

    @property
    def tally_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *self.monitor.feature_names]))

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        monitor = self.monitor
        space = Space.fit(monitor, reference, monitor.feature_names, monitor.standardise)
        if not space.spreads.any():
            raise WhydriftError(
                "No feature places the reference's rows: each is constant, empty, or a category with no common value. "
                "List the model's numeric inputs under `features`."
            )
        if len(space.names) > MOST_AXES:
            raise WhydriftError(
                f"`features`: a {monitor.task} task takes up to {MOST_AXES:,} numeric features and common categories, "
                f"and these make {len(space.names):,}. Keep those that matter most."
            )
        return space.arrays
