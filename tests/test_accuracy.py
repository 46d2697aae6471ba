"""A small, seeded part of the accuracy benchmark, so that a change of method that loses a kind of fault fails here."""

import pandas as pd

from benchmarks.accuracy import causes
from benchmarks.accuracy.worlds import churn


def test_the_planted_causes_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(causes, "WORLDS", [churn])
    monkeypatch.setattr(causes, "usual_ways", lambda world, log: {})
    kinds = ["sign_flipped", "sentinel", "noisy", "codes_swapped", "band", "tilted", "labels_misjoined", "nothing"]
    cases = pd.DataFrame(causes.run(tmp_path, 1, kinds))
    assert len(cases) >= 6
    assert not cases[["false page", "retrain on bad data"]].any(axis=None)
    assert cases[["culprit", "cause"]].astype(float).mean().min() >= 0.8
