import pickle
from datetime import date

import numpy as np
import pandas as pd

from tests.sources.logs import drain, january, monitor_of, read, values
from whydrift.base.rows import CATEGORICAL, DAY, NUMERIC, STAMP, Column, DataProblem, fingerprint, label_digest
from whydrift.pipeline.scanning import label_fingerprints
from whydrift.sources import has_rows, infer_columns, open_frame, open_log

BINARY = Column("binary")
LOG = pd.DataFrame(
    {
        "ts": pd.to_datetime(["2024-01-02 10:00", "2024-01-01 00:00", "2024-01-02 23:59", "2024-01-03 00:00", None]),
        "id": [1, 2, 3, 4, 5],
        "x": [0.5, 1.5, np.nan, 3.0, 4.0],
        "zip": ["007", "7", None, "07", "7"],
        "y": [1, 0, None, 1, 0],
    }
)
COLUMNS = {"x": NUMERIC, "zip": CATEGORICAL, "y": BINARY}


def test_a_day_has_its_typed_rows_in_every_format(stored):
    days = read(stored(LOG), {**COLUMNS, "gone": NUMERIC}, january(2))
    rows = days[date(2024, 1, 2)]
    assert rows.table.column_names == ["x", "zip", "y", "gone", DAY, STAMP]
    assert [values(rows, name) for name in ("x", "zip", "y")] == [[0.5, None], ["007", None], [1, None]]
    assert rows.table["gone"].null_count == 0 and values(rows, "gone") == [None, None]
    assert rows.problems == (DataProblem("gone", "missing", 2),)
    assert len(days) == 2 and len(days[None].table) == 0
    assert days[None].problems == (DataProblem("ts", "unreadable", 1, out_of=5),)


def test_stamps_and_inferred_types_do_not_depend_on_the_format(stored):
    monitor = monitor_of(stored(LOG), id="id")
    in_memory = drain(open_frame(monitor, COLUMNS, LOG))[None]
    assert values(drain(open_log(monitor, COLUMNS, None))[None], STAMP) == values(in_memory, STAMP)
    assert infer_columns(monitor, ["x", "zip"], january(1, 3)) == {"x": NUMERIC, "zip": CATEGORICAL}


def test_has_rows(stored):
    monitor = monitor_of(stored(LOG))
    assert [has_rows(monitor, day) for day in january(2, 5)] == [True, True, False, False]


def test_a_pickled_decoder_joins_labels_and_agrees_with_the_fingerprints(stored):
    labels = stored(pd.DataFrame({"id": [3, 1, 1], "y": ["no", "yes", "yes"]}), "labels")
    monitor = monitor_of(stored(LOG.drop(columns="y")), id="id", target="y", labels={"source": labels})
    feed = open_log(monitor, COLUMNS, january(2))
    rows = pickle.loads(pickle.dumps(feed.decode))(next(feed.batches()))[date(2024, 1, 2)]
    assert values(rows, "y") == [1, 0]
    expected = fingerprint(label_digest(rows.table, "y"))
    assert label_fingerprints(monitor, BINARY, january(1, 2)) == {
        date(2024, 1, 1): "0" * 16,
        date(2024, 1, 2): expected,
    }
