import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.scan.measuring import in_batches_of, scanned
from whydrift.scan import KEY

SIZE = 25_000


def sample_of(rows, **keys):
    frame = pd.DataFrame(rows)
    return scanned(frame[:500], frame, **keys)[1].scan.sample


def test_a_small_day_is_kept_whole_with_its_repeats_and_without_its_id():
    values = [1.0] * 700 + list(np.arange(300.0))
    for ids, keys in (({}, {}), ({"customer": np.arange(1_000)}, {"id": "customer"})):
        rows = sample_of({"x": values} | ids, **keys).rows
        assert sorted(rows["x"].to_pylist()) == sorted(values)
        assert "customer" not in rows.column_names


def test_a_large_day_is_sampled_evenly(monkeypatch):
    in_batches_of(monkeypatch, 30_000)
    rows = sample_of({"x": np.arange(200_000.0)}).rows
    assert len(set(rows[KEY].to_pylist())) == len(rows) == SIZE
    for kept in (rows, rows[:1_000]):
        assert stats.kstest(kept["x"].to_numpy() / 200_000, "uniform").pvalue > 0.001


def test_a_sample_that_is_cut_down_holds_the_rows_of_the_lowest_keys():
    values = np.arange(60_000.0)
    whole = sample_of({"x": values, "y": np.where(values % 7, np.nan, 1)}, target="y")
    fewer = whole.at_most(3_000)
    for rows in ("rows", "labelled_rows"):
        assert getattr(fewer, rows)["x"].to_pylist() == getattr(whole, rows)["x"][:3_000].to_pylist()


def test_rows_that_differ_only_in_which_flags_are_set_are_told_apart():
    flags = {f"f{bit}": np.where(np.arange(2**14) >> bit & 1, 1.0, -1.0) for bit in range(14)}
    assert len(set(sample_of(flags, features=list(flags)).rows[KEY].to_pylist())) == 2**14


REPEATS = {
    "a few distinct rows": lambda rng, rows: rng.choice(4, rows, p=[0.9, 0.07, 0.02, 0.01]),
    "one row is half the day": lambda rng, rows: np.where(rng.random(rows) < 0.5, -1, np.arange(rows)),
    "a hundred rows are a third": lambda rng, rows: np.where(
        rng.random(rows) < 0.3, -rng.integers(100, size=rows), np.arange(rows)
    ),
    "a long tail": lambda rng, rows: rng.zipf(1.1, rows),
    "each row five times": lambda rng, rows: np.arange(rows) // 5,
}


@pytest.mark.parametrize("repeats", REPEATS)
@pytest.mark.parametrize("seed", range(2))
def test_the_sample_is_fair_when_rows_repeat(monkeypatch, repeats, seed):
    in_batches_of(monkeypatch, 70_000)
    values = REPEATS[repeats](np.random.default_rng(seed), 300_000) + 0.25 * seed
    kept = sample_of({"x": values}).rows["x"].to_numpy()
    assert len(kept) == SIZE
    # A simple random sample of these sizes stays this close about 99 times in 100.
    assert stats.ks_2samp(kept, values).statistic < 0.012
    assert stats.ks_2samp(kept[:1_000], values).statistic < 0.055


def test_the_few_labelled_rows_of_a_large_day_are_all_kept(monkeypatch):
    in_batches_of(monkeypatch, 30_000)
    values = np.arange(150_000.0)
    sample = sample_of({"x": values, "y": np.where(values % 100, np.nan, 1)}, target="y")
    assert sorted(sample.labelled_rows["x"].to_pylist()) == values[::100].tolist()
    assert np.isfinite(sample.rows["y"].to_numpy()).mean() == pytest.approx(0.01, abs=0.003)
