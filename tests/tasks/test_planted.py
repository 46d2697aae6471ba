"""Faults and harmless changes from the accuracy benchmark. The examples hold others."""

import re

import pytest

from benchmarks.accuracy.monitoring import backfill
from benchmarks.accuracy.other_models import FRAUD, KINDS, judge


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("ranker", "null input"),
        ("ranker", "changed group"),
        ("forecast", "busy season"),
        ("quantiles", "narrow"),
        ("classifier", "swapped"),
        ("scorecard", "other scale"),
    ],
)
def test_the_verdict_is_the_planted_one(tmp_path, kind, change):
    found = judge(tmp_path, KINDS[kind], KINDS[kind].changes[change], seed=7, reference_days=14, days=5)
    assert all(found.get(part, True) for part in ("action", "cause", "culprit")), found["said"]


def test_the_usual_cost_is_not_that_of_a_few_sampled_frauds(tmp_path):
    log = FRAUD.log(31, seed=1)  # whose sample happens to show a weekly pattern
    (verdict,) = backfill(tmp_path, log, 28, first=30, **FRAUD.keys)
    missed = log.query("day < 28 and label == 1 and score < 0.1")
    usual = re.match(r"Cost is [\d,]+, usually ([\d,]+)", verdict.summary)[1]
    assert float(usual.replace(",", "")) == pytest.approx(missed["amount"].sum() / 28, rel=0.05)
