import pytest

from whydrift.report.features import MOST_BINS, features_of
from whydrift.report.history import History


def bins_shown(bins):
    rows = [
        {"feature": "x", "position": position, "lower": None, "upper": None, "reference_count": 10, "row_count": 7}
        | {"psi_part": 0.01}
        | each
        for position, each in enumerate(bins)
    ]
    tables = {"feature_drift": [{"feature": "x"}], "feature_bins": rows}
    return features_of(History.of_comparison(tables))[0]["details"][0]["bins"]


def test_pooled_bins_keep_the_sums_and_the_bin_that_matters():
    bins = bins_shown([{"label": f"c{number}"} for number in range(99)] + [{"label": "(unseen)", "psi_part": 2.0}])
    assert len(bins) == MOST_BINS
    assert ("(unseen)", 10, 7, 2.0) in bins
    assert [sum(each[side] for each in bins) for side in (1, 2, 3)] == pytest.approx([1000, 700, 2.99])


@pytest.mark.parametrize(
    ("lower", "upper", "label"),
    [(-1.23456789, 52341.678, "(-1.235, 52342]"), (40.712345, 40.712399, "(40.7123, 40.7124]")],
)
def test_edges_are_as_short_as_still_tells_them_apart(lower, upper, label):
    assert bins_shown([{"label": f"({lower}, {upper}]", "lower": lower, "upper": upper}])[0][0] == label


def test_a_category_that_looks_like_a_range_is_left_alone():
    assert bins_shown([{"label": "(1.23456789, 2]"}])[0][0] == "(1.23456789, 2]"
