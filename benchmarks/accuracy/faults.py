"""Things that go wrong. Each changes a `Period` in place, and records what the right answer is."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks.accuracy.worlds import CONTEXT


@dataclass
class Period:
    x: pd.DataFrame
    y: np.ndarray
    context: np.ndarray
    culprits: list[str] = field(default_factory=list)
    segment: np.ndarray | None = None
    kept: np.ndarray | None = None

    def blame(self, names, rng):
        self.culprits.append(str(rng.choice([name for name in names if name not in self.culprits])))
        return self.culprits[-1]

    def some(self, rng, least, most):
        return rng.random(len(self.y)) < rng.uniform(least, most)


def sign_flipped(world, period, rng):
    period.x[period.blame(world.numeric, rng)] *= -1


def clipped(world, period, rng):
    values = period.x[name := period.blame(world.numeric, rng)]
    period.x[name] = values.clip(upper=values.quantile(rng.uniform(0.3, 0.6)))


def sentinel(world, period, rng):
    period.x.loc[period.some(rng, 0.08, 0.3), period.blame(world.numeric, rng)] = -999


def mean_filled(world, period, rng):
    name = period.blame(world.numeric, rng)
    period.x.loc[period.some(rng, 0.4, 0.9), name] = period.x[name].mean()


def offset(world, period, rng):
    name = period.blame(world.numeric, rng)
    period.x[name] += rng.choice([-1, 1]) * rng.uniform(0.7, 2) * period.x[name].std()


def noisy(world, period, rng):
    name = period.blame(world.numeric, rng)
    period.x[name] += rng.normal(0, rng.uniform(1, 2) * period.x[name].std(), len(period.y))


def columns_swapped(world, period, rng):
    first, second = period.blame(world.numeric, rng), period.blame(world.numeric, rng)
    period.x[[first, second]] = period.x[[second, first]].to_numpy()


def codes_swapped(world, period, rng):
    levels = period.x[name := period.blame(world.categorical, rng)].unique()
    period.x[name] = period.x[name].map(dict(zip(levels, np.roll(levels, 1), strict=True)))


def null_in_one_place(world, period, rng):
    place = period.x[rng.choice(world.categorical)]
    period.x.loc[place == place.iloc[0], period.blame(world.numeric, rng)] = np.nan


def _change_outcomes(world, period, rows, rng):
    if world.task == "regression":
        period.y[rows] *= rng.choice([0.7, 1.3])
    else:
        rows = rows & period.some(rng, 0.4, 0.8)
        period.y[rows] = (period.y[rows] + 1) % (world.y.max() + 1)


def _half(world, period, rng):
    values = period.x[period.blame(list(period.x), rng)]
    if values.name in world.numeric:
        return ((values > values.median()) == (rng.random() < 0.5)).to_numpy()
    levels = rng.permutation(values.unique())
    return values.isin(levels[: max(len(levels) // 3, 1)]).to_numpy()


def three_conditions(world, period, rng):
    period.segment = _half(world, period, rng) & _half(world, period, rng) & _half(world, period, rng)
    _change_outcomes(world, period, period.segment, rng)


def band(world, period, rng):
    values, start = period.x[period.blame(world.numeric, rng)], rng.uniform(0.2, 0.6)
    period.segment = ((values > values.quantile(start)) & (values <= values.quantile(start + 0.2))).to_numpy()
    _change_outcomes(world, period, period.segment, rng)


def context_only(world, period, rng):
    period.culprits, period.segment = [CONTEXT], period.context == period.context[0]
    _change_outcomes(world, period, period.segment, rng)


def new_effect(world, period, rng):
    """The outcome starts to lean, smoothly, on a feature."""
    lean = 2 * period.x[period.blame(world.numeric, rng)].rank(pct=True).fillna(0.5).to_numpy() - 1
    if world.task == "regression":
        period.y += 0.8 * period.y.std() * lean
    else:
        period.y[rng.random(len(lean)) < 0.5 * lean.clip(0) ** 2] = rng.integers(world.y.max() + 1)


def tilted(world, period, rng):
    """Cases with high, or low, values of a feature become more likely."""
    rank = period.x[period.blame(world.numeric, rng)].rank(pct=True, ascending=rng.random() < 0.5).fillna(0.5)
    period.kept = rng.random(len(rank)) < np.exp(4 * (rank.to_numpy() - 1))


def labels_misjoined(world, period, rng):
    rows = period.some(rng, 0.1, 0.4)
    period.y[rows] = rng.permutation(period.y[rows])


def base_rate(world, period, rng):
    if world.task == "regression":
        period.y += rng.uniform(0.25, 0.6) * period.y.std()
    else:
        period.y[(period.y == 0) & period.some(rng, 0.1, 0.25)] = 1


def idle_column_changed(world, period, rng):
    """A feature that hardly counts goes null, gets new values or changes its unit."""
    name = rng.choice([name for name in period.x if name not in period.culprits])
    if rng.random() < 0.4:
        period.x.loc[period.some(rng, 0.3, 0.9), name] = np.nan
    else:
        period.x[name] = period.x[name] * 10 if name in world.numeric else period.x[name].str.upper()


def nothing(world, period, rng):
    pass


FAULTS = {
    "data": [
        sign_flipped, clipped, sentinel, mean_filled, offset, noisy, columns_swapped, codes_swapped, null_in_one_place
    ],
    "concept": [three_conditions, band, context_only, new_effect],
    "population": [tilted],
    "unexplained": [labels_misjoined, base_rate],
    "none": [idle_column_changed, nothing],
}  # fmt: skip
