"""One long decay, through nights: when its incident asks for retraining a second time."""

import numpy as np
import pandas as pd
import pytest

import whydrift
from benchmarks.accuracy.monitoring import backfill, day, warehouse

ROWS = 300


def requests_after(folder, log, first, last, **keys):
    """A backfill up to the last day, which runs as a night."""
    keys |= {"task": "regression", "features": ["x", "z"], "target": "label", "model_version": "version"}
    backfill(folder, log[log.day <= last], 14, first, **keys)
    whydrift.run(folder / "model.yaml", day(last), warehouse=warehouse(folder))
    return whydrift.retrain_requests("model", warehouse=warehouse(folder))


def decaying(lean):
    """`lean` is, for each day, an effect of z that the first model does not know."""
    rng, days = np.random.default_rng(0), np.arange(len(lean)).repeat(ROWS)
    x, z, noise = rng.normal(size=(3, len(days)))
    return pd.DataFrame(
        {"x": x, "z": z, "day": days, "version": "1", "score": 2 * x, "label": 2 * x + lean[days] * z + noise}
    )


@pytest.mark.parametrize(("later", "count"), [(0.6, 1), (3.0, 2)])
def test_a_rejected_request_is_made_again_only_when_the_gain_has_grown(tmp_path, later, count):
    log = decaying(np.concatenate([np.zeros(14), np.full(7, 0.6), np.linspace(0.6, later, 21)]))
    (first,) = requests_after(tmp_path, log, 14, 20)
    whydrift.update_request(first, "rejected", warehouse=warehouse(tmp_path))
    assert len(requests_after(tmp_path, log, 21, 41)) == count


def test_a_promoted_model_ends_the_incident_and_is_retrained_when_it_decays_in_turn(tmp_path):
    log = decaying(np.concatenate([np.zeros(14), np.ones(21), 1 + np.arange(21) / 12]))
    new = log.day >= 21
    log = log.assign(score=log.score + new * log.z, version=np.where(new, "2", "1"))
    (first,) = requests_after(tmp_path, log, 14, 20)
    whydrift.update_request(first, "promoted", warehouse=warehouse(tmp_path))
    assert len(requests_after(tmp_path, log, 21, 34)) == 1
    assert whydrift.run(tmp_path / "model.yaml", day(34), warehouse=warehouse(tmp_path)).action in ("ok", "watch")
    assert len(requests_after(tmp_path, log, 35, 55)) == 2
