import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whydrift import in_segments, segment_weights
from whydrift.errors import WhydriftError

RARE = [[{"column": "rare", "op": ">", "value": 0}]]


@pytest.mark.parametrize(
    ("column", "op", "value", "expected"),
    [
        ("age", "<=", 30, [1, 0, 0]),
        ("age", ">", 30, [0, 1, 0]),
        ("age", "is null", None, [0, 0, 1]),
        ("age", "in", ["30"], [1, 0, 0]),
        ("zip", "in", ["007"], [1, 0, 0]),
        ("zip", "not in", ["007"], [0, 1, 1]),
        ("zip", "is not null", None, [1, 1, 0]),
        ("member", "in", ["True"], [1, 0, 1]),
        ("member", "in", ["1"], [1, 0, 1]),
    ],
)
def test_conditions(column, op, value, expected):
    rows = pd.DataFrame(
        {"age": [30, 31, None], "zip": pd.Categorical(["007", "7", None]), "member": [True, False, True]},
        index=[5, 5, 2],
    )
    assert in_segments(rows, [[{"column": column, "op": op, "value": value}]]).tolist() == list(map(bool, expected))


def test_all_conditions_of_any_segment_hold():
    def between(low, high):
        return [{"column": "x", "op": ">", "value": low}, {"column": "x", "op": "<=", "value": high}]

    assert np.flatnonzero(in_segments(pd.DataFrame({"x": range(9)}), [between(1, 3), between(6, 7)])).tolist() == [
        2,
        3,
        7,
    ]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 50), st.integers(1, 2000), st.floats(0.05, 0.95))
def test_the_segment_gets_its_share_within_the_bounds(inside, outside, share):
    weights = segment_weights(pd.DataFrame({"rare": [1] * inside + [0] * outside}), RARE, share=share)
    natural, capped = inside / (inside + outside), 20 * inside / (20 * inside + outside)
    assert weights.mean() == pytest.approx(1)
    assert weights[:inside].sum() / weights.sum() == pytest.approx(min(max(share, natural), capped))


def test_outdated_rows_weigh_nothing_in_the_segment_and_count_outside_it():
    rows = pd.DataFrame({"rare": [1, 1, 0, 0]})
    weights = segment_weights(rows, RARE, outdated=[True, False, True, False], share=0.5)
    assert weights.tolist() == [0, 2, 1, 1]
    assert segment_weights(rows, [], outdated=[True] * 4).tolist() == [1] * 4


def test_mistakes_are_named():
    with pytest.raises(WhydriftError, match="'rare', which the rows lack"):
        segment_weights(pd.DataFrame({"x": [1]}), RARE)
    with pytest.raises(WhydriftError, match="No current training row"):
        segment_weights(pd.DataFrame({"rare": [0]}), RARE)
    with pytest.raises(WhydriftError, match="between 0 and 1"):
        segment_weights(pd.DataFrame({"rare": [1]}), RARE, share=25)
