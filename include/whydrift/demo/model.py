"""As a flight leaves the gate: will it arrive late?"""

import lightgbm
import numpy as np
import pandas as pd

from whydrift.demo.flights import WEATHER

NUMERIC = ["dep_delay", "hour", "distance", *WEATHER]
CATEGORICAL = ["carrier", "origin", "dest"]
_SETTINGS = {"objective": "binary", "num_leaves": 15, "num_threads": 1, "deterministic": True, "verbose": -1}


def train(flights: pd.DataFrame, weights: np.ndarray | pd.Series | None = None) -> lightgbm.Booster:
    """Fit on the flights, or on rows of the scored log."""
    rows = lightgbm.Dataset(_inputs(flights), flights["late"], weight=weights)
    return lightgbm.train(_SETTINGS, rows, num_boost_round=80)


def score(model: lightgbm.Booster, flights: pd.DataFrame, version: str = "v1") -> pd.DataFrame:
    """The log that a serving system would write, with the labels filled in."""
    log = flights[["flight_id", "scheduled_at", *NUMERIC, *CATEGORICAL, "late"]]
    return log.assign(score=model.predict(_inputs(flights), num_threads=1), model_version=version)


def _inputs(flights: pd.DataFrame) -> pd.DataFrame:
    return flights[NUMERIC + CATEGORICAL].astype(dict.fromkeys(CATEGORICAL, "category"))
