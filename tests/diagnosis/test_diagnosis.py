"""What one day's findings must and must not say."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.analyses.worlds import World, day_of
from whydrift.pipeline.catalog import analyse
from whydrift.pipeline.comparison import judge_nights

TASKS = ["binary", "multiclass", "regression"]


def examine(reference, log):
    """The tables of a first night."""
    day = day_of(reference, log)
    results = analyse(reference, day)
    return results.tables | judge_nights(reference, [(day, results)])[0].tables


def said(tables):
    """Without the drift that comes with a cause."""
    found = [(row["cause"], row["feature"]) for row in tables["findings"]]
    return [each for each in found if each[0] != "none"] or found


@pytest.fixture(scope="module", params=TASKS)
def blind(request):
    """A model that has always been weak where x3 is high."""
    world = World(request.param, blind=2)
    reference = world.days(np.random.default_rng(0), 14, 1500)
    return world, reference, world.reference(reference)


@pytest.mark.parametrize(("hard", "noise"), [(0.5, 0.0), (0.2, 1.0), (0.5, 1.0)])
def test_the_split_into_mix_and_rate_is_the_planted_one(hard, noise):
    """Errors have the variance 1, or 4 in the fifth of rows that are hard. More of those are mix; noise is rate."""
    rng = np.random.default_rng(1)

    def log(days, rows, hard, noise):
        is_hard, x = rng.random(rows) < hard, rng.normal(size=rows)
        label = x + rng.normal(size=rows) * np.sqrt(1 + 3 * is_hard + noise)
        time = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.choice(days, rows), "D")
        return pd.DataFrame(
            {"x": x, "kind": np.where(is_hard, "hard", "easy"), "score": x, "label": label, "time": time}
        )

    reference = World("regression").reference(log(range(7), 20_000, 0.2, 0), features=["x", "kind"])
    (row,) = examine(reference, log([7], 20_000, hard, noise))["loss_changes"]
    assert (row["mix"], row["rate"]) == pytest.approx((3 * (hard - 0.2), noise), abs=0.15)


def test_an_old_weak_spot_is_no_news(blind):
    world, _, reference = blind
    assert said(examine(reference, world.day(np.random.default_rng(2), 14, 5000))) == []


def test_more_rows_in_an_old_weak_spot_are_mix(blind):
    world, _, reference = blind
    results = examine(reference, world.day(np.random.default_rng(3), 14, 5000, lean=1.5))
    (row,) = results["loss_changes"]
    assert said(results)[0] == ("population", "x3")
    assert row["mix"] > 2 * abs(row["rate"])


def test_a_harmless_drift_does_not_come_first(blind):
    (world, _, reference), rng = blind, np.random.default_rng(4)
    log = world.day(rng, 14, 3000)
    log["idle"] += 3
    assert said(examine(reference, log)) == [("none", "idle")]
    log.loc[log.x2 > 0.5, "label"] = rng.choice(log.label[log.x1 < -1], (log.x2 > 0.5).sum())
    results = examine(reference, log)
    assert said(results)[0] == ("concept", "x2")
    assert examine(reference, log.sample(frac=1, random_state=0))["findings"] == results["findings"]


def scored(x, rng, day, joined=lambda x: x):
    """Outcomes follow the true columns, and scores those that were logged."""
    label = rng.random(len(x)) < expit(2 * x.x0 - x.x1)
    x = joined(x.copy())
    return x.assign(score=expit(2 * x.x0 - x.x1), label=1.0 * label, time=pd.Timestamp("2024-01-01") + day)


def wide(rng, rows, features, link=0.0):
    x = rng.normal(size=(rows, features)) * np.sqrt(1 - link) + np.sqrt(link) * rng.normal(size=(rows, 1))
    return pd.DataFrame(x).add_prefix("x")


def reference_of(x, rng):
    return World().reference(scored(x, rng, pd.to_timedelta(np.arange(len(x)) % 7, "D")), features=list(x))


@pytest.mark.parametrize(("link", "labelled"), [(0.4, True), (0.4, False), (0.0, True)])
def test_a_bad_join_is_found_though_no_distribution_moved(link, labelled):
    rng = np.random.default_rng(5)
    reference = reference_of(wide(rng, 14_000, 6, link), rng)
    log = scored(wide(rng, 2000, 6, link), rng, pd.Timedelta(days=7), lambda x: x.assign(x1=rng.permutation(x.x1)))
    assert said(examine(reference, log if labelled else log.assign(label=np.nan))) == [("data", "x1")]


@pytest.mark.parametrize(("rows", "features"), [(500, 8), (1000, 500)])
def test_few_rows_and_many_features(rows, features):
    rng = np.random.default_rng(6)
    reference, log = (
        reference_of(wide(rng, 7 * rows, features), rng),
        scored(wide(rng, rows, features), rng, pd.Timedelta(0)),
    )
    assert said(examine(reference, log)) == []
    log["label"] = log.label.mask(log.x5 > 0.7, 1 - log.label)
    assert said(examine(reference, log)) == [("concept", "x5")]


def test_impact_is_how_far_a_drift_moved_the_predictions():
    """The score is 1.2 x1 + 0.8 x2, so a shift of 0.5 in x1 moves it by 0.6, over a deviation of 1.44."""
    world, rng = World("regression"), np.random.default_rng(7)
    reference, log = world.reference(world.days(rng, 7, 2000)), world.day(rng, 7, 4000)
    log = log.assign(x1=log.x1 + 0.5, score=log.score + 0.6, idle=log.idle + 2, label=np.nan)
    impacts = {row["feature"]: row["impact"] for row in examine(reference, log)["feature_drift"] if "impact" in row}
    assert impacts.pop("x1") == pytest.approx(0.6 / np.hypot(1.2, 0.8), rel=0.2)
    assert max(impacts.values()) < 0.08
