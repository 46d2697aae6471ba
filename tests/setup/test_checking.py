import numpy as np
import pandas as pd
import pytest

from tests.sources.logs import monitor_of, store
from whydrift.setup import Check, check_monitor

ROWS = 2_400
LOG = pd.DataFrame(
    {
        "ts": pd.date_range("2024-01-01", periods=ROWS, freq="min"),
        "id": [f"customer {at}" for at in range(ROWS)],
        "x": np.arange(ROWS) % 7,
        "score": np.linspace(0, 1, ROWS),
        "y": np.arange(ROWS) % 2,
    }
)


@pytest.fixture
def check(tmp_path):
    return lambda log=LOG, **keys: check_monitor(monitor_of(store(log, "parquet", tmp_path), **{"target": "y"} | keys))


def test_a_sound_monitor(check):
    assert check() == Check((), (), ROWS)


def test_a_training_set_needs_only_the_features_and_the_prediction(check, tmp_path):
    result = check(reference=store(LOG[["x", "score"]], "csv", tmp_path, name="training"))
    assert result.ok and "`y` is absent" in result.warnings[0]


def test_ids_that_repeat_share_a_label(check, tmp_path):
    labels = store(LOG[["id", "y"]], "csv", tmp_path, name="labels")
    assert check(LOG.drop(columns="y"), id="id", labels=labels) == Check((), (), ROWS)
    assert "`id` repeats in 5 rows" in check(pd.concat([LOG, LOG[:5]]), id="id", labels=labels).warnings[0]


@pytest.mark.parametrize(
    ("log", "keys", "warning"),
    [
        (LOG, {"features": ["x", "y"]}, "`y` is the target"),
        (LOG, {"features": ["x", "id"], "id": "id"}, "`id` is the id"),
        (LOG, {"features": ["x", "id"]}, "`id` has over 1,000 categories"),
        (LOG[:200], {}, "too small: 200 rows"),
        (LOG.assign(y=None), {}, "no labels"),
        (LOG.assign(y=1), {}, "Every label in the reference is the same"),
        (LOG.assign(x=None), {}, "`x` is null throughout"),
        (LOG.assign(x=["oops", *["1"] * (ROWS - 1)]), {}, "`x` cannot be read in 1 of 2,400 rows, shaped like 'a'"),
        (LOG.assign(ts=LOG["ts"].mask(LOG.index < 3)), {}, "`ts` cannot be read in 3 of 2,400 rows"),
        (LOG, {"notify": ["nonsense"]}, "`notify[1]`"),
    ],
)
def test_warnings(check, log, keys, warning):
    result = check(log, **keys)
    assert result.ok and any(warning in text for text in result.warnings)


@pytest.mark.parametrize(
    ("log", "keys", "error"),
    [
        (LOG, {"prediction": "scores"}, "no column `scores`; did you mean `score`?"),
        (LOG.assign(y=np.where(LOG["y"], "left", "stayed")), {}, "set `positive`"),
        (LOG, {"reference": {"start": "2023-01-01", "end": "2023-01-31"}}, "has no rows"),
        (LOG, {"reference": {"start": "2190-01-01", "end": "2190-01-31"}}, "is not over"),
        (LOG, {"reference": "no/such/training.csv"}, "No data file"),
    ],
)
def test_errors(check, log, keys, error):
    result = check(log, **keys)
    assert not result.ok and any(error in text for text in result.errors)


RNG = np.random.default_rng(0)
OUTCOME = 1 * (RNG.random(ROWS) < LOG["score"])
CLASSES, NOISE = RNG.integers(6, size=ROWS), RNG.normal(size=ROWS)
GUESSED = np.where(RNG.random(ROWS) < 0.7, CLASSES, RNG.integers(6, size=ROWS))
REGRESSION = {"task": "regression"}


@pytest.mark.parametrize(
    ("columns", "keys", "error"),
    [
        ({"y": OUTCOME}, REGRESSION, "Set `task: binary`"),
        ({"y": CLASSES, "score": GUESSED}, REGRESSION, "set `task: multiclass`"),
        ({"y": 1_000 + NOISE, "score": NOISE}, REGRESSION, "much further from `y`"),
        ({"y": OUTCOME, "score": 1 * (LOG["score"] > 0.5)}, {}, "`score` is always 0 or 1"),
        ({"y": 1 * (LOG["score"] > 0.7)}, {}, "as a decision made from it would"),
        ({"y": OUTCOME, "x": np.where(OUTCOME, RNG.lognormal(size=ROWS), np.nan)}, {}, "`x` gives `y` away"),
        ({"y": OUTCOME, "x": np.where(OUTCOME, RNG.choice(["lost", "void"], ROWS), "paid")}, {}, "`x` gives `y` away"),
        ({"y": NOISE + LOG["score"], "x": 3 * (NOISE + LOG["score"])}, REGRESSION, "`x` gives `y` away"),
    ],
)
def test_a_wrong_draft_is_caught_from_the_data(check, columns, keys, error):
    (found,) = check(LOG.assign(**columns), **keys).errors
    assert error in found


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        pytest.param({"y": OUTCOME, "x": LOG["score"]}, {}, id="one input that the model follows"),
        pytest.param({"y": NOISE, "x": NOISE, "score": NOISE + LOG["score"] / 9}, REGRESSION, id="an easy target"),
        pytest.param({"y": CLASSES, "score": np.rint(CLASSES + NOISE).clip(0, 5)}, REGRESSION, id="rounded ratings"),
    ],
)
def test_a_sound_draft_that_looks_like_a_wrong_one(check, columns, keys):
    assert check(LOG.assign(**columns), **keys).ok
