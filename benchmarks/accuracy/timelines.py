"""Logs in their order of time, with seasons and trends, scored by a model of their first weeks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.accuracy.worlds import World, customers
from whydrift.demo.flights import load_flights

REFERENCE_DAYS = 35


@dataclass
class Timeline:
    """`days` counts from the reference's first day, for each of the world's rows."""

    world: World
    days: np.ndarray
    broken: tuple[int, ...] = ()  # the days on which an input really is broken

    def log(self, x=None, y=None):
        x, world = self.world.x if x is None else x, self.world
        scores = world.scores(x)
        return x.assign(
            score=scores[:, 1] if world.task == "binary" else scores, label=world.y if y is None else y, day=self.days
        )

    @property
    def keys(self):
        world = self.world
        return {
            "task": world.task,
            "target": "label",
            "features": {"numeric": world.numeric, "categorical": world.categorical},
        }


def _timeline(name, task, x, y, days, training_days, linear=False, broken=()):
    trained = int((days < training_days).sum())
    world = World(name, task, x, y, linear, trained)
    return Timeline(world, days[trained:] - training_days, tuple(day - training_days for day in broken))


def flights(rng, days=365):
    """As they were flown in 2013. The model learns from the first two months."""
    frame = load_flights().sort_values("scheduled_at", kind="stable", ignore_index=True)
    frame = frame[frame.scheduled_at.dt.dayofyear <= days]
    number, x = frame.scheduled_at.dt.dayofyear.to_numpy() - 1, frame[_FLIGHT]
    lost = x.temp.isna().groupby(number).mean()
    return _timeline("flights", "binary", x, frame.late.to_numpy(), number, 59, broken=lost.index[lost > 0.1])


_FLIGHT = ["dep_delay", "distance", "hour", "temp", "wind_speed", "precip", "visib", "carrier", "origin"]


def _seasonal(rng, days, day_rows):
    """Customers who grow richer and come in seasons, with weather that lasts for days and lifts every outcome."""
    number = np.repeat(np.arange(days), rng.poisson(day_rows * np.where(np.arange(days) % 7 >= 5, 0.7, 1.1)))
    x, signal = customers(rng, len(number), wealth=number / 365, activity=0.5 * np.sin(number / 58))
    weather = pd.Series(rng.normal(0, 0.3, days)).ewm(alpha=0.5).mean().to_numpy()
    return x, signal + weather[number], number


def churn(rng, days=365):
    """The effect of a discount fades over the year."""
    x, signal, number = _seasonal(rng, days, 800)
    signal = signal - 0.1 * (x.discount.to_numpy() - 15) * number / 365
    return _timeline("churn", "binary", x, (rng.random(len(x)) < expit(1.4 * signal - 2.8)).astype(int), number, 42)


def spend(rng, days=365):
    """A thin log, whose prices rise."""
    x, signal, number = _seasonal(rng, days, 60)
    y = 100 + 20 * (signal + 0.5 * rng.standard_t(5, len(x))) + 25 * number / 365
    return _timeline("spend", "regression", x, y, number, 42, linear=True)


TIMELINES = [flights, churn, spend]
