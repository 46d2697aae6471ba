import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from tests.analyses.structure.logs import backfill, frame
from whydrift.analyses.structure.pairs import correlate
from whydrift.base.findings import PAGES


def scored(rng, correlation=0.7, rows=1000, features=6):
    """x0 and x1 are correlated, and so are x2 and x3. Each is a standard normal whatever the correlation."""
    points = rng.normal(size=(rows, features))
    for first, value in ((0, correlation), (2, 0.4)):
        points[:, first + 1] = value * points[:, first] + np.sqrt(1 - value**2) * points[:, first + 1]
    return frame(points, score=points[:, 0] + points[:, 2])


def watch(folder, days, reference_days=7):
    return backfill(folder, days, reference_days, task="regression", prediction="score")


def test_a_flipped_sign_is_caught_with_no_labels_and_no_drift(tmp_path, rng):
    days = [scored(rng) for _ in range(7)] + [scored(rng, -0.7) for _ in range(3)]
    outcome = watch(tmp_path, days)
    assert set(outcome["feature_drift"].band) == {"stable"}
    assert "ok" not in outcome.actions
    assert outcome.actions[2] == "fix_data"
    assert outcome.on("suspects", 7).feature[0] in ("x0", "x1")

    pairs, reference, day = outcome.on("correlation_changes", 7), pd.concat(days[:7]), days[7]
    assert (pairs.feature[0], pairs.other_feature[0]) == ("x0", "x1")
    assert pairs.unusual.tolist() == [True] + [False] * 9
    for column, rows in (("correlation", day), ("reference_correlation", reference)):
        assert pairs[column].tolist() == pytest.approx(
            [rows[p.feature].corr(rows[p.other_feature]) for p in pairs.itertuples()]
        )
    assert pairs.upper[0] - pairs.correlation[0] == pytest.approx(1.96 * (1 - 0.7**2) / np.sqrt(1000), rel=0.2)

    scaler = StandardScaler().fit(reference.drop(columns="score"))
    before, now = (scaler.transform(rows.drop(columns="score")) for rows in (reference, day))
    (whole,) = outcome.on("reconstruction", 7).itertuples()
    pca = PCA(whole.component_count).fit(before)
    assert whole.error == pytest.approx(np.mean((now - pca.inverse_transform(pca.transform(now))) ** 2))
    assert whole.reference_explained_share == pytest.approx(pca.explained_variance_ratio_.sum())
    assert whole.unusual


def test_a_mild_change_is_only_watched(tmp_path, rng):
    outcome = watch(tmp_path, [scored(rng) for _ in range(7)] + [scored(rng, 0.35) for _ in range(4)])
    assert outcome.findings.action.tolist() == ["watch"] * 4


def test_a_pair_is_not_blamed_when_one_of_them_drifted(tmp_path, rng):
    day = scored(rng, -0.7)
    outcome = watch(tmp_path, [scored(rng) for _ in range(7)] + [day.assign(x1=day.x1 + 2)])
    assert outcome["correlation_changes"].unusual[0]
    assert outcome.findings.empty


def test_weekends_that_always_differ_are_ordinary(tmp_path, rng):
    days = [scored(rng, rng.normal(-0.3 if number % 7 > 4 else 0.6, 0.05), 400) for number in range(88)]
    days[87] = scored(rng, -0.3, 400)  # a Thursday that looks like a weekend
    outcome = watch(tmp_path, days, 28)
    assert not PAGES & set(outcome.actions[:-1])
    assert outcome.findings.day.tolist() == ["2024-03-28"]


def test_among_many_pairs_chance_is_not_news(tmp_path, rng):
    days = [scored(rng, rows=300, features=200) for _ in range(9)] + [scored(rng, -0.7, 300, 200)]
    assert watch(tmp_path, days).findings.day.tolist() == ["2024-01-10"]


def test_nulls_are_left_out_pair_by_pair(rng):
    values = scored(rng).mask(rng.random((1000, 7)) < 0.3).assign(x4=1.0, x5=np.nan)
    np.testing.assert_allclose(correlate(values.to_numpy()), values.corr().to_numpy(), atol=1e-12)


def test_one_numeric_feature_has_no_structure(tmp_path, rng):
    outcome = watch(tmp_path, [scored(rng)[["x0", "score"]] for _ in range(8)])
    assert "two numeric features" in outcome["reconstruction"].reason[0]
