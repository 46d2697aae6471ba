import numpy as np
import pandas as pd
import pytest

from whydrift.monitor import make_monitor
from whydrift.pipeline.comparison import reference_of_frame
from whydrift.scan.ids import SIZE


def ids_of(log, **keys):
    keys |= {"name": "m", "task": "binary", "source": "-", "reference": "-", "timestamp": "at", "prediction": "score"}
    return reference_of_frame(make_monitor(keys | {"features": ["x"]}), log).scan.ids


def requests(count, first=0, version="old"):
    ids, at = np.arange(first, first + count), pd.Timestamp("2024-01-01")
    return pd.DataFrame({"at": at, "id": ids, "x": ids / 7, "score": len(version) / 10, "version": version})


@pytest.mark.parametrize(("count", "error"), [(1000, 0), (20 * SIZE, 0.08)])
@pytest.mark.parametrize("keys", [{"id": "id"}, {}])
def test_copies_are_counted_in_any_order(count, error, keys):
    log = pd.concat([requests(count), requests(count // 4), requests(count // 4)])
    ids = ids_of(log, **keys)
    assert (ids.distinct, ids.repeated_share) == pytest.approx((count, 0.25), rel=error)
    assert np.array_equal(ids_of(log[::-1], **keys).counts, ids.counts)


@pytest.mark.parametrize("keys", [{"id": "id"}, {}])
def test_a_shadow_shares_its_rows_and_repeats_none(keys):
    log = pd.concat([requests(800), requests(200, version="shadow"), requests(100, 800, "canary")])
    ids = ids_of(log, model_version="version", **keys)
    assert ids.shared_by_version() == {"old": 0.25, "shadow": 1, "canary": 0}
    assert ids.repeated_share == 0


def test_an_id_counts_anew_each_day_and_no_id_is_no_copy():
    log = pd.concat([requests(50), requests(50).assign(at=pd.Timestamp("2024-01-02")), requests(9).assign(id=None)])
    ids = ids_of(log, id="id")
    assert (ids.distinct, ids.repeated_share) == (100, 0)
