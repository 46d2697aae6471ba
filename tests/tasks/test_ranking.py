from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

import whydrift
from tests.tasks.running import REFERENCE_DAYS, backfill, command, values, write_monitor
from whydrift.api.frames import frame_monitor
from whydrift.errors import WhydriftError
from whydrift.pipeline.comparison import reference_of_frame
from whydrift.scan import KEY

KEYS = {"task": "ranking", "query": "search", "prediction": "score", "target": "relevance"}
FEATURES = ["match", "popularity", "device"]


def searches(days, a_day=100, items=12, seed=0):
    random, count = np.random.default_rng(seed), days * a_day
    log = pd.DataFrame({"day": np.arange(count) // a_day, "device": random.choice(["phone", "desktop", "tv"], count)})
    log = (
        log.assign(search=[f"s{number}" for number in range(count)]).loc[log.index.repeat(items)].reset_index(drop=True)
    )
    log[["match", "popularity", "noise"]] = random.normal(size=(len(log), 3))
    return rated(scored(log))


def scored(log):
    return log.assign(score=1.5 * log["match"] + log["popularity"].fillna(0))


def rated(log, popularity=1):
    return log.assign(relevance=np.digitize(1.5 * log["match"] + popularity * log["popularity"] + log["noise"], [2, 3]))


def served(log):
    return log.assign(position=log.groupby("search")["score"].rank(ascending=False))


def judged(log):
    return [rows for _, rows in log.groupby("search") if rows["relevance"].notna().all() and rows["relevance"].any()]


def mean_ndcg(log, k=10):
    return np.mean([ndcg_score([rows["relevance"]], [rows["score"]], k=k) for rows in judged(log)])


def measured(log, **keys):
    unlabelled = log.assign(relevance=np.nan)  # nothing is fitted to it, which is quick
    return whydrift.compare(unlabelled[:40], log, features=FEATURES, **KEYS | keys).performance["value"]


def test_ndcg_is_scikit_learns_with_ties_uneven_lists_and_rows_in_any_order():
    log = searches(1, items=16).sample(frac=0.8, random_state=0)
    log["score"] = log["score"].round()
    log["relevance"] = log["relevance"].mask(log.index % 300 == 0)
    found = measured(log, segments=["device"])
    assert found["all", "ndcg@10"] == pytest.approx(mean_ndcg(log))
    assert found["device=tv", "ndcg@10"] == pytest.approx(mean_ndcg(log[log["device"] == "tv"]))


def test_other_depths_and_weights_are_scikit_learns():
    log = searches(1).assign(w=lambda log: 1 + log.index // 12 % 5)
    gains, scores, weights = (np.array([rows[name] for rows in judged(log)]) for name in ("relevance", "score", "w"))
    expected = ndcg_score(gains, scores, k=3, sample_weight=weights[:, 0])
    assert measured(log, metric="ndcg@3", weight="w")["all", "ndcg@3"] == pytest.approx(expected)


def test_mrr_and_recall_are_means_over_the_ways_of_breaking_ties():
    log = searches(1, a_day=30, items=13)
    log["relevance"] = (log["noise"] > 1).astype(int)
    log["score"] = served(log)["position"].add(1) // -3  # ties of three, one of them across the tenth place
    reciprocal, recall = [], []
    for rows in judged(log):
        ties = [list(tie["relevance"]) for _, tie in rows.groupby("score")][::-1]
        orders = [
            np.concatenate([list(permutations(tie))[way % len(list(permutations(tie)))] for tie in ties])
            for way in range(6)
        ]
        reciprocal.append(np.mean([1 / (order.argmax() + 1) for order in orders]))
        recall.append(np.mean([order[:10].sum() / order.sum() for order in orders]))
    found = measured(log)["all"]
    assert [found["mrr"], found["recall@10"]] == pytest.approx([np.mean(reciprocal), np.mean(recall)])


def test_the_served_order_counts_in_place_of_the_scores_and_unserved_items_come_last():
    log = served(searches(1))
    log["position"] = (13 - log["position"]).where(log["position"] > 4)
    expected = mean_ndcg(log.assign(score=-log["position"].fillna(99)))
    assert measured(log, position="position")["all", "ndcg@10"] == pytest.approx(expected)
    assert measured(log, position="position", prediction=None)["all", "ndcg@10"] == pytest.approx(expected)


def test_queries_that_span_files_and_batches_are_measured_and_sampled_whole():
    log = searches(1, a_day=12_000).sample(frac=1, random_state=0)  # more than a batch, and than the sample
    reference = reference_of_frame(frame_monitor(features=["match"], **KEYS), log)
    gains, scores = (log.sort_index()[name].to_numpy().reshape(-1, 12) for name in ("relevance", "score"))
    found = reference.task.measure(reference.scan.segments[0].totals)["ndcg@10"].value
    assert found == pytest.approx(ndcg_score(gains[gains.any(axis=1)], scores[gains.any(axis=1)], k=10))
    sizes = reference.scan.sample.rows.to_pandas().groupby(KEY, sort=False).size()
    assert 1_000 < len(sizes) < 12_000 and set(sizes[:-1]) == {12}


def planted(folder, change, days=4, **keys):
    log = searches(REFERENCE_DAYS + days)
    log = pd.concat([served(log[log["day"] < REFERENCE_DAYS]), change(log[log["day"] >= REFERENCE_DAYS])])
    file = write_monitor(folder, log, features=FEATURES, position="position", **KEYS | keys)
    return log, file, backfill(file, REFERENCE_DAYS, REFERENCE_DAYS + days - 1)


def test_scores_on_another_scale_are_no_fault(tmp_path):
    log, file, verdicts = planted(tmp_path, lambda log: served(log).assign(score=3 * log["score"] + 100))
    assert set(verdicts["action"]) == {"ok"}
    assert values(15)["ndcg@10"] == pytest.approx(mean_ndcg(log[log["day"] == 15]))
    command("report", "model", "--out", tmp_path / "report.html")
    assert "NDCG@10" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"query": None}, "`query`: this is required"), ({"task": "regression"}, "`query`: a regression task has no use")],
)
def test_keys_that_disagree_are_named(keys, message):
    with pytest.raises(WhydriftError, match=message):
        whydrift.compare(log := searches(1), log, features=FEATURES, **KEYS | keys)
