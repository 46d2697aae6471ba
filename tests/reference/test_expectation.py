import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from tests.analyses.worlds import World, day_of
from whydrift.base.stored import from_bytes, to_bytes
from whydrift.reference.expectation import Expectation, reference_cases

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def expect(reference, log):
    """The log's rows with what is expected of them, through the component as it is stored."""
    rows = day_of(reference, log).scan.sample.rows
    expected = from_bytes(Expectation, to_bytes(reference[Expectation])).of(reference, rows)
    found = pd.DataFrame({"x1": rows["x1"], "outcome": expected.outcomes[:, 0], "loss": expected.losses})
    return log.merge(found, on="x1")


@pytest.mark.parametrize("task, score", [("binary", "score"), ("multiclass", "p_a"), ("regression", "score")])
def test_a_calibrated_model_is_taken_at_its_word(rng, task, score):
    world = World(task)
    day = expect(world.reference(world.days(rng, 10)), world.day(rng))
    np.testing.assert_allclose(day["outcome"], day[score], atol=1e-9)


@pytest.mark.parametrize("distort", [lambda p: expit(3 * logit(p)), lambda p: p**3, lambda p: 1 - p, lambda p: p / 50])
def test_distorted_scores_are_recalibrated(rng, distort):
    world = World()
    reference, day = (log.assign(score=distort(log["score"])) for log in (world.days(rng), world.day(rng)))
    day = expect(world.reference(reference), day)
    assert (day["outcome"] - day["truth"]).abs().mean() < 0.015


@pytest.mark.parametrize("task, score", [("binary", "score"), ("multiclass", "p_a"), ("regression", "score")])
def test_a_blind_spot_is_foreseen_when_the_rows_move_into_it(rng, task, score):
    world = World(task, blind=1.5)
    reference = world.reference(world.days(rng))
    day = expect(reference, world.day(rng, lean=1.5))
    assert (day["outcome"] - day["truth"]).abs().mean() < (day[score] - day["truth"]).abs().mean() / 3

    far = expect(reference, day.drop(columns=["outcome", "loss"]).assign(idle=1e6))
    pd.testing.assert_frame_equal(far[["outcome", "loss"]], day[["outcome", "loss"]])

    real, held_out = reference_cases(reference).losses, reference[Expectation].held_out
    assert held_out.losses.mean() == pytest.approx(real.mean(), rel=0.02)


def test_a_feature_that_only_names_the_day_does_not_learn_its_weather(rng):
    world = World(weather=0.5)
    reference = world.days(rng)
    reference["idle"] = reference.groupby("time")["idle"].transform("first")
    assert world.reference(reference).provide([Expectation])[Expectation].feature_names == ()


def test_the_one_feature_that_matters_is_found_among_500(rng):
    world = World(blind=4)
    noise = pd.DataFrame(rng.normal(size=(3000, 496))).add_prefix("n")
    reference = world.reference(world.days(rng, 3).join(noise), features=["x1", "x2", "x3", "idle", *noise])
    assert {"x3"} <= set(reference.provide([Expectation])[Expectation].feature_names) <= {"x1", "x2", "x3"}


@pytest.mark.parametrize("scale, offset", [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_regression_is_right_at_any_scale_and_with_heavy_tails(rng, scale, offset):
    world = World("regression", blind=1, tails=3)
    baseline, day = (
        log.assign(score=log["score"] * scale + offset, label=log["label"] * scale + offset)
        for log in (world.days(rng, 10), world.day(rng, lean=1))
    )
    reference = world.reference(baseline)
    found = expect(reference, day)
    bias = found["truth"] - (found["score"] - offset) / scale
    assert ((found["outcome"] - offset) / scale - found["truth"]).abs().mean() < bias.abs().mean() * 0.6
    assert found["loss"].mean() / scale**2 == pytest.approx((bias**2 + found["variance"]).mean(), rel=0.25)


def test_errors_in_proportion_to_a_skewed_score(rng):
    world = World("regression")
    reference, day = (
        log.assign(score=np.exp(log["score"]), label=np.exp(log["score"]) * rng.normal(1.5, 0.2, len(log)))
        for log in (world.days(rng, 10), world.day(rng))
    )
    reference = world.reference(reference)
    day = expect(reference, day)
    squared_errors = day["loss"] * reference.task.error_scale(day[["score"]].to_numpy())[:, 0] ** 2
    assert (day["outcome"] / day["score"] - 1.5).abs().mean() < 0.02
    assert (squared_errors / day["score"] ** 2).mean() == pytest.approx(0.5**2 + 0.2**2, rel=0.1)


@pytest.mark.parametrize("column", ["label", "score"])
def test_one_absurd_number_in_the_reference_changes_little(rng, column):
    world = World("regression")
    reference = world.days(rng, 10)
    reference.loc[5, column] = 1e15
    day = expect(world.reference(reference), world.day(rng))
    assert (day["outcome"] - day["truth"]).abs().mean() < 0.05
    assert day["loss"].mean() == pytest.approx(day["variance"].mean(), rel=0.25)


def test_a_perfect_regression_expects_no_loss(rng):
    world = World("regression")
    day = expect(world.reference(world.days(rng, 2).eval("label = score")), world.day(rng))
    assert day["loss"].max() == 0


def test_rare_positives_whose_scores_were_inflated_by_resampling(rng):
    world = World(base=-6)
    reference, day = (log.assign(score=expit(logit(log["score"]) + 6)) for log in (world.days(rng), world.day(rng)))
    day = expect(world.reference(reference), day)
    assert day["outcome"].mean() == pytest.approx(day["truth"].mean(), rel=0.25)


@pytest.mark.parametrize("task, label", [("binary", 0.0), ("multiclass", "b")])
def test_a_class_that_never_occurred_is_unlikely_but_possible(rng, task, label):
    world = World(task)
    day = expect(world.reference(world.days(rng, 2).assign(label=label)), world.day(rng))
    assert day["outcome"].between(0, 0.01, inclusive="neither").all()


@pytest.mark.parametrize("task, score", [("binary", 0.0), ("binary", 0.9), ("regression", 7.0)])
def test_with_constant_scores_the_features_tell_all(rng, task, score):
    world = World(task)
    day = expect(world.reference(world.days(rng, 5).assign(score=score)), world.day(rng).assign(score=score))
    assert (day["outcome"] - day["truth"]).std() < day["truth"].std() / 3
    assert abs((day["outcome"] - day["truth"]).mean()) < day["truth"].std() / 10


def test_too_few_labels_teach_nothing(rng):
    world = World()
    reference = world.days(rng, 2)
    reference.loc[150:, "label"] = np.nan
    assert world.reference(reference).provide([Expectation])[Expectation].held_out is None
