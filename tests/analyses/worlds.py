"""Simulated logs whose truth is known, and the reference of one."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from whydrift.monitor import make_monitor
from whydrift.pipeline.catalog import analyse, components_needed
from whydrift.pipeline.comparison import day_of_frame, reference_of_frame

MONDAY = date(2024, 1, 1)
CLASSES = {"a": "p_a", "b": "p_b", "c": "p_c"}


@dataclass(frozen=True)
class World:
    """The model knows x1 and x2. It misses an effect of size `blind` where x3 is high; `idle` has no effect at all."""

    task: str = "binary"
    blind: float = 0.0
    weather: float = 0.0  # the standard deviation of a shift in all of a day's outcomes
    weekend: float = 0.0  # a shift in the outcomes of Saturdays and Sundays
    base: float = 0.0
    tails: float = 100  # the degrees of freedom of a regression's noise

    def day(self, rng, number=0, rows=1000, lean=0.0):
        """`truth` is the expected label, `variance` that of a regression's noise, and `lean` moves x3."""
        x1, x2, x3, idle = rng.normal(size=(4, rows)) + np.array([[0], [0], [lean], [0]])
        known = self.base + 1.2 * x1 + 0.8 * x2
        real = known - self.blind * expit(4 * x3 - 4) * (1 + x1)
        real += rng.normal(0, self.weather) + self.weekend * (number % 7 >= 5)
        log = {"x1": x1, "x2": x2, "x3": x3, "idle": idle, "shop": rng.choice(["n", "s", "w"], rows, p=[0.6, 0.3, 0.1])}
        if self.task == "binary":
            log |= {"score": expit(known), "truth": expit(real), "label": 1.0 * (rng.random(rows) < expit(real))}
        elif self.task == "regression":
            spread = np.exp(0.4 * x2 + self.blind * 0.4 * np.tanh(x3))
            log |= {"score": known, "truth": real, "label": real + spread * rng.standard_t(self.tails, rows)}
            log["variance"] = spread**2 * self.tails / (self.tails - 2)
        else:
            given, chances = (softmax(np.column_stack([first, x2, 0 * x2]), axis=1) for first in (known, real))
            drawn = (rng.random((rows, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
            log |= dict(zip(CLASSES.values(), given.T, strict=True)) | {"label": np.array(list(CLASSES))[drawn]}
            log["truth"] = chances[:, 0]
        return pd.DataFrame(log).assign(time=pd.Timestamp(MONDAY + timedelta(number)))

    def days(self, rng, count=20, rows=1000):
        return pd.concat([self.day(rng, number, rows) for number in range(count)], ignore_index=True)

    @property
    def keys(self):
        return {
            "name": "model",
            "task": self.task,
            "source": "log.parquet",
            "timestamp": "time",
            "prediction": CLASSES if self.task == "multiclass" else "score",
            "target": "label",
            "features": ["x1", "x2", "x3", "idle"],
            "reference": {"start": "2024-01-01", "end": "2024-01-07"},
        }

    def reference(self, reference, **settings):
        return reference_of_frame(make_monitor(self.keys | settings), reference)


def day_of(reference, log):
    day = replace(day_of_frame(reference, log), date=log["time"].iloc[0].date())
    reference.provide(components_needed(reference, day))
    return day


def performance(reference, log):
    """The day's rows of `performance`, by segment and metric."""
    rows = analyse(reference, day_of(reference, log), "performance").tables["performance"]
    return pd.DataFrame(rows).groupby(["segment", "metric"]).first()
