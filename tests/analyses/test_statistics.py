import json

import numpy as np
import pandas as pd
import pytest

from tests.scan.measuring import in_batches_of, measured, of_feature
from whydrift.analyses.statistics import QUANTILES


def summary_of(reference, current, **keys):
    return of_feature(measured(reference, current, **keys))[1]


def test_figures_agree_with_pandas_beside_the_references(monkeypatch):
    in_batches_of(monkeypatch, 1_000)
    rng = np.random.default_rng(0)
    before, after = (pd.Series(rng.lognormal(at, size=9_000)).mask(rng.random(9_000) < 0.1) for at in (0, 1))
    summary = summary_of(before, after)
    for prefix, values in (("reference_", before), ("", after)):
        expected = {"row_count": 9_000, "null_count": values.isna().sum(), "mean": values.mean()}
        expected |= {"variance": values.var(), "minimum": values.min(), "maximum": values.max()}
        expected |= {name: values.quantile(share) for name, share in QUANTILES.items()}
        assert {name: summary[prefix + name] for name in expected} == pytest.approx(expected, rel=1e-12)
    assert summary.out_of_range_count == ((after < before.min()) | (after > before.max())).sum()


def test_a_day_larger_than_its_sample_has_exact_moments_and_close_quantiles():
    values = np.random.default_rng(1).normal(1e9, 1, 200_000)  # a mean that would swallow a sum of squares
    summary = summary_of(values[:500], values)
    assert (summary["mean"], summary.variance) == pytest.approx((values.mean(), values.var(ddof=1)), rel=1e-8)
    assert (summary.minimum, summary.maximum) == (values.min(), values.max())
    for name, share in QUANTILES.items():
        assert (values <= summary[name]).mean() == pytest.approx(share, abs=0.01)


def test_infinities_are_counted_and_the_figures_stay_finite():
    summary = summary_of(np.arange(100.0), [1, 2, 6, np.inf, -np.inf, np.inf, np.nan])
    assert summary[["infinite_count", "null_count", "out_of_range_count"]].tolist() == [3, 1, 3]
    assert summary[["mean", "variance", "minimum", "maximum", "median"]].tolist() == [3, 7, 1, 6, 2]


def test_a_constant_has_no_variance_at_all(monkeypatch):
    in_batches_of(monkeypatch, 70)
    summary = summary_of([0.1] * 500, [0.1] * 999)
    assert (summary["mean"], summary.variance) == (0.1, 0)


@pytest.mark.parametrize(
    ("values", "reason"),
    [([np.nan, np.inf], "no finite values"), ([3.0], "one finite value"), ([-1e300, 1e300], "too large")],
)
def test_a_missing_variance_has_a_reason(values, reason):
    summary = summary_of(np.arange(100.0), values)
    assert not np.isfinite(summary.variance or np.nan) and reason in summary.reason


def test_commonest_categories_are_counted_exactly():
    rng = np.random.default_rng(2)
    values = pd.Series(rng.choice(list("abcdefg"), 80_000, p=np.arange(7, 0, -1) / 28)).mask(rng.random(80_000) < 0.05)
    summary = summary_of(values[:5_000], values)
    assert [tuple(each.values()) for each in json.loads(summary.commonest)] == list(values.value_counts()[:5].items())
    assert summary.null_count == values.isna().sum()


def test_commonest_numbers_leave_out_values_of_few_rows():
    summary = summary_of(np.arange(100.0), [0.0] * 15 + [2.5] * 10 + [41.0] * 9 + [42.0])
    assert json.loads(summary.commonest) == [{"value": 0, "count": 15}, {"value": 2.5, "count": 10}]


def test_unseen_values_are_not_guessed_when_the_reference_has_too_many_to_keep(monkeypatch):
    monkeypatch.setattr("whydrift.scan.sketch.MOST_COUNTED", 1_000)
    in_batches_of(monkeypatch, 700)
    ids = [f"id{at}" for at in range(4_000)]
    drift, summary, _ = of_feature(measured(ids[:2_000], ids[2_000:]))
    assert drift.psi == 0 and pd.isna(summary.get("unseen_count")) and "too many" in summary.reason
