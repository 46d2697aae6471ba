"""Scored logs made from the Massachusetts employment data: US census records, as NannyML ships them."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

DAY_ROWS, REFERENCE_DAYS, LIVE_DAYS, TRAINING_ROWS = 5_000, 13, 42, 20_000
DAYS = pd.date_range("2020-01-01", periods=REFERENCE_DAYS + LIVE_DAYS)
NUMERIC = ["AGEP"]
CATEGORICAL = "SCHL MAR RELP DIS ESP CIT MIG MIL ANC NATIVITY DEAR DEYE DREM SEX RAC1P".split()  # noqa: SIM905
ORDERED = ["AGEP", "SCHL"]  # age and schooling, the only features with a high and a low end
LEAN = 1.5  # a row's log weight, for each standard deviation of its rank in the feature


def _in_days(rows: pd.DataFrame) -> pd.DataFrame:
    days = DAYS.repeat(DAY_ROWS)
    return rows[: len(days)][[*NUMERIC, *CATEGORICAL, "score", "employed"]].assign(day=days).reset_index(drop=True)


def as_shipped(sketch: pd.DataFrame) -> pd.DataFrame:
    return _in_days(sketch.rename(columns={"predicted_probability": "score"}))


def reshuffled(sketch: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The same rows and scores, dealt to other days within each census year."""
    return as_shipped(sketch.sample(frac=1, random_state=seed).sort_values("year", kind="stable"))


def leaning(sketch: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A logistic regression's scores. The reference is of the first year. Each live day is drawn from the later ones,
    and leans to one end of one feature: old, young, schooled, unschooled, and so round."""
    rng = np.random.default_rng(seed)
    rows = sketch.sample(frac=1, random_state=rng)
    inputs = pd.get_dummies(rows[NUMERIC + CATEGORICAL], columns=CATEGORICAL, dtype=float)
    inputs[NUMERIC] /= inputs[NUMERIC].std()
    first_year = rows["year"] == rows["year"].min()
    training, pool = rows.index[~first_year][:TRAINING_ROWS], rows.index[~first_year][TRAINING_ROWS:]
    model = LogisticRegression(max_iter=1000).fit(inputs.loc[training], rows.loc[training, "employed"])
    rows["score"] = model.predict_proba(inputs)[:, 1]
    ranks = rows.loc[pool, ORDERED].astype(float).rank()
    leans = [np.exp(end * ranks[name] / ranks[name].std()) for name in ORDERED for end in (LEAN, -LEAN)]
    live = [
        rng.choice(pool, DAY_ROWS, replace=False, p=leans[day % len(leans)] / leans[day % len(leans)].sum())
        for day in range(LIVE_DAYS)
    ]
    return _in_days(pd.concat([rows[first_year][: REFERENCE_DAYS * DAY_ROWS], rows.loc[np.concatenate(live)]]))
