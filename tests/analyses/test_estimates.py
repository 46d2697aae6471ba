import numpy as np
import pandas as pd
import pytest

import whydrift
from tests.analyses.worlds import World, performance
from whydrift.monitor import make_monitor

ESTIMATES = ["estimate", "estimate_lower", "estimate_upper"]


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def covered(rows, kind):
    rows = rows.dropna(subset=f"{kind}_lower")
    return rows["value"].between(rows[f"{kind}_lower"], rows[f"{kind}_upper"])


@pytest.mark.parametrize(
    "world, lean",
    [
        (World(), 0),
        (World(weather=0.4), 0),
        (World(blind=1.5), 1),
        (World("multiclass", blind=1.5, weather=0.3), 0),
        (World("regression", blind=1, weather=0.3, tails=4), 0),
    ],
    ids=["quiet", "weather", "shifted", "multiclass", "regression"],
)
def test_intervals_cover_about_95_percent_of_days(rng, world, lean):
    days = []
    for _ in range(3):  # the days of one reference share its luck
        reference = world.reference(world.days(rng, 21, 400), segments=["shop"])
        days += [performance(reference, world.day(rng, number, 600, lean)) for number in range(25)]
    rows = pd.concat(days)
    assert 0.91 < covered(rows.loc[["all"]], "estimate").mean() < 0.99
    assert 0.91 < covered(rows.drop("all"), "estimate").mean() < 0.99
    assert covered(rows, "estimate").groupby("metric").mean().min() > 0.85
    if not lean:
        assert 0.90 < covered(rows, "usual").mean() < 0.99


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_fall_that_the_inputs_explain_is_foreseen_without_labels(rng, task):
    world = World(task, blind=2)
    reference, day = world.reference(world.days(rng), segments=["shop"]), world.day(rng, rows=40_000, lean=1.2)
    truth, blind = performance(reference, day), performance(reference, day.assign(label=None))
    foreseeable = blind.drop(["calibration_error", "wape", "mape"], level="metric", errors="ignore")
    assert blind["value"].isna().all() and foreseeable[ESTIMATES].notna().all(axis=None)
    miss, fall = ((truth["value"] - blind[name]).abs()["all"] for name in ("estimate", "reference_value"))
    for metric in next(iter(reference.task.metrics)), reference.task.loss_name:
        assert miss[metric] < fall[metric] / 3


def test_the_days_labels_play_no_part_so_a_concept_change_shows_as_a_gap(rng):
    world = World()
    reference, day = world.reference(world.days(rng, 10)), world.day(rng)
    same = performance(reference, day)
    changed = performance(reference, day.assign(label=day["label"].where(day["x3"] < 0.5, 1 - day["label"])))
    pd.testing.assert_frame_equal(same[ESTIMATES], changed[ESTIMATES])
    assert changed.loc[("all", "auc"), "value"] < changed.loc[("all", "auc"), "estimate_lower"]


def test_a_segment_may_differ_in_a_way_that_no_feature_shows(rng):
    def noisy_in_the_west(log):
        return log.assign(label=log["label"] + (log["shop"] == "w") * rng.normal(0, 3, len(log)))

    world = World("regression")
    reference = world.reference(noisy_in_the_west(world.days(rng)), segments=["shop"])
    rows = pd.concat(performance(reference, noisy_in_the_west(world.day(rng))) for _ in range(30))
    mse = rows.xs("mse", level="metric")["estimate"].groupby("segment").mean()
    plain = np.exp(2 * 0.4**2)
    assert mse[["shop=n", "shop=w"]].tolist() == pytest.approx([plain, plain + 9], rel=0.1)
    assert covered(rows.loc[["shop=w"]], "estimate").mean() > 0.85


def test_weekends_that_always_differ_have_a_range_of_their_own(rng):
    world = World("regression", weekend=1)
    reference = world.reference(world.days(rng, 28, 300))
    for number, bias in (0, 0), (5, -1):
        row = performance(reference, world.day(rng, number)).loc["all", "bias"]
        for kind in "usual", "estimate":
            assert row[[f"{kind}_lower", f"{kind}_upper"]].tolist() == pytest.approx([bias, bias], abs=0.25)


def test_no_estimate_where_the_reference_has_too_few_labels(rng):
    world = World()
    reference, day = world.days(rng, 3), world.day(rng)
    few = world.reference(reference.assign(label=reference["label"][:150]))
    assert performance(few, day)["estimate"].isna().all()

    reference.loc[reference["shop"] == "w", "label"] = np.nan
    estimates = performance(world.reference(reference, segments=["shop"]), day)["estimate"]
    assert estimates["shop=w"].isna().all() and estimates["shop=s", "auc"] > 0.5

    estimates = performance(world.reference(reference.assign(label=0.0)), day)["estimate"]
    assert np.isnan(estimates["all", "auc"]) and estimates["all", "precision"] == pytest.approx(0, abs=0.01)


def test_no_estimate_from_a_day_that_lacks_what_it_rests_on(rng):
    world = World(blind=2)
    reference, day = world.reference(world.days(rng, 8)), world.day(rng)
    for lacking in day.drop(columns="x3"), day.assign(score=np.nan), day[:5]:
        assert performance(reference, lacking)["estimate"].isna().all()
    assert performance(reference, day.drop(columns="idle"))["estimate"].notna().any()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("scale, outlier", [(1e-200, 0), (1, 1e300)])
def test_numbers_too_extreme_to_square_do_not_stop_the_night(rng, scale, outlier):
    world = World("regression")
    reference = world.days(rng, 4, 200).eval(f"label = label * {scale}\nscore = score * {scale}")
    reference.loc[0, "label"] = outlier
    assert performance(world.reference(reference), world.day(rng)).loc[("all", "mae"), "value"] > 0


def test_a_night_stores_the_estimate_beside_the_value(rng, tmp_path):
    world, warehouse = World(), f"sqlite:///{tmp_path}/estimates.db"
    log = world.days(rng, 8, 500)
    log.assign(label=log["label"].mask(log["time"] == "2024-01-08")).to_parquet(tmp_path / "log.parquet")
    whydrift.run(make_monitor(world.keys, tmp_path), "2024-01-08", warehouse=warehouse)
    row = pd.read_sql("SELECT * FROM performance WHERE metric = 'brier'", warehouse).iloc[0]
    scores = log["score"][-500:]
    assert pd.isna(row["value"]) and row["estimate"] == pytest.approx((scores * (1 - scores)).mean(), abs=0.005)
    assert row["estimate_lower"] < row["estimate"] < row["estimate_upper"]
    assert row["usual_lower"] < row["reference_value"] < row["usual_upper"]
