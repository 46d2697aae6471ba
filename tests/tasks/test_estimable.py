"""An expected tally must give the metrics of many labels drawn from the expectation."""

import numpy as np
import pytest
from scipy.special import softmax

from tests.analyses.worlds import World
from whydrift.monitor import make_monitor
from whydrift.tasks import task_of

ROWS, COPIES = 200, 1000


def classes(rng, task, count):
    scores, chances = softmax(rng.normal(size=(2, ROWS, count)) + rng.normal(size=(ROWS, count)), axis=2)
    labels = (rng.random((ROWS * COPIES, 1)) > np.repeat(chances.cumsum(axis=1)[:, :-1], COPIES, axis=0)).sum(axis=1)
    outputs = slice(1 if count == 2 else 0, None)
    scores, chances = scores[:, outputs].round(1), chances[:, outputs]  # rounded, for ties and scores of 0 and 1
    return scores, chances, task.losses(scores, chances), labels.astype(float)


def numbers(rng):
    scores, bias, spread = rng.normal(size=(ROWS, 1)), rng.normal(1, 0.5, (ROWS, 1)), rng.uniform(0.5, 2, (ROWS, 1))
    labels = scores + bias + spread * (rng.exponential(size=(ROWS, COPIES)) - 1)
    return scores, scores + bias, (bias**2 + spread**2)[:, 0], labels.ravel()


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_expected_metrics_are_those_of_drawn_labels(kind):
    rng, task = np.random.default_rng(0), task_of(make_monitor(World(kind).keys))
    *once, labels = numbers(rng) if kind == "regression" else classes(rng, task, 2 if kind == "binary" else 3)
    scores, outcomes, losses = (np.repeat(part, COPIES, axis=0) for part in once)
    fitted = {"centre": np.array(3.0)} | task.fit_noise(scores, outcomes, losses, labels)
    expected = task.measure(task.tally_expected(scores, outcomes, losses, fitted))
    for name, drawn in task.measure(task.tally_labelled(scores, labels, None, fitted, 1024)).items():
        if task.metrics[name].terms:  # those are not estimated
            continue
        width, (least, most) = drawn.upper - drawn.lower, task.metrics[name].limits
        foreseen = expected[name]
        assert foreseen.value == pytest.approx(drawn.value, abs=width), name
        assert foreseen.upper - foreseen.lower == pytest.approx(width, rel=0.15), name
        assert least <= drawn.value <= most
