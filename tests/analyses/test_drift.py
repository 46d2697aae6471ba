import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.scan.measuring import measured, of_feature, psi_of_shares
from whydrift.analyses.drift import Psi, band
from whydrift.errors import WhydriftError

N = 20_000


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def flags(share, rows=N):
    return (np.arange(rows) < share * rows).astype(int)


def test_psi_is_the_sum_over_the_references_deciles(rng):
    before, after = rng.lognormal(size=N), rng.lognormal(0.3, 1.2, size=7_000)
    edges = np.r_[-np.inf, np.quantile(before, np.arange(1, 10) / 10), np.inf]
    old, new = (np.histogram(values, edges)[0] for values in (before, after))
    drift, _, bins = of_feature(measured(before, after))
    assert drift.psi == pytest.approx(psi_of_shares(old / N, new / 7_000), rel=1e-12)
    assert bins.upper.tolist() == edges[1:].tolist()
    assert (bins.reference_count.tolist(), bins.row_count.tolist()) == (old.tolist(), new.tolist())
    assert bins.psi_part.sum() == pytest.approx(drift.psi)


def test_the_prediction_has_a_row_under_its_own_name(rng):
    before, after = ({"x": rng.normal(size=N), "score": rng.beta(2, b, N)} for b in (5, 2))
    drift = measured(before, after)["feature_drift"].set_index("feature")
    assert drift.band.to_dict() == {"x": "stable", "score": "major"}


def test_an_empty_bin_counts_as_half_a_row():
    assert Psi.of(np.array([50, 50, 0]), np.array([200, 0, 0])).value == pytest.approx(
        psi_of_shares([0.5, 0.5], [1, 0.5 / 200])
    )


def test_the_p_value_is_uniform_when_nothing_drifts(rng):
    shares = np.full(10, 0.1)
    values = [Psi.of(rng.multinomial(5_000, shares), rng.multinomial(1_000, shares)).p_value for _ in range(2_000)]
    assert stats.kstest(values, "uniform").pvalue > 0.001


def test_the_p_value_follows_chi_squared():
    psi = Psi.of(np.array([300, 400, 300, 0]), np.array([130, 220, 150, 0]))
    assert psi.p_value == pytest.approx(stats.chi2.sf(psi.value / (1 / 1_000 + 1 / 500), 2))


@pytest.mark.parametrize(
    ("psi", "name"), [(0.0999, "stable"), (0.1, "moderate"), (0.2499, "moderate"), (0.25, "major")]
)
def test_bands(psi, name):
    assert band(psi, (0.1, 0.25)) == name


def test_bins_edges_and_bands_are_set_by_column(rng):
    before, after = rng.normal(size=N), rng.normal(0.2, size=N)
    settings = {"few": {"bins": 4}, "cut": {"edges": [-1, 0.5]}, "strict": {"bands": [0.01, 0.02]}}
    names = [*settings, "plain"]
    tables = measured(
        dict.fromkeys(names, before), dict.fromkeys(names, after), features=names, columns=settings, bins=5
    )
    assert of_feature(tables, "few")[2].upper.tolist() == [*np.quantile(before, [0.25, 0.5, 0.75]), np.inf]
    assert of_feature(tables, "cut")[2].row_count.to_dict() == dict(
        zip(["(-inf, -1]", "(-1, 0.5]", "(0.5, inf)"], np.histogram(after, [-np.inf, -1, 0.5, np.inf])[0], strict=True)
    )
    assert len(of_feature(tables, "plain")[2]) == 5
    assert (of_feature(tables, "strict")[0].band, of_feature(tables, "plain")[0].band) == ("major", "stable")


@pytest.mark.parametrize(("before", "after"), [(0.05, 0.5), (0.95, 0.5)])
@pytest.mark.parametrize("kind", ["numeric", "categorical"])
def test_a_flag(before, after, kind):
    drift, _, _ = of_feature(measured(flags(before), flags(after), features={kind: ["x"]}))
    assert drift.psi == pytest.approx(1.325, abs=5e-4)


def test_a_heavy_tie_has_its_own_bin(rng):
    before, after = (np.where(flags(zeros), 0, rng.normal(5, 10, N)) for zeros in (0.9, 0.6))
    drift, _, bins = of_feature(measured(before, after))
    assert (bins.reference_count["= 0"], bins.row_count["= 0"], drift.band) == (0.9 * N, 0.6 * N, "major")


def test_the_values_beside_a_heavy_tie_share_the_bins_that_it_leaves(rng):
    before, same, grown = (np.where(flags(0.93), 0, factor * rng.uniform(1, 2, N)) for factor in (1, 1, 20))
    drift, _, bins = of_feature(measured(before, grown))
    assert bins.reference_count.drop("= 0").tolist() == pytest.approx([0.07 * N / 9] * 9, abs=2)
    assert (drift.band, of_feature(measured(before, same))[0].band) == ("major", "stable")


def test_rows_far_above_the_range_are_binned_and_counted():
    before = np.arange(N, dtype=float)
    after = np.r_[np.delete(before, np.s_[::5]), np.full(N // 5, 1e9)]
    drift, summary, _ = of_feature(measured(before, after))
    assert drift.psi == pytest.approx(0.225, abs=5e-4)
    assert summary.out_of_range_count == N // 5


@pytest.mark.parametrize("side", [0, 1])
def test_one_outlier_changes_nothing(rng, side):
    sides = [rng.normal(size=N), rng.normal(1, size=N)]
    without = of_feature(measured(*sides))[0].psi
    sides[side][0] = 1e15
    assert of_feature(measured(*sides))[0].psi == pytest.approx(without, abs=0.002)
    assert without == pytest.approx(0.95, abs=0.05)


def test_half_a_column_turning_null_is_major(rng):
    drift, summary, bins = of_feature(measured(rng.normal(size=N), np.where(flags(0.5), np.nan, rng.normal(size=N))))
    assert (drift.band, summary.null_count, bins.row_count["null"]) == ("major", N / 2, N / 2)


def test_one_null_in_the_reference_has_no_effect(rng):
    before, after = rng.normal(size=N), rng.normal(0.3, size=N)
    with_null = of_feature(measured(np.r_[before, np.nan], after))[0].psi
    assert with_null == pytest.approx(of_feature(measured(before, after))[0].psi, abs=1e-4)


@pytest.mark.parametrize("kind", ["numeric", "categorical"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_column_of_nulls_is_major_and_others_are_still_scored(rng, kind, side):
    sides = [{"x": rng.integers(5, size=N), "y": rng.normal(size=N)} for _ in range(2)]
    sides[side]["x"] = np.full(N, np.nan)
    tables = measured(
        *sides, features={"numeric": ["x", "y"]} if kind == "numeric" else {"numeric": ["y"], kind: ["x"]}
    )
    assert (of_feature(tables)[0].band, of_feature(tables, "y")[0].band) == ("major", "stable")


def test_an_absent_column_has_no_psi_and_says_why(rng):
    tables = measured({"x": rng.normal(size=N), "y": flags(0.3)}, {"y": flags(0.3)}, features=["x", "y"])
    drift = tables["feature_drift"].set_index("feature")
    assert pd.isna(drift.psi["x"]) and pd.isna(drift.band["x"])
    assert (drift.reason["x"], drift.psi["y"]) == ("absent from the day", 0)


def test_infinities_fall_in_the_outer_bins(rng):
    values = np.r_[rng.normal(size=N), [np.inf] * 30, [-np.inf] * 20]
    drift, _, bins = of_feature(measured(values, values))
    assert (drift.psi, bins.row_count.sum()) == (0, N + 50)
    assert (bins.row_count.iloc[0], bins.row_count.iloc[-1]) == (N / 10 + 20, N / 10 + 30)


@pytest.mark.parametrize("same", [7.5, 0.0, "a"])
def test_the_same_constant_is_no_drift(same):
    assert of_feature(measured([same] * N, [same] * 300))[0].psi == 0


@pytest.mark.parametrize(("before", "after"), [(7.5, 7.6), (7.5, 7.4), (0.0, -1e-9), ("a", "b"), (2e9 + 1, 2e9)])
def test_a_constant_that_changes_is_major(before, after):
    assert of_feature(measured([before] * N, [after] * 300))[0].band == "major"


@pytest.mark.parametrize("other", ["b", "new"])
def test_one_row_in_100_000_changing_category_is_near_zero(other):
    before = np.resize(["a", "b", "c"], 100_000).astype(object)
    assert of_feature(measured(before, np.r_[[other], before[1:]]))[0].psi < 1e-5


def test_a_new_category_on_a_fifth_of_the_rows_is_major_and_named(rng):
    before = rng.choice(["a", "b", "c"], N)
    drift, summary, bins = of_feature(measured(before, np.where(flags(0.2), "new", before)))
    assert (drift.band, summary.unseen_count, bins.row_count["(unseen)"]) == ("major", N / 5, N / 5)
    assert json.loads(summary.commonest_unseen) == [{"value": "new", "count": N / 5}]


def test_rare_categories_are_pooled():
    before = ["common"] * N + [f"rare{at}" for at in range(40)] * 3
    _, summary, bins = of_feature(measured(before, ["common"] * 900 + ["rare1"] * 100))
    assert bins.reference_count.to_dict() == {"common": N, "(rare)": 120}
    assert (bins.row_count["(rare)"], summary.unseen_count) == (100, 0)


@pytest.mark.parametrize("rows", [3_000, 100_000, 600_000])
def test_a_random_id_does_not_drift(rng, rows):
    before, after = (rng.integers(100_000, size=size) for size in (rows, 20_000))
    drift, _, bins = of_feature(measured(before, after, features={"categorical": ["x"]}))
    assert drift.band == "stable" and len(bins) <= 2


def test_a_special_code_has_its_own_bin_and_is_left_out_of_the_rest(rng):
    before, after = (np.where(flags(share), -9999, rng.normal(size=N)) for share in (0.3, 0.1))
    _, summary, bins = of_feature(measured(before, after, columns={"x": {"special": [-9999, -9999.0]}}))
    assert (bins.reference_count["code -9999"], bins.row_count["code -9999"]) == (0.3 * N, 0.1 * N)
    assert bins.row_count.sum() == N
    assert bins.upper.iloc[:9].tolist() == np.quantile(before[before != -9999], np.arange(1, 10) / 10).tolist()
    assert summary.special_count == 0.1 * N and summary.out_of_range_count < 20
    assert (summary["mean"], summary.p01) == pytest.approx(
        (after[after != -9999].mean(), np.quantile(after[after != -9999], 0.01))
    )


@pytest.mark.parametrize(("usual", "code", "spelt"), [("a", "?!", "?!"), ("3", -1, "-1"), ("3.0", -1, "-1.0")])
def test_a_special_category_has_its_own_bin_even_if_the_reference_lacks_it(usual, code, spelt):
    keys = {"features": {"categorical": ["x"]}, "columns": {"x": {"special": [code]}}}
    _, summary, bins = of_feature(measured([usual] * 500, [usual] * 90 + [spelt] * 10, **keys))
    assert (sorted(bins.row_count), summary.unseen_count) == ([10, 90], 0)
    assert "(unseen)" not in bins.index


def test_text_as_a_numeric_columns_special_code_is_refused(rng):
    with pytest.raises(WhydriftError, match="special"):
        measured(rng.normal(size=500), [1.0], columns={"x": {"special": ["unknown"]}})


@pytest.mark.parametrize("narrow_side", [0, 1])
@pytest.mark.parametrize("settings", [{}, {"edges": [0.1, 0.7]}, {"special": [0.7]}])
@pytest.mark.parametrize("through_text", [True, False])
def test_float32_storage_is_not_drift(narrow_side, settings, through_text):
    wide = np.resize([1 / 30, 0.1, 0.2, 1 / 3, 0.7, 0.9, 29 / 30], N)
    narrow = wide.astype(np.float32)
    sides = [narrow.astype(str).astype(float) if through_text else wide] * 2
    sides[narrow_side] = narrow
    drift, summary, _ = of_feature(measured(*sides, columns={"x": settings}))
    assert (drift.psi, summary.out_of_range_count) == (0, 0)
