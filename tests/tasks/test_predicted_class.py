import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import accuracy_score, f1_score, recall_score, roc_auc_score

import whydrift

FEATURES = ["x", "y", "channel"]
KEYS = {"task": "multiclass", "prediction": "guess", "target": "truth", "features": FEATURES}
CLASSES = np.array(["billing", "delivery", "returns"])


def tickets(days, rows=600, seed=0):
    random = np.random.default_rng(seed)
    log = pd.DataFrame(
        {"day": np.arange(days).repeat(rows), "channel": random.choice(["mail", "form", "chat"], days * rows)}
    )
    log[["x", "y"]] = random.normal(size=(len(log), 2))
    return guessed(log).assign(truth=CLASSES[(_margins(log) + random.gumbel(size=(len(log), 3))).argmax(axis=1)])


def _margins(log):
    return 3 * np.column_stack([log["x"].fillna(0), log["y"], -log["y"]])


def guessed(log):
    return log.assign(
        guess=CLASSES[_margins(log).argmax(axis=1)], confidence=softmax(_margins(log), axis=1).max(axis=1)
    )


def measured(before, after, **keys):
    return whydrift.compare(before[:60], after, **KEYS | keys).performance["value"]["all"]


@pytest.mark.parametrize("keys", [{}, {"confidence": "confidence", "weight": "w"}])
def test_metrics_are_scikit_learns(keys):
    log = tickets(1).assign(w=lambda log: 1 + log.index % 3, confidence=lambda log: log["confidence"] / 5)
    pair, weights = (log["truth"], log["guess"]), {"sample_weight": log["w"] if keys else None}
    expected = {
        "accuracy": accuracy_score(*pair, **weights),
        "f1": f1_score(*pair, average="macro", **weights),
        "recall:returns": recall_score(*pair, average=None, **weights)[2],
    }
    found = measured(log, log, metrics=["recall:returns"], **keys)
    assert dict(found[list(expected)]) == pytest.approx(expected) and "auc" not in found


def test_accuracy_is_right_for_new_classes_and_any_spelling():
    log = tickets(1).assign(truth=np.arange(600) % 7, guess=np.arange(600) % 21 % 8)
    stored = log.assign(truth=log["truth"].astype(float).mask(log.index == 0), guess=log["guess"].astype(str))
    known = stored[(log["truth"] < 3) & (log["guess"] < 3)]
    assert measured(known, stored)["accuracy"] == pytest.approx(accuracy_score(log["truth"][1:], log["guess"][1:]))


def test_one_of_two_classes_with_its_confidence_is_a_score():
    log = tickets(1)
    chance = softmax(_margins(log), axis=1)[:, 0]
    log = log.assign(guess=np.where(chance > 0.5, "billing", "other"), confidence=np.maximum(chance, 1 - chance))
    log["truth"] = log["truth"].where(log["truth"] == "billing", "other")
    found = measured(log, log, task="binary", positive="billing", confidence="confidence")
    assert found["auc"] == pytest.approx(roc_auc_score(log["truth"] == "billing", chance))
