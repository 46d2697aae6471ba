import json

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

from tests.scan.measuring import in_batches_of, measured
from whydrift.errors import WhydriftError

CLASSES = {"a": "pa", "b": "pb", "c": "pc"}


def binary_log(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    plan, region = rng.choice(["free", "paid", None], rows), rng.choice(["north", "south"], rows)
    label = rng.logistic(size=rows) < x * np.where(plan == "free", 2, 0.5)
    return pd.DataFrame({"x": x, "score": special.expit(x - 0.3), "y": label * 1.0, "plan": plan, "region": region})


def performance(log, **keys):
    return measured(log[:2_000], log, target="y", **keys)["performance"].set_index(["segment", "metric"]).sort_index()


def weighed(log, weight):
    """Negatives, or low labels, are sampled more thinly, and some rows count for nothing."""
    rng = np.random.default_rng(9)
    heavy = log.y.rank(method="dense") <= log.y.nunique() / 2
    return log.assign(w=rng.choice([0, 0.5, 1, 3], len(log)) * (1 + 9 * heavy) if weight else 1.0)


def binary_metrics(log, threshold=0.5):
    y, score, w = log.y, log.score, log.get("w", np.ones(len(log)))
    bands = ((y - score) * w).groupby(np.minimum(score * 10, 9).astype(int)).sum()
    false_rate, true_rate, _ = metrics.roc_curve(y, score, sample_weight=w)
    return {
        "auc": (auc := metrics.roc_auc_score(y, score, sample_weight=w)),
        "gini": 2 * auc - 1,
        "ks": np.abs(true_rate - false_rate).max(),
        "log_loss": metrics.log_loss(y, score, sample_weight=w),
        "brier": metrics.brier_score_loss(y, score, sample_weight=w),
        "calibration_error": bands.abs().sum() / w.sum(),
        "accuracy": metrics.accuracy_score(y, score >= threshold, sample_weight=w),
        "precision": metrics.precision_score(y, score >= threshold, sample_weight=w),
        "recall": metrics.recall_score(y, score >= threshold, sample_weight=w),
        "f1": metrics.f1_score(y, score >= threshold, sample_weight=w),
        "average_precision": metrics.average_precision_score(y, score, sample_weight=w),
    }


@pytest.mark.parametrize(("threshold", "weight"), [(0.5, None), (0.2, None), (0.5, "w")])
def test_binary_metrics_agree_with_scikit_learn(monkeypatch, threshold, weight):
    in_batches_of(monkeypatch, 3_000)
    log = weighed(binary_log(10_000), weight)
    found = performance(log, threshold=threshold, weight=weight).loc["all"]
    assert found.value.to_dict() == pytest.approx(binary_metrics(log, threshold), rel=1e-9)
    assert found.reference_value.to_dict() == pytest.approx(binary_metrics(log[:2_000], threshold), rel=1e-9)
    assert ((found.lower <= found.value) & (found.value <= found.upper)).all()


@pytest.mark.parametrize("weight", [None, "w"])
def test_multiclass_metrics_agree_with_scikit_learn(monkeypatch, weight):
    in_batches_of(monkeypatch, 3_000)
    rng = np.random.default_rng(3)
    margins = rng.normal([0, -1, 1], size=(10_000, 3))
    scores, y = special.softmax(margins, 1), np.array(list(CLASSES))[(margins + rng.gumbel(size=(10_000, 3))).argmax(1)]
    log = weighed(pd.DataFrame(scores, columns=list(CLASSES.values())).assign(x=margins[:, 0], y=y), weight)
    guess, w = np.array(list(CLASSES))[scores.argmax(1)], log.w
    keys = {
        "task": "multiclass",
        "prediction": CLASSES,
        "weight": weight,
        "cost": {"matrix": {"b": {"a": 5, "c": "x"}}},
    }
    found = performance(log, metrics=["precision:a", "recall:b", "f1:c"], **keys).loc["all"]
    precisions, recalls, f1s, _ = metrics.precision_recall_fscore_support(y, guess, sample_weight=w)
    assert found.value.to_dict() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, guess, sample_weight=w),
            "log_loss": metrics.log_loss(y, scores, sample_weight=w),
            "auc": metrics.roc_auc_score(y, scores, multi_class="ovr", sample_weight=w),
            "f1": f1s.mean(),
            "precision:a": precisions[0],
            "recall:b": recalls[1],
            "f1:c": f1s[2],
            "cost": (w * (y == "b") * (5 * (guess == "a") + log.x * (guess == "c"))).sum(),
        },
        rel=1e-9,
    )


@pytest.mark.parametrize(("level", "weight"), [(0, None), (1e9, None), (0, "w")])
def test_regression_metrics_agree_with_scikit_learn(monkeypatch, level, weight):
    in_batches_of(monkeypatch, 3_000)
    x, noise = np.random.default_rng(4).normal(size=(2, 10_000))
    y, score = level + 2 * x + noise, level + 2 * x + 0.3
    log = weighed(pd.DataFrame({"x": x, "y": y, "score": score}), weight)
    found = performance(log, task="regression", weight=weight).loc["all"]
    assert found.value.to_dict() == pytest.approx(
        {
            "mse": metrics.mean_squared_error(y, score, sample_weight=log.w),
            "rmse": metrics.root_mean_squared_error(y, score, sample_weight=log.w),
            "mae": metrics.mean_absolute_error(y, score, sample_weight=log.w),
            "r2": metrics.r2_score(y, score, sample_weight=log.w),
            "bias": np.average(score - y, weights=log.w),
            "wape": (log.w * np.abs(score - y)).sum() / (log.w * np.abs(y)).sum(),
            "mape": metrics.mean_absolute_percentage_error(y, score, sample_weight=log.w),
        },
        rel=1e-9,
    )


def test_each_segment_and_pair_has_its_own_metrics(monkeypatch):
    in_batches_of(monkeypatch, 7_000)
    log = binary_log(60_000)
    found = performance(log, segments=["plan", ["plan", "region"]])
    log["plan"] = log.plan.fillna("null")
    expected = {"all": log} | {f"plan={plan}": rows for plan, rows in log.groupby("plan")}
    expected |= {f"plan={plan} & region={region}": rows for (plan, region), rows in log.groupby(["plan", "region"])}
    assert set(found.index.get_level_values(0)) == set(expected)
    for name, rows in expected.items():
        values, truth = found.loc[name].value.to_dict(), binary_metrics(rows)
        assert values.pop("ks") == pytest.approx(truth.pop("ks"), abs=2e-3)
        assert values.pop("gini") == pytest.approx(truth.pop("gini"), abs=2e-4)
        assert values.pop("auc") == pytest.approx(truth.pop("auc"), abs=1e-4)
        assert values.pop("average_precision") == pytest.approx(truth.pop("average_precision"), abs=2e-3)
        assert values == pytest.approx(truth, rel=1e-9)
        assert (found.loc[name].row_count == len(rows)).all()
    assert json.loads(found.segment_values["plan=null & region=north", "auc"]) == {"plan": None, "region": "north"}


def test_a_numeric_segment_is_split_by_value_or_by_bin():
    log = binary_log(2_000).assign(n=np.resize([0.0, -0.0, 0.1 + 0.2, 0.3, 12345678901, 12345678902], 2_000))
    counts = performance(log, features=["x", "n"], segments=["x", "n"]).xs("auc", level=1).row_count
    assert counts.filter(like="x=").tolist() == [200] * 10
    assert counts.filter(like="n=").to_dict() == {"n=0": 668, "n=0.3": 666, "n=12345678901": 333, "n=12345678902": 333}


def test_too_many_segments_are_refused():
    log = binary_log(11_000)
    with pytest.raises(WhydriftError, match="more than 10,000 segments"):
        measured(log[:100].assign(user=0), log.assign(user=log.index), target="y", segments=["user"])


def test_only_rows_with_a_label_and_a_score_count():
    log = pd.DataFrame({"x": 0.0, "score": [0.9, 0.2, 0.6, None], "y": [1, 0, None, 1]})
    found = performance(log).loc["all"]
    assert (found.row_count["auc"], found.scored_count["auc"], found.value["auc"]) == (2, 4, 1)
    assert found.value["log_loss"] == pytest.approx(-np.log(0.9 * 0.8) / 2)


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_has_no_auc_and_says_why(label):
    log = binary_log(500).assign(y=label)
    found = performance(log).loc["all"]
    assert found.value[["auc", "gini", "ks"]].isna().all()
    assert "one class" in found.reason["auc"]
    assert found.value["log_loss"] == pytest.approx(metrics.log_loss(log.y, log.score, labels=[0, 1]))


def test_without_labels_every_metric_has_a_reason():
    found = performance(binary_log(500).assign(y=np.nan))
    assert found.value.isna().all() and found.reason.notna().all() and (found.row_count == 0).all()


def test_scores_of_exactly_0_and_1_give_a_finite_loss():
    log = pd.DataFrame({"x": 0.0, "score": [0.0, 1.0, 0.0, 1.0, 0.7, 1.0], "y": [0, 1, 1, 0, 1, 1]})
    assert performance(log).loc["all"].value.to_dict() == pytest.approx(binary_metrics(log))


def test_calibration_bands_hold_the_mean_score_and_the_rate():
    log = binary_log(5_000)
    expected = log.groupby((log.score * 10).astype(int)).agg(n=("y", "size"), s=("score", "mean"), r=("y", "mean"))
    found = measured(log, log, target="y")["calibration"]
    np.testing.assert_allclose(found[["row_count", "mean_score", "positive_rate"]], expected)
