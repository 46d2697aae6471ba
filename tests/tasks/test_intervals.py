"""A 95% interval should hold the true figure, here that of a very large day, on about 95% of days."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import special, stats

from tests.scan.measuring import monitor_of
from whydrift.tasks import Figure, task_of

DAYS = 400
CLASSES = {"a": "pa", "b": "pb", "c": "pc"}


def binary(strength, base=0.0, bias=0.0):
    def draw(rng, rows):
        margin = strength * rng.normal(size=rows) + base
        return {"score": special.expit(margin + bias), "y": (rng.logistic(size=rows) < margin) * 1.0}

    return {"task": "binary"}, draw


def sampled_negatives():
    """One negative in ten is kept."""
    keys, draw = binary(1.5, base=-3)

    def sample(rng, rows):
        columns = draw(rng, rows)
        columns["w"] = 10 - 9 * columns["y"]
        kept = rng.random(rows) < 1 / columns["w"]
        return {name: values[kept] for name, values in columns.items()}

    return keys | {
        "weight": "w",
        "threshold": 0.1,
        "metrics": ["recall@5%", "precision@5%"],
        "cost": {"false_positive": 1},
    }, sample


def regression(signal):
    def draw(rng, rows):
        x, noise = rng.normal(size=(2, rows))
        return {"score": signal * x + 0.1, "y": signal * x + noise}

    return {"task": "regression"}, draw


def multiclass():
    def draw(rng, rows):
        margins = rng.normal([0, -1, 1], size=(rows, 3))
        labels = (margins + rng.gumbel(size=(rows, 3))).argmax(1) * 1.0
        return dict(zip(CLASSES.values(), special.softmax(margins, 1).T, strict=True)) | {"y": labels}

    return {"task": "multiclass", "prediction": CLASSES}, draw


WORLDS = {
    "calibrated": (*binary(1.2), 1_000),
    "miscalibrated": (*binary(1.2, bias=0.7), 1_000),
    "few positives, high AUC": (*binary(4, base=-6), 300),
    "sampled negatives": (*sampled_negatives(), 4_000),
    "low R²": (*regression(0.4), 1_000),
    "high R²": (*regression(5), 1_000),
    "three classes": (*multiclass(), 500),
}


@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_the_truth(world):
    keys, draw, rows = WORLDS[world]
    task, rng = task_of(monitor_of(target="y", **keys)), np.random.default_rng(0)

    def figures(size):
        return task.measure(task.tally(pa.table(draw(rng, size)), {}, 2**15)).values()

    truth, days = figures(1_000_000), [figures(rows) for _ in range(DAYS)]
    coverage = {
        name: np.mean([day.lower <= true.value <= day.upper for day in daily if day.lower is not None])
        for name, true, *daily in zip(task.metrics, truth, *days, strict=True)
        if name != "mape"  # these labels pass through 0, where the percentage error has no finite mean
    }
    assert {name: share for name, share in coverage.items() if share < 0.9} == {}


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (10, 10), (480, 1_000)])
def test_a_proportion_has_wilsons_interval(hits, count):
    found = Figure.proportion(hits, count)
    assert (found.lower, found.upper) == pytest.approx(
        stats.binomtest(hits, count).proportion_ci(method="wilson"), abs=1e-7
    )
