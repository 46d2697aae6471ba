import numpy as np
import pandas as pd
import pytest

from tests.scan.measuring import in_batches_of, measured, of_feature, scanned
from whydrift.errors import WhydriftError
from whydrift.scan.sketch import NumberSketch

DECILES = np.arange(11) / 10


def columns(rng, rows):
    return {
        "normal": rng.normal(size=rows),
        "wide": rng.standard_cauchy(rows) ** 9,
        "narrow": 1.7e9 + rng.random(rows),
        "cluster": np.where(rng.random(rows) < 0.6, 3 + rng.random(rows) * 1e-9, rng.normal(size=rows)),
        "zeros": np.where(rng.random(rows) < 0.45, 0, rng.normal(size=rows)),
    }


def test_a_reference_far_larger_than_its_sample_has_numpys_deciles_and_its_true_range(monkeypatch):
    in_batches_of(monkeypatch, 90_000)
    frame = pd.DataFrame(columns(np.random.default_rng(0), 400_000))
    reference, day = scanned(frame, frame, features={"numeric": list(frame)})
    for name, values in frame.items():
        bins = reference.plan.bins[name]
        if name == "zeros":  # they have a bin, and the other values share the nine that are left
            rest = values[values != 0]
            shares = [(rest <= cut).mean() for cut in bins.cuts if abs(cut) > 1e-300]
            assert shares == pytest.approx(np.arange(1, 9) / 9, abs=0.01) and "= 0" in bins.labels
        else:
            assert bins.cuts.tolist() == np.quantile(values, DECILES[1:-1]).tolist()
        assert (bins.minimum, bins.maximum, day.scan.columns[name].novel) == (values.min(), values.max(), 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_census_of_few_cells_closes_in_on_the_exact_quantiles(seed):
    for values in columns(np.random.default_rng(seed), 20_000 + seed).values():
        sketch = NumberSketch.of(values, 256)
        while not sketch.is_exact:
            first, second = (NumberSketch.of(part, 256, sketch.focus(DECILES)) for part in np.array_split(values, 2))
            sketch = first.merge(second)
        assert sketch.quantiles(DECILES).tolist() == np.quantile(values, DECILES).tolist()


def test_every_category_of_a_large_reference_counts_as_seen(monkeypatch):
    in_batches_of(monkeypatch, 90_000)
    once = [f"once{at}" for at in range(300)]
    before = {"x": ["a", "b"] * 150_000 + once, "score": np.random.default_rng(0).random(300_300)}
    _, summary, bins = of_feature(measured(before, ["a"] * 100 + once + ["new"] * 7))
    assert (summary.unseen_count, bins.row_count["(rare)"], bins.reference_count["(rare)"]) == (7, 300, 300)


@pytest.mark.parametrize(("reference", "message"), [({"x": []}, "no rows"), ({"z": [1.0]}, "no column 'x'")])
def test_an_unusable_reference_is_refused(reference, message):
    with pytest.raises(WhydriftError, match=message):
        scanned(reference, [1.0])
