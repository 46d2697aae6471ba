"""Properties, on seeded rows that hold everything awkward."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest

from tests.scan.measuring import assert_same, in_batches_of, measured, scanned
from whydrift.pipeline.comparison import day_of_frame
from whydrift.scan import Scan
from whydrift.sources import open_frame

KEYS = {
    "features": {"numeric": ["x", "tied", "odd"], "categorical": ["kind"]},
    "target": "y",
    "segments": ["kind", ["kind", "tied"]],
    "columns": {"odd": {"special": [-9999]}},
}


@pytest.fixture(autouse=True)
def _small_samples(monkeypatch):
    for module in ("scan.reference", "pipeline.comparison"):
        monkeypatch.setattr(f"whydrift.{module}.day_sample_size", lambda columns: 200)


def awkward(seed, rows=1_500):
    rng = np.random.default_rng(seed)
    odd = [np.nan, -np.nan, np.inf, -np.inf, -9999, 0.0, -0.0, 1e15, 5e-324, 0.1, *rng.normal(size=5)]
    frame = pd.DataFrame(
        {
            "x": rng.standard_t(2, rows) * 10.0 ** rng.integers(-8, 8),
            "tied": rng.poisson(rng.uniform(0.1, 1), rows),
            "odd": rng.choice(odd, rows, p=rng.dirichlet(np.ones(len(odd)))),
            "kind": rng.choice(["a", "b", f"c{seed}", None], rows, p=rng.dirichlet(np.ones(4))),
            "score": rng.beta(0.3, 0.5, rows).round(rng.integers(1, 12)),
            "y": rng.choice([0, 1, np.nan], rows),
        }
    )
    repeats = rng.zipf(1.5, rows) % rows if seed % 2 else np.arange(rows)
    return frame.iloc[repeats].reset_index(drop=True)


@pytest.mark.parametrize("seed", range(10))
def test_every_row_lands_in_one_bin(seed):
    current = awkward(seed + 100)
    reference, day = scanned(awkward(seed), current, **KEYS)
    plan = reference.plan
    feed = open_frame(reference.monitor, plan.columns, current)
    table = feed.decode(next(feed.batches()))[None].table
    for name, bins in plan.bins.items():
        counts = day.scan.columns[name].counts
        assert counts.min() >= 0 and counts.sum() == len(current) and len(counts) == len(bins.labels)
        assert counts.tolist() == np.bincount(bins.positions(table, name), minlength=bins.size).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_psi_is_never_negative_and_is_zero_for_the_same_rows(seed):
    rows = awkward(seed)
    assert (measured(rows, awkward(seed + 100, 3**seed % 1_000), **KEYS)["feature_bins"].psi_part >= 0).all()
    assert (measured(rows, pd.concat([rows, rows[::-1]]), **KEYS)["feature_drift"].psi == 0).all()


@pytest.mark.parametrize("seed", range(0, 10, 2))
def test_scans_merge_in_any_order(seed):
    rng, rows = np.random.default_rng(seed), awkward(seed + 100)
    reference, whole = scanned(awkward(seed), rows, **KEYS)
    part_of = rng.choice(6, len(rows), p=[0.02, 0.03, 0.05, 0.1, 0.3, 0.5])
    parts = [day_of_frame(reference, rows[part_of == part]).scan for part in rng.permutation(6)]
    assert_same(reduce(Scan.merge, parts), whole.scan)
    assert_same(reduce(Scan.merge, parts[:3]).merge(reduce(Scan.merge, parts[:2:-1])), whole.scan)


@pytest.mark.parametrize("seed", range(6))
def test_batch_size_row_order_and_threads_change_nothing(monkeypatch, seed):
    sides = awkward(seed), awkward(seed + 100)
    monkeypatch.setenv("WHYDRIFT_THREADS", "1")
    reference, day = scanned(*sides, **KEYS)
    monkeypatch.setenv("WHYDRIFT_THREADS", "3")
    in_batches_of(monkeypatch, 97 + 150 * seed)
    other_study, other_day = scanned(*(side.sample(frac=1, random_state=seed) for side in sides), **KEYS)
    assert_same(reference.scan, other_study.scan)
    assert_same(day.scan, other_day.scan)


def test_the_sign_of_zero_and_of_nan_changes_nothing():
    rows = awkward(0)
    reference, day = scanned(rows, rows, **KEYS)
    assert_same(day.scan, day_of_frame(reference, rows.assign(odd=(rows.odd + 0.0).fillna(np.nan))).scan)
