import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mean_absolute_error, mean_absolute_percentage_error, mean_pinball_loss, ndcg_score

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


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("mae", mean_absolute_error),
        ("mape", lambda y, old: mean_absolute_percentage_error(y[y != 0], old[y != 0])),
        ("wape", lambda y, old: (y - old).abs().sum() / y.sum()),
    ],
)
def test_forecasts_are_compared_by_their_own_metric(metric, expected):
    rows = pd.DataFrame(np.random.default_rng(0).poisson(3, (60, 2)), columns=["y", "old"])
    found = compare_models(rows, task="regression", target="y", serving="old", candidate="y", metric=metric)
    assert found.promote and found.table["serving"][0] == pytest.approx(expected(rows["y"], rows["old"]))


def test_quantiles_are_compared_by_pinball_loss():
    rows = pd.DataFrame({"y": np.random.default_rng(0).normal(size=300), "low": -1.28, "high": 1.28, "zero": 0})
    narrow, right = {0.1: "zero", 0.9: "zero"}, {0.1: "low", 0.9: "high"}
    found = compare_models(rows, task="regression", target="y", serving=narrow, candidate=right)
    expected = np.mean([mean_pinball_loss(rows["y"], rows[name], alpha=level) for level, name in right.items()])
    assert found.promote and found.table["candidate"][0] == pytest.approx(expected)


def test_predicted_classes_are_compared_by_their_errors_however_they_are_stored():
    y, old = np.random.default_rng(0).integers(3, size=(2, 60))
    rows = pd.DataFrame({"y": y.astype(float), "old": old.astype(str), "new": y})
    found = compare_models(rows, task="multiclass", target="y", serving="old", candidate="new")
    assert found.promote and list(found.table.iloc[0][["serving", "candidate"]]) == pytest.approx(
        [(y != old).mean(), 0]
    )


def test_rankers_are_compared_query_by_query():
    random = np.random.default_rng(0)
    gains = random.poisson(0.15, (60, 12))
    old, new = random.normal(size=gains.shape), gains + random.normal(size=gains.shape) / 2
    rows = pd.DataFrame({"q": np.arange(60).repeat(12), "y": gains.ravel(), "old": old.ravel(), "new": new.ravel()})
    shuffled = rows.sample(frac=1, random_state=0)
    found = compare_models(shuffled, task="ranking", query="q", target="y", serving="old", candidate="new")
    judged = np.flatnonzero(gains.any(axis=1))
    before, after = ([ndcg_score(gains[[at]], scores[[at]], k=10) for at in judged] for scores in (old, new))
    whole, interval = found.table.iloc[0], stats.ttest_rel(before, after).confidence_interval()
    assert found.promote and (whole.row_count, whole.lower, whole.upper) == pytest.approx((len(judged), *interval))


def test_scorecards_are_compared_whatever_their_points(rows):
    points = rows.assign(score=600 - 40 * special.logit(rows["score"]))
    found = compare(points, 30 - 5 * special.logit(rows["truth"]), segments=[])
    best = LogisticRegression(C=1e9).fit(points[["score"]] - 600, rows["label"]).predict_proba(points[["score"]] - 600)
    assert found.promote and list(found.table.iloc[0][["serving", "candidate"]]) == pytest.approx(
        [log_loss(rows["label"], best), log_loss(rows["label"], rows["truth"])], rel=0.005
    )
    with pytest.raises(WhydriftError, match="less likely.*more likely"):
        compare(points, special.logit(rows["truth"]))
    assert compare(rows.assign(score=1 - rows["score"]), 1 - rows["truth"]).promote  # higher is safer in both


def test_a_team_that_gives_its_costs_compares_by_them(rows):
    rows = rows.assign(amount=100 * rows["z"].abs())
    found = compare(rows, rows["truth"], cost={"false_negative": "amount", "false_positive": 5}, threshold=0.2)
    flagged, is_positive = rows["truth"] >= 0.2, rows["label"] == 1
    costs = rows["amount"] * (is_positive & ~flagged) + 5 * (flagged & ~is_positive)
    assert found.promote and found.table["candidate"][0] == pytest.approx(costs.mean())
    for keys, error in [({"cost": "amuont"}, "no column 'amuont'"), ({"cost": {}}, "give false_negative")]:
        with pytest.raises(WhydriftError, match=error):
            compare(rows, rows["truth"], **keys)
