from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

import whydrift
from benchmarks.accuracy.other_models import RANKER
from whydrift.api.frames import frame_monitor
from whydrift.errors import WhydriftError
from whydrift.pipeline.comparison import reference_of_frame
from whydrift.scan import KEY

KEYS = RANKER.keys | {"position": None}


def judged(log):
    return [rows for _, rows in log.groupby("unit") if rows["label"].notna().all() and rows["label"].any()]


def mean_ndcg(log, k=10):
    return np.mean([ndcg_score([rows["label"]], [rows["score"]], k=k) for rows in judged(log)])


def measured(log, **keys):
    unlabelled = log.assign(label=np.nan)  # nothing is fitted to it, which is quick
    return whydrift.compare(unlabelled[:40], log, **KEYS | keys).performance["value"]


def test_ndcg_is_scikit_learns_with_ties_uneven_lists_and_rows_in_any_order():
    log = RANKER.log(1).sample(frac=0.95, random_state=0)
    log["score"] = log["score"].round()
    log["label"] = log["label"].mask(log.index % 300 == 0)
    found = measured(log, segments=["group"])
    assert found["all", "ndcg@10"] == pytest.approx(mean_ndcg(log))
    assert found["group=c", "ndcg@10"] == pytest.approx(mean_ndcg(log[log["group"] == "c"]))


def test_other_depths_and_weights_are_scikit_learns():
    log = RANKER.log(1).assign(w=lambda log: 1 + log.index // 12 % 5)
    gains, scores, weights = (np.array([rows[name] for rows in judged(log)]) for name in ("label", "score", "w"))
    expected = ndcg_score(gains, scores, k=3, sample_weight=weights[:, 0])
    assert measured(log, metric="ndcg@3", weight="w")["all", "ndcg@3"] == pytest.approx(expected)


def test_mrr_and_recall_are_means_over_the_ways_of_breaking_ties():
    log = RANKER.log(1)[:360]
    log["label"] = (log["noise"] > 1).astype(int)
    log["score"] = log["position"] // -3  # ties of three, one of them across the tenth place
    reciprocal, recall = [], []
    for rows in judged(log):
        ties = [list(tie["label"]) for _, tie in rows.groupby("score")][::-1]
        orders = [
            np.concatenate([list(permutations(tie))[way % len(list(permutations(tie)))] for tie in ties])
            for way in range(6)
        ]
        reciprocal.append(np.mean([1 / (order.argmax() + 1) for order in orders]))
        recall.append(np.mean([order[:10].sum() / order.sum() for order in orders]))
    found = measured(log)["all"]
    assert [found["mrr"], found["recall@10"]] == pytest.approx([np.mean(reciprocal), np.mean(recall)])


def test_the_served_order_counts_in_place_of_the_scores_and_unserved_items_come_last():
    log = RANKER.log(1)
    log["position"] = (13 - log["position"]).where(log["position"] > 4)
    expected = mean_ndcg(log.assign(score=-log["position"].fillna(99)))
    assert measured(log, position="position")["all", "ndcg@10"] == pytest.approx(expected)
    assert measured(log, position="position", prediction=None)["all", "ndcg@10"] == pytest.approx(expected)


def test_queries_that_span_files_and_batches_are_measured_and_sampled_whole():
    log = RANKER.log(120).assign(day=0).sample(frac=1, random_state=0)  # more than a batch, and than the sample
    reference = reference_of_frame(frame_monitor(**KEYS), log)
    gains, scores = (log.sort_index()[name].to_numpy().reshape(-1, 12) for name in ("label", "score"))
    found = reference.task.measure(reference.scan.segments[0].totals)["ndcg@10"].value
    assert found == pytest.approx(ndcg_score(gains[gains.any(axis=1)], scores[gains.any(axis=1)], k=10))
    sizes = reference.scan.sample.rows.to_pandas().groupby(KEY, sort=False).size()
    assert 1_000 < len(sizes) < 12_000 and set(sizes[:-1]) == {12}


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"query": None}, "`query`: this is required"), ({"task": "regression"}, "`query`: a regression task has no use")],
)
def test_keys_that_disagree_are_named(keys, message):
    with pytest.raises(WhydriftError, match=message):
        whydrift.compare(log := RANKER.log(1), log, **KEYS | keys)
