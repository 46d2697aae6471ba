"""Faults and harmless changes from the accuracy benchmark. The examples hold others."""

import pytest

from benchmarks.accuracy.other_models import KINDS, judge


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
