import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, mean_absolute_percentage_error, mean_pinball_loss

import whydrift
from benchmarks.accuracy.other_models import FORECAST, QUANTILES
from whydrift.api.frames import frame_monitor
from whydrift.errors import WhydriftError
from whydrift.pipeline.comparison import reference_of_frame

POINT = FORECAST.keys


def measured(log, **keys):
    return whydrift.compare(log[:40].assign(label=np.nan), log, **keys).performance


@pytest.mark.parametrize("weight", [None, "w"])
def test_metrics_are_scikit_learns(weight):
    log = FORECAST.log(2).assign(w=lambda log: 1 + log["unit"] % 4, ahead=lambda log: log["day"])
    log["label"] = (log["label"] / 15).round() * 15  # some are 0
    weights, actual = log["w"] if weight else np.ones(len(log)), log["label"]
    relative = {
        "wape": mean_absolute_error(actual, log["p50"], sample_weight=weights) / np.average(actual, weights=weights),
        "mape": mean_absolute_percentage_error(
            actual[actual > 0], log["p50"][actual > 0], sample_weight=weights[actual > 0]
        ),
    }
    assert dict(measured(log, **POINT, weight=weight)["value"]["all"][list(relative)]) == pytest.approx(relative)
    losses = [
        mean_pinball_loss(actual, log[name], alpha=level, sample_weight=weights)
        for level, name in QUANTILES.keys["prediction"].items()
    ]
    expected = relative | {
        "pinball_loss": np.mean(losses),
        "coverage": np.average(actual.between(log["p10"], log["p90"]), weights=weights),
        "coverage@0.9": np.average(actual <= log["p90"], weights=weights),
        "interval_width": np.average(log["p90"] - log["p10"], weights=weights),
    }
    found = measured(log, **QUANTILES.keys, weight=weight, series="unit", horizon="ahead")["value"]
    assert dict(found["all"][list(expected)]) == pytest.approx(expected)
    assert set(found.index.get_level_values("segment")) == {"all", "ahead=0", "ahead=1"}


@pytest.mark.parametrize(
    ("noise", "offset"),
    [
        (lambda random, level: level * random.lognormal(0, 0.2, len(level)), 0),
        (lambda random, level: level + (level + 30) * random.normal(0, 0.1, len(level)), 30),
        (lambda random, level: level + random.normal(0, 5, len(level)), None),
    ],
)
def test_the_reference_shows_how_errors_grow(noise, offset):
    log = FORECAST.log(18)
    log["label"] = noise(np.random.default_rng(0), log["p50"])
    task = reference_of_frame(frame_monitor(**POINT), log).task
    assert task.offset == (None if offset is None else pytest.approx(offset, abs=1, rel=0.2))
    assert task.loss_name == ("mse" if offset is None else "scaled_mse")


def test_a_level_that_is_no_quantile_is_refused():
    with pytest.raises(WhydriftError, match="a column for each quantile"):
        measured(FORECAST.log(1), **POINT | {"prediction": {10: "p10", 90: "p90"}})
