from functools import reduce

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score

from whydrift.scan.segments import WHOLE_RESOLUTION
from whydrift.tasks.intervals import Z
from whydrift.tasks.ranks import Ranks

SCORES = {
    "ordinary": special.expit,
    "narrow": lambda signal: 0.5 + signal * 1e-9,
    "near 0": lambda signal: special.expit(signal - 25),
    "near 1": lambda signal: special.expit(signal + 15),
    "tied": lambda signal: special.expit(signal).round(2),
    "float32": lambda signal: special.expit(signal).astype(np.float32).astype(float),
    "saturated": lambda signal: (0.5 + signal / 2).clip(0, 1),
    "narrow with outliers": lambda signal: np.where(abs(signal) > 3.5, signal > 0, 0.03 + signal * 1e-6),
}


def drawn(rows, seed=0, base=0.0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=rows)
    return signal, rng.logistic(size=rows) < 1.5 * signal + base


def in_parts(scores, labels, parts, resolution=WHOLE_RESOLUTION):
    pairs = zip(np.array_split(scores, parts), np.array_split(labels, parts), strict=True)
    return reduce(Ranks.merge, (Ranks.of(*pair, resolution) for pair in pairs))


@pytest.mark.parametrize("shape", SCORES)
@pytest.mark.parametrize("base", [0, -8])
def test_auc_and_ks_of_a_large_day(shape, base):
    signal, labels = drawn(300_000, base=base)
    scores = SCORES[shape](signal)
    ranks = in_parts(scores, labels, 3)
    assert len(ranks.cells) <= WHOLE_RESOLUTION
    assert ranks.auc()[0] == pytest.approx(roc_auc_score(labels, scores), abs=1e-5)
    assert ranks.ks()[0] == pytest.approx(stats.ks_2samp(scores[labels], scores[~labels]).statistic, abs=2e-4)


def test_the_interval_covers_an_order_that_the_cells_hide():
    signal, labels = drawn(100_000)
    scores = np.where(np.arange(100_000) % 2, 0.3 + signal * 1e-9, special.expit(signal))
    area, variance = in_parts(scores, labels, 1, resolution=2**10).auc()
    assert abs(area - roc_auc_score(labels, scores)) <= Z * variance**0.5


def test_the_variance_is_delongs():
    signal, labels = drawn(300)
    scores = special.expit(signal).round(1)
    wins = (np.sign(scores[labels][:, None] - scores[~labels]) + 1) / 2
    expected = wins.mean(1).var(ddof=1) / labels.sum() + wins.mean(0).var(ddof=1) / (~labels).sum()
    assert in_parts(scores, labels, 4).auc() == pytest.approx((wins.mean(), expected))


@pytest.mark.parametrize("seed", range(10))
def test_any_order_and_split_gives_the_same_cells(seed):
    signal, labels = drawn(3_000, seed)
    scores, order = special.expit(signal * (seed + 1)), np.random.default_rng(seed).permutation(3_000)
    whole, parts = in_parts(scores, labels, 1, 64), in_parts(scores[order], labels[order], 7 * seed + 2, 64)
    np.testing.assert_equal(vars(whole), vars(parts))
