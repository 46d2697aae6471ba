import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss

from tests.operations.support import NORTH, scored_log
from whydrift import compare_models
from whydrift.errors import WhydriftError


@pytest.fixture
def rows():
    log = scored_log(10, changed_from=0)
    return log.assign(truth=log["score"].mask(log["region"] == "north", 1 - log["score"]))


def compare(rows, candidate, **options):
    options = {"task": "binary", "target": "label", "serving": "score", "segments": [NORTH]} | options
    return compare_models(rows.assign(candidate=candidate), candidate="candidate", **options)


def test_the_true_model_is_promoted(rows):
    comparison = compare(rows, rows["truth"], by=["region"])
    table, north = comparison.table.set_index("segment"), rows[rows["region"] == "north"]
    assert comparison.promote
    assert table.loc["all", "serving"] == pytest.approx(log_loss(rows["label"], rows["score"]))
    assert table.loc["target", "candidate"] == pytest.approx(log_loss(north["label"], north["truth"]))
    assert table.loc["region=south", "change"] == 0


def test_a_gain_in_the_target_that_costs_the_whole_is_refused(rows):
    comparison = compare(rows, 1 - rows["score"])
    assert not comparison.promote
    assert "the whole may lose" in comparison.summary


def test_a_gain_elsewhere_is_not_enough(rows):
    south = [[{"column": "region", "op": "in", "value": ["south"]}]]
    assert "does not clearly gain" in compare(rows, rows["truth"], segments=south).summary
    assert compare(rows, rows["truth"], segments=[]).promote


@pytest.mark.parametrize("count", [0, 40])
def test_too_few_rows_promote_nothing(rows, count):
    comparison = compare(rows[:count], rows["truth"][:count])
    assert not comparison.promote
    assert "too few" in comparison.summary


def test_the_interval_is_that_of_a_paired_t_test_on_the_labelled_rows():
    y, old, new = np.random.default_rng(0).normal(size=(3, 50))
    rows = pd.DataFrame({"y": [*y, None], "old": [*old, None], "new": [*new, 0]})
    whole = compare_models(rows, task="regression", target="y", serving="old", candidate="new").table.iloc[0]
    expected = stats.ttest_rel((new - y) ** 2, (old - y) ** 2).confidence_interval()
    assert (whole.row_count, whole.lower, whole.upper) == pytest.approx((50, *expected))


def test_multiclass():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.dirichlet([1, 1, 1], 60), columns=list("abc")).assign(
        y=random.choice(list("ABC"), 60), third=1 / 3
    )
    serving, uniform = {"C": "c", "A": "a", "B": "b"}, dict.fromkeys("ABC", "third")
    whole = compare_models(rows, task="multiclass", target="y", serving=serving, candidate=uniform).table.iloc[0]
    assert (whole.serving, whole.candidate) == pytest.approx((log_loss(rows["y"], rows[list("abc")]), np.log(3)))


def test_mistakes_are_named(rows):
    for scores in (np.nan, 87):
        with pytest.raises(WhydriftError, match="must hold a score"):
            compare(rows, scores)
    with pytest.raises(WhydriftError, match="holds 'yes'"):
        compare(rows.assign(label="yes"), 0.5)
    with pytest.raises(WhydriftError, match="no column 'outcome'"):
        compare(rows, 0.5, target="outcome")
