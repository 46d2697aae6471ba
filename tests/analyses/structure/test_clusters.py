import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import StandardScaler

from tests.analyses.structure.logs import CENTRES, backfill, blobs, frame
from whydrift.base.findings import PAGES
from whydrift.errors import WhydriftError

FEATURES = ["x0", "x1", "x2", "x3"]
QUICK = {"resamples": 2}


def watch(folder, days, reference_days=7, **keys):
    return backfill(
        folder, days, reference_days, **{"task": "clustering", "prediction": "cluster", "stability": QUICK} | keys
    )


def week(rng):
    return [blobs(rng) for _ in range(7)]


def renumbered(rng, rows):
    return rows.assign(cluster=rng.permutation(20)[rows.cluster])


def test_figures_agree_with_scikit_learn_and_leave_noise_out(tmp_path, rng):
    days = [blobs(rng, centres=CENTRES / 3) for _ in range(9)]
    for rows in days:
        rows["gold"] = np.where(rng.random(600) < 0.1, np.where(rows.x0 > 1, "east", "west"), None)
        rows.loc[:29, "cluster"] = -1
    outcome = watch(tmp_path, days, target="gold")

    inside = days[8][30:]
    metrics, clusters = outcome.metrics(8), outcome.on("clusters", 8)
    scores = silhouette_samples(inside[FEATURES], inside.cluster)
    centroids = inside.groupby("cluster")[FEATURES].mean()
    errors = ((inside[FEATURES] - centroids.loc[inside.cluster].to_numpy()) ** 2).sum(axis=1)
    gold = inside.dropna()
    expected = {
        "silhouette": scores.mean(),
        "sse_per_row": errors.mean(),
        "cluster_count": 4,
        "noise_share": 0.05,
        "purity": contingency_matrix(gold.gold, gold.cluster).max(axis=0).sum() / len(gold),
        "adjusted_rand": adjusted_rand_score(gold.gold, gold.cluster),
    }
    assert metrics.value[list(expected)].to_dict() == pytest.approx(expected)
    assert metrics.row_count["purity"] == len(gold)
    sampled = metrics.loc[["silhouette", "stability", "purity", "adjusted_rand"]]
    assert ((sampled.lower < sampled.value) & (sampled.value < sampled.upper)).all()

    assert clusters.row_count.tolist() == inside.cluster.value_counts().sort_index().tolist()
    assert clusters.silhouette.tolist() == pytest.approx(
        pd.Series(scores).groupby(inside.cluster.to_numpy()).mean().tolist()
    )
    stored = outcome.on("cluster_centroids", 8).pivot(index="cluster", columns="feature", values="value")
    assert stored.to_numpy() == pytest.approx(centroids.to_numpy())
    reference = pd.concat(days[:7]).query("cluster >= 0")
    radius = np.sqrt(
        ((reference[FEATURES] - reference.groupby("cluster")[FEATURES].transform("mean")) ** 2).sum(axis=1).mean()
    )
    for column, before in (("distance", reference), ("previous_distance", days[7][30:])):
        gaps = centroids - before.groupby("cluster")[FEATURES].mean()
        assert clusters[column].to_numpy() == pytest.approx(np.linalg.norm(gaps, axis=1) / radius)

    histograms = outcome.on("cluster_distributions", 8)
    counts = np.histogram(scores, np.arange(-10, 11) / 10)[0]
    assert histograms.query("measure == 'silhouette' and scope == 'all'").item_count.tolist() == list(
        counts[counts > 0]
    )
    totals = histograms.groupby(["measure", "scope"]).share.sum()
    assert len(totals) == 5 + 5 + 2
    assert totals.to_numpy() == pytest.approx(1)


def test_features_in_different_units_are_standardised(tmp_path, rng):
    days = [rows.assign(x0=rows.x0 * 1000) for rows in [*week(rng), blobs(rng)]]
    scaled = StandardScaler().fit(pd.concat(days[:7])[FEATURES]).transform(days[7][FEATURES])
    for folder, keys, points in (("default", {}, scaled), ("raw", {"standardise": False}, days[7][FEATURES])):
        value = watch(tmp_path / folder, days, **keys).metrics(7).value["silhouette"]
        assert value == pytest.approx(silhouette_samples(points, days[7].cluster).mean())


def cut_in_two(rng):
    rows = blobs(rng)
    return rows.assign(cluster=rows.cluster.mask((rows.cluster == 1) & (rows.x3 > 0), 4))


def drawn_apart(rng, new_id=4):
    rows = blobs(rng)
    half = (rows.cluster == 1) & (rng.random(len(rows)) < 0.5)
    rows.x3 += np.select([half, rows.cluster == 1], [3, -3])
    return rows.assign(cluster=rows.cluster.mask(half, new_id))


def merged(rng):
    return blobs(rng).replace({"cluster": {2: 0}})


def moved(rng):
    rows = blobs(rng)
    return rows.assign(x2=rows.x2 - 2 * (rows.cluster == 1))


def spread(rng):
    rows = blobs(rng)
    return rows.assign(x3=rows.x3 * np.where(rows.cluster == 0, 3, 1))


PLANTED = {
    "cut": (cut_in_two, {"1": "split", None: "split"}, "x3"),
    "drawn apart": (drawn_apart, {"1": "split", None: "split"}, "x3"),
    "drawn apart under one id": (lambda rng: drawn_apart(rng, 1), {"1": "split"}, "x3"),
    "merge": (merged, {"0": "merged", "2": "merged"}, "x1"),
    "split and merge": (
        lambda rng: cut_in_two(rng).replace({"cluster": {2: 0}}),
        {"0": "merged", "2": "merged", "1": "split", None: "split"},
        None,
    ),
    "move": (moved, {"1": "moved"}, "x2"),
    "spread": (spread, {"0": "spread"}, "x3"),
    "newcomer": (lambda rng: blobs(rng, centres=np.vstack([CENTRES, [0, 0, -9, 0]])), {None: "appeared"}, "x2"),
    "loss": (lambda rng: blobs(rng, centres=CENTRES[:3]), {"3": "vanished"}, None),
    "growth": (lambda rng: blobs(rng, shares=[0.46, 0.18, 0.18, 0.18]), {"0": "grew"}, None),
    "loss but for strays": (lambda rng: blobs(rng, shares=[0.33, 0.33, 0.33, 0.01]), {"3": "vanished"}, None),
}


@pytest.mark.parametrize("renumber", [False, True])
def test_planted_changes_are_named_whatever_the_ids(tmp_path, rng, renumber):
    days = [plant(rng) for plant, *_ in PLANTED.values()]
    outcome = watch(tmp_path, week(rng) + [renumbered(rng, rows) if renumber else rows for rows in days])
    for number, (name, (_, expected, feature)) in enumerate(PLANTED.items(), 7):
        changed = outcome.on("clusters", number).dropna(subset="change")
        named = {
            None if pd.isna(row.reference_cluster) else row.reference_cluster: row.change
            for row in changed.itertuples()
        }
        assert named == expected, name
        if feature:
            assert {json.loads(text)[0] for text in changed.moved_features} == {feature}, name


@pytest.mark.parametrize(("plant", "words", "feature"), [(moved, "Cluster 1 moved", "x2"), (merged, "merged", "x1")])
def test_a_lasting_change_asks_for_retraining(tmp_path, rng, plant, words, feature):
    outcome = watch(tmp_path, week(rng) + [plant(rng) for _ in range(3)])
    assert outcome.actions == ["watch", "watch", "retrain"]
    assert words in outcome.on("verdicts", 9).summary[0]
    assert outcome.on("suspects", 9).feature[0] == feature


def test_ids_renumbered_every_day_are_no_change(tmp_path, rng):
    days = [renumbered(rng, blobs(rng, shares=[0.55, 0.25, 0.15, 0.05])) for _ in range(11)]
    outcome = watch(tmp_path, days)
    assert outcome.actions == ["ok"] * 4
    assert (outcome["clusters"].groupby("reference_cluster").share.std() < 0.04).tolist() == [True] * 4
    drift = outcome["feature_drift"].query("feature == 'cluster'")
    assert (drift.psi < 0.03).all()
    assert outcome["feature_bins"].query("feature == 'cluster'").psi_part.sum() == pytest.approx(drift.psi.sum())
    assert outcome.metrics(10).reference_value["sse_per_row"] == pytest.approx(4, rel=0.05)


def test_rings_with_one_centre_are_told_apart_by_a_named_clusterer(tmp_path, rng):
    days = []
    for seed in range(8):
        points, ids = make_circles(600, factor=0.3, noise=0.03, random_state=seed)
        days.append(frame(points, cluster=ids if seed < 7 else 1 - ids))
    dense = watch(tmp_path / "dense", days, stability={"clusterer": "DBSCAN", "parameters": {"eps": "0.25"}})
    assert dense["clusters"].reference_cluster.tolist() == ["1", "0"]
    assert dense.actions == ["ok"]
    assert dense.metrics(7).value["stability"] > 0.95
    # k-means cuts rings across, so it keeps far fewer pairs together.
    assert watch(tmp_path / "means", days, stability={}).metrics(7).value["stability"] < 0.85


@pytest.mark.parametrize("rows", [24, 400])
def test_sixty_unchanged_days_page_nobody(tmp_path, rng, rows):
    def ordinary(number):
        shares = rng.dirichlet(200 * np.array([0.1, 0.2, 0.3, 0.4] if number % 7 > 4 else [0.4, 0.3, 0.2, 0.1]))
        return blobs(rng, rows, CENTRES + rng.normal(0, 0.15, CENTRES.shape), shares)

    outcome = watch(tmp_path, [ordinary(number) for number in range(88)], 28)
    assert not PAGES & set(outcome.actions)
    assert len(outcome.findings) <= 1


def test_rising_noise_and_ids_on_the_wrong_rows(tmp_path, rng):
    noisy, shuffled = blobs(rng), blobs(rng)
    noisy.loc[:199, "cluster"] = -1
    outcome = watch(tmp_path, [*week(rng), noisy, shuffled.assign(cluster=rng.permutation(shuffled.cluster))])
    assert outcome.findings.kind.tolist() == ["noise", "cluster_ids"]
    assert outcome.actions == ["watch", "fix_data"]


def test_days_that_cannot_be_measured_say_why(tmp_path, rng):
    odd = [blobs(rng).assign(cluster=value) for value in (0, -1, np.nan)]
    odd += [blobs(rng, 1), blobs(rng).drop(columns="cluster")]
    outcome = watch(tmp_path, week(rng) + odd)
    silhouettes = outcome["performance"].query("metric == 'silhouette'")
    assert silhouettes.value.isna().tolist() == silhouettes.reason.notna().tolist() == [True] * 5
    assert "ok" not in outcome.actions


def test_wild_values_nulls_and_categories_move_no_cluster(tmp_path, rng):
    days = [*week(rng), blobs(rng)]
    for rows in days:
        rows["x_kind"] = np.where(rows.cluster == 3, "far", "near")
        rows.loc[:9, "x1"] = -9999
    days[0].loc[0, "x0"] = days[7].loc[0, "x0"] = 1e15
    days[7].loc[1:3, "x2"] = [np.inf, -np.inf, np.nan]
    outcome = watch(tmp_path, days, columns={"x1": {"special": [-9999]}})
    assert outcome.findings.empty
    centroids = outcome["cluster_centroids"].set_index(["cluster", "feature"]).value
    assert centroids["3", "x_kind=far"] == pytest.approx(1)
    assert centroids["2", "x1"] == pytest.approx(8, abs=0.4)


def test_a_large_day_is_exact_in_bounded_memory(tmp_path, rng):
    days = [*week(rng), blobs(rng, 150_000)]
    watch(tmp_path / "imports", days[:3], 2)
    tracemalloc.start()
    try:
        metrics = watch(tmp_path, days).metrics(7)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 150 * 2**20  # the distances within the sample alone would take 5 GB
    assert metrics.value["sse_per_row"] == pytest.approx(
        ((days[7][FEATURES] - days[7].groupby("cluster")[FEATURES].transform("mean")) ** 2).sum(axis=1).mean()
    )
    assert metrics.row_count["silhouette"] == 5_000


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stability": {"clusterer": "os.system"}}, "not one of scikit-learn's clusterers"),
        ({"stability": {"clusterer": "KMaens"}}, "did you mean `KMeans`"),
        ({"stability": {"parameters": {"eps": 1}}}, "stability.parameters.*eps"),
        ({"stability": {"parameters": {"n_init": -1}}}, "stability.parameters.*n_init"),
        ({"stability": {"clusterer": "OPTICS", "parameters": {"memory": "cache"}}}, "remove it"),
        ({"prediction": "x3", "features": ["x0"]}, "more than 2,000 different cluster ids"),
        ({"prediction": "absent"}, "absent, null or -1 in every row"),
    ],
)
def test_mistakes_name_their_fix(tmp_path, rng, keys, message):
    with pytest.raises(WhydriftError, match=message):
        watch(tmp_path, [*week(rng), blobs(rng)], **keys)
