import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.decomposition import NMF, PCA
from sklearn.metrics import mean_squared_error

from tests.analyses.structure.logs import backfill, frame
from whydrift.base.findings import PAGES
from whydrift.errors import WhydriftError
from whydrift.tasks.factors import Nmf, Pca

SPREADS = np.array([4, 2.5, 1.5, 0.6, 0.6, 0.6])
PARTS = np.array([[3, 2, 1, 0, 0, 0, 0, 0], [0, 0, 1, 3, 2, 0, 0, 0], [0, 0, 0, 0, 1, 2, 3, 1]], float)


def turned(first, second, degrees):
    rotation, angle = np.eye(6), np.radians(degrees)
    rotation[np.ix_([first, second], [first, second])] = [
        [np.cos(angle), np.sin(angle)],
        [-np.sin(angle), np.cos(angle)],
    ]
    return rotation


def cloud(rng, rows=1000, spreads=SPREADS, rotation=None):
    return frame(rng.normal(size=(rows, 6)) * spreads @ (np.eye(6) if rotation is None else rotation))


def mixtures(rng, parts=PARTS, rows=600):
    return frame(rng.gamma(0.7, size=(rows, 3)) @ parts + rng.uniform(0, 0.3, (rows, 8)))


def watch(folder, days, reference_days=7, **projection):
    return backfill(folder, days, reference_days, task="projection", projection={"components": 3} | projection)


def test_pca_agrees_with_scikit_learn(tmp_path, rng):
    days = [cloud(rng) for _ in range(8)] + [cloud(rng, rotation=turned(0, 4, 10))]
    outcome = watch(tmp_path, days)
    reference, previous, now = (PCA(3).fit(rows) for rows in (pd.concat(days[:7]), days[7], days[8]))
    parts = mean_squared_error(
        days[8], reference.inverse_transform(reference.transform(days[8])), multioutput="raw_values"
    )
    assert outcome.metrics(8).value["reconstruction_error"] == pytest.approx(parts.mean())
    assert outcome.on("reconstruction_parts", 8).query("method == 'pca'").error.to_numpy() == pytest.approx(parts / 6)
    components = outcome.on("components", 8).query("method == 'pca'")
    for column, other in (("cosine", reference), ("previous_cosine", previous)):
        assert components[column].to_numpy() == pytest.approx(np.abs((other.components_ * now.components_).sum(axis=1)))
    assert components.explained_share.to_numpy() == pytest.approx(now.explained_variance_ratio_)
    assert components.reference_explained_share.to_numpy() == pytest.approx(reference.explained_variance_ratio_)
    assert components.lower.iloc[0] < np.cos(np.radians(10)) < components.upper.iloc[0]


def test_nmf_agrees_with_scikit_learn_and_scipy(rng):
    points = mixtures(rng).to_numpy()
    factors, theirs = Nmf.fit(points, np.zeros(8), 3), NMF(3, init="nndsvda", max_iter=2000, random_state=0)
    rebuilt = theirs.inverse_transform(theirs.fit_transform(points))
    errors = factors.squared_errors(points)
    assert errors.mean() == pytest.approx(mean_squared_error(points, rebuilt), rel=0.01)
    others = rng.normal(1, 2, (100, 8))
    exact = [nnls(factors.vectors.T, row)[1] ** 2 for row in others]
    assert factors.squared_errors(others).sum(axis=1) == pytest.approx(exact)


def test_a_rotated_component_is_named(tmp_path, rng):
    days = [cloud(rng) for _ in range(7)] + [cloud(rng, rotation=turned(1, 4, 40)) for _ in range(3)]
    outcome = watch(tmp_path, days)
    components = outcome.on("components", 7).query("method == 'pca'")
    assert components.unusual.tolist() == [False, True, False]
    assert components.cosine.iloc[1] == pytest.approx(np.cos(np.radians(40)), abs=0.03)
    assert json.loads(components.moved_features.iloc[1])[0] == "x4"
    assert "Component 2 turned" in outcome.findings.summary.iloc[0]
    # The turn triples the size of x4, as a new unit would, and a doubt about an input holds retraining back.
    assert outcome.findings.action.tolist() == ["watch"] * 3
    assert outcome.on("suspects", 9).feature[0] == "x4"
    assert outcome.actions[2] in PAGES


def test_a_changed_nmf_part_is_named(tmp_path, rng):
    changed = PARTS.copy()
    changed[0, 7] = 3
    outcome = watch(tmp_path, [mixtures(rng) for _ in range(9)] + [mixtures(rng, changed)], method="nmf")
    components = outcome["components"].query("method == 'nmf'")
    assert components.groupby("day").unusual.sum().tolist() == [0, 0, 1]
    (row,) = components.query("unusual == 1").itertuples()
    assert json.loads(row.features)[0] == "x0"
    assert json.loads(row.moved_features)[0] == "x7"
    assert row.cosine == pytest.approx(np.sqrt(14 / 23), abs=0.05)
    assert outcome["reconstruction"].query("method == 'nmf'").unusual.tolist() == [0, 0, 1]
    assert outcome.actions[:2] == ["ok", "ok"]


def test_signs_swaps_and_turns_among_equals_are_no_change(rng):
    def fitted(spreads, rotation):
        return Pca.fit(cloud(rng, 20_000, np.array(spreads), rotation).to_numpy(), 3)

    reference = fitted([3, 2.95, 1.5, 0.6, 0.6, 0.6], None)
    assert np.cos(reference.angles(fitted([3, 2.95, 1.5, 0.6, 0.6, 0.6], -turned(0, 1, 45)))).min() > 0.999
    assert np.cos(reference.angles(fitted([1.5, 2.95, 4, 0.6, 0.6, 0.6], None))[2]) > 0.999
    assert np.cos(reference.angles(fitted([3, 2.95, 1.5, 0.6, 0.6, 0.6], turned(2, 5, 45)))[2]) < 0.75


@pytest.mark.parametrize("rows", [30, 500])
def test_sixty_unchanged_days_page_nobody(tmp_path, rng, rows):
    def ordinary(number):
        spreads = np.array([3, 2.6, 1.5, 1.3, 0.6, 0.6]) * rng.lognormal(0, 0.05, 6)
        return cloud(rng, rows, spreads, turned(0, 3, 20 * (number % 7 > 4) + rng.normal(0, 3)))

    outcome = watch(tmp_path, [ordinary(number) for number in range(88)], 28)
    assert not PAGES & set(outcome.actions)
    assert len(outcome.findings) <= 1


def test_one_wild_row_is_no_change_and_a_thin_day_says_so(tmp_path, rng):
    days = [cloud(rng) for _ in range(8)] + [cloud(rng, 5)]
    days[7].loc[0, "x5"] = 1e15
    outcome = watch(tmp_path, days)
    assert outcome.findings.empty
    assert set(outcome.on("reconstruction", 8).reason) == {"fewer than 50 rows"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"method": "nmf"}, "no negative values, and `x0`"), ({"components": 7}, "Set it to 6 or fewer")],
)
def test_mistakes_name_their_fix(tmp_path, rng, keys, message):
    with pytest.raises(WhydriftError, match=message):
        watch(tmp_path, [cloud(rng) for _ in range(8)], **keys)
