import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import accuracy_score, f1_score, recall_score, roc_auc_score

import whydrift
from benchmarks.accuracy.other_models import CLASSIFIER


def measured(before, after, **keys):
    return whydrift.compare(before[:60], after, **CLASSIFIER.keys | keys).performance["value"]["all"]


@pytest.mark.parametrize("keys", [{}, {"confidence": "confidence", "weight": "w"}])
def test_metrics_are_scikit_learns(keys):
    log = CLASSIFIER.log(1).assign(w=lambda log: 1 + log.index % 3, confidence=lambda log: log["confidence"] / 5)
    pair, weights = (log["label"], log["guess"]), {"sample_weight": log["w"] if keys else None}
    expected = {
        "accuracy": accuracy_score(*pair, **weights),
        "f1": f1_score(*pair, average="macro", **weights),
        "recall:returns": recall_score(*pair, average=None, **weights)[2],
    }
    found = measured(log, log, metrics=["recall:returns"], **keys)
    assert dict(found[list(expected)]) == pytest.approx(expected) and "auc" not in found


def test_accuracy_is_right_for_new_classes_and_any_spelling():
    log = CLASSIFIER.log(1).assign(label=np.arange(600) % 7, guess=np.arange(600) % 21 % 8)
    stored = log.assign(label=log["label"].astype(float).mask(log.index == 0), guess=log["guess"].astype(str))
    known = stored[(log["label"] < 3) & (log["guess"] < 3)]
    assert measured(known, stored)["accuracy"] == pytest.approx(accuracy_score(log["label"][1:], log["guess"][1:]))


def test_one_of_two_classes_with_its_confidence_is_a_score():
    log = CLASSIFIER.log(1)
    chance = expit(3 * log["first"] - 2)
    log = log.assign(guess=np.where(chance > 0.5, "billing", "other"), confidence=np.maximum(chance, 1 - chance))
    log["label"] = log["label"].where(log["label"] == "billing", "other")
    found = measured(log, log, task="binary", positive="billing", confidence="confidence")
    assert found["auc"] == pytest.approx(roc_auc_score(log["label"] == "billing", chance))
