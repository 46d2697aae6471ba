"""Populations with a trained model: two that are generated, and the real flights."""

from collections.abc import Callable
from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from whydrift.demo.flights import load_flights

TRAINING_ROWS = 12_000
CONTEXT = "data_centre"  # logged, but not a model input


@dataclass
class World:
    name: str
    task: str
    x: pd.DataFrame
    y: np.ndarray  # a number, or a class's position
    linear: bool
    training_rows: int = TRAINING_ROWS  # the first, which are then left out

    def __post_init__(self):
        self.numeric = list(self.x.select_dtypes("number"))
        self.categorical = [name for name in self.x if name not in self.numeric]
        self.x = self.x.astype(dict.fromkeys(self.numeric, float))
        self._levels = {name: sorted(self.x[name].unique()) for name in self.categorical}
        self.train(slice(self.training_rows))
        self.x, self.y = self.x[self.training_rows :].reset_index(drop=True), self.y[self.training_rows :]

    def train(self, rows):
        is_number = self.task == "regression"
        if self.linear:
            columns = make_column_transformer(
                (make_pipeline(SimpleImputer(), StandardScaler()), self.numeric),
                (OneHotEncoder(handle_unknown="ignore"), self.categorical),
            )
            model = make_pipeline(columns, Ridge() if is_number else LogisticRegression(max_iter=300))
        else:
            kind = lightgbm.LGBMRegressor if is_number else lightgbm.LGBMClassifier
            model = kind(n_estimators=60, num_leaves=12, verbose=-1, n_jobs=1)
        self._model = model.fit(self._encoded(self.x.iloc[rows]), self.y[rows])

    def _encoded(self, x):
        if self.linear:
            return x.fillna(dict.fromkeys(self.categorical, "missing"))
        coded = {
            name: pd.Categorical.from_codes(pd.Index(levels).get_indexer(x[name]), levels)
            for name, levels in self._levels.items()
        }
        return x.assign(**coded)

    def scores(self, x):
        return (self._model.predict if self.task == "regression" else self._model.predict_proba)(self._encoded(x))

    def losses(self, x, y):
        scores = self.scores(x)
        return (scores - y) ** 2 if self.task == "regression" else -np.log(scores[np.arange(len(y)), y].clip(1e-6))


def customers(rng, rows, wealth=0.0, activity=0.0):
    """Skewed, tied and correlated columns, a few that stand alone, and a few that mean nothing."""
    drawn = rng.normal(size=(3, rows))
    wealth, age, activity = wealth + drawn[0], drawn[1], activity + drawn[2]

    def near(factor, closeness):
        return closeness * factor + np.sqrt(1 - closeness**2) * rng.normal(size=rows)

    def levels(values, prefix, count):
        return np.char.add(prefix, pd.qcut(values, count, labels=False).astype(str))

    x = pd.DataFrame(
        {
            "income": np.exp(10.5 + 0.5 * near(wealth, 0.85)).round(),
            "savings": np.exp(8 + near(wealth, 0.6)).round() * (rng.random(rows) < 0.6),
            "age": (44 + 12 * near(age, 0.9)).clip(18, 90).round(),
            "tenure": (60 + 25 * near(age, 0.6)).clip(0).round(),
            "visits": rng.poisson(np.exp(1.3 + 0.5 * activity)),
            "minutes": np.exp(3 + 0.6 * near(activity, 0.7)),
            "rating": rng.normal(size=rows),
            "discount": rng.uniform(0, 30, rows),
            **{f"noise_{number}": rng.normal(size=rows) for number in range(4)},
            "district": levels(near(wealth, 0.7), "d", 24),
            "plan": levels(near(activity, 0.6), "p", 3),
            "channel": rng.choice(["web", "app", "phone", "shop"], rows, p=[0.45, 0.3, 0.15, 0.1]),
            "theme": rng.choice(["light", "dark"], rows),
        }
    )
    signal = (
        1.6 * (np.log(x.income) - 10.5)
        - 0.04 * (x.age - 44)
        + 0.5 * np.log1p(x.visits)
        + 0.7 * x.rating
        + 0.05 * (x.discount - 15)
        + 0.01 * (x.tenure - 60) * (x.savings > 0)
        + x.plan.map({"p0": -0.7, "p1": 0, "p2": 0.7})
        + x.channel.map({"web": 0, "app": 0.6, "phone": -1.1, "shop": 0.2})
    )
    return x, signal.to_numpy()


def churn(rng, rows):
    x, signal = customers(rng, rows)
    return World("churn", "binary", x, (rng.random(rows) < expit(1.4 * signal - 2.8)).astype(int), linear=False)


def spend(rng, rows):
    x, signal = customers(rng, rows)
    noise = rng.standard_t(5, rows) * (0.4 + 0.012 * x.minutes.clip(upper=80).to_numpy())
    return World("spend", "regression", x, 100 + 20 * (signal + noise), linear=True)


def tier(rng, rows):
    x, signal = customers(rng, rows)
    chances = softmax(np.column_stack([-1.2 * signal, 0.8 * x.rating + 0.5, 1.2 * signal - 2]), axis=1)
    return World("tier", "multiclass", x, (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1), linear=True)


def flights(rng, rows):
    frame = load_flights().sample(rows, random_state=rng).reset_index(drop=True)
    names = ["dep_delay", "distance", "hour", "month", "temp", "wind_speed", "precip", "visib", "carrier", "origin"]
    return World("flights", "binary", frame[names], frame.late.to_numpy(), linear=False)


WORLDS: list[Callable[[np.random.Generator, int], World]] = [churn, spend, tier, flights]
