import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

import whydrift
from tests.scan.measuring import psi_of_shares

RNG = np.random.default_rng(0)
DRAWS = {
    "shifted": lambda rows, moved: RNG.normal(0.4 * moved, 1, rows),
    "tail": lambda rows, moved: (values := RNG.lognormal(size=rows)) * np.where(values > 6, 1 + 9 * moved, 1),
    "counts": lambda rows, moved: RNG.poisson(1 + moved, rows),
    "far": lambda rows, moved: 1.7e9 + RNG.uniform(0, 100 + 50 * moved, rows),
}


@pytest.mark.parametrize(("rows", "tolerance"), [(3_000, 0.003), (60_000, 0.03)], ids=["whole", "sampled"])
def test_distances_agree_with_scipy(rows, tolerance):
    before, after = (pd.DataFrame({name: draw(rows, moved) for name, draw in DRAWS.items()}) for moved in (0, 1))
    result = whydrift.compare(before, after)
    for name, bins in result.table("feature_bins").groupby("feature"):
        drift, sides = result.drift.loc[name], (before[name], after[name])
        assert drift.jensen_shannon == pytest.approx(jensenshannon(bins.reference_count, bins.row_count, base=2))
        assert drift.wasserstein == pytest.approx(stats.wasserstein_distance(*sides), rel=2 * tolerance)
        assert drift.kolmogorov_smirnov == pytest.approx(stats.ks_2samp(*sides).statistic, abs=tolerance)


def test_only_ordinary_numbers_have_a_distance():
    before = pd.DataFrame({"x": np.arange(1_000.0), "gone": np.arange(1_000.0), "plan": "a"})
    after = pd.DataFrame({"x": np.r_[before["x"] + 100, [-9999, np.inf, np.nan] * 50], "gone": np.nan, "plan": "b"})
    drift = whydrift.compare(before, after, columns={"x": {"special": [-9999]}}).drift
    assert drift.loc["x", ["wasserstein", "kolmogorov_smirnov"]].tolist() == pytest.approx([100, 0.1])
    assert drift.loc[["gone", "plan"], "wasserstein"].isna().all() and drift.jensen_shannon["plan"] == 1


def test_storage_precision_moves_nothing():
    before = pd.DataFrame({"x": RNG.choice([0.1, 0.9], 2_000), "third": RNG.choice([1 / 3, 2 / 3], 2_000)})
    before["score"] = (before["x"] + before["third"]) / 2
    for sides in ((before, before.astype("float32")), (before.astype("float32"), before)):
        result = whydrift.compare(*sides, prediction="score")
        assert result.verdict.action == "ok"
        assert not result.drift[["psi", "jensen_shannon", "kolmogorov_smirnov"]].any(axis=None)


def test_the_targets_drift_is_among_the_rows_that_have_a_label():
    def log(labels):
        return pd.DataFrame({"x": RNG.random(len(labels)), "score": RNG.random(len(labels)), "y": labels})

    def drift(before, after):
        return whydrift.compare(log(before), log(after), prediction="score", target="y").table("target_drift")

    found = drift([1] * 100 + [0] * 900, [1] * 150 + [0] * 350 + [None] * 500)
    assert found.psi[0] == pytest.approx(psi_of_shares([0.1, 0.9], [0.3, 0.7]))
    assert drift(np.arange(500.0), np.arange(500.0) + 50).wasserstein[0] == pytest.approx(50)
    assert drift([0, 1] * 200, [None] * 200).empty
