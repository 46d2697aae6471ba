import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest

from whydrift.base.stored import Array, Table, from_bytes, to_bytes


@dataclass(frozen=True)
class Record:
    text: str
    figures: tuple[float, ...]
    arrays: dict[str, Array]
    table: Table | None = None


def test_a_record_comes_back_as_it_was():
    arrays = {"flags": np.array([True]), "keys": np.array([2**64 - 1], np.uint64), "one": np.array(0.1)}
    arrays |= {"none": np.empty((0, 3)), "by column": np.arange(6.0).reshape(2, 3).T}
    table = pa.table({"a\0": ["x", None, "\0"], "b": [np.inf, 0.1, -0.0]})
    record = Record("é\0'", (np.inf, -np.inf, 0.1 + 0.2), arrays, table)
    back = from_bytes(Record, to_bytes(record))
    assert (back.text, back.figures, back.table) == (record.text, record.figures, table)
    for name, array in arrays.items():
        np.testing.assert_array_equal(back.arrays[name], array, strict=True)


def test_storing_a_table_keeps_no_memory():
    record, before = Record("", (), {}, pa.table({"a": np.zeros(2**20)})), pa.total_allocated_bytes()
    to_bytes(record)
    assert pa.total_allocated_bytes() - before < record.table.nbytes / 2


def test_a_record_without_arrays_is_plain_json():
    assert json.loads(to_bytes(Record("a", (1.5,), {}))) == {"text": "a", "figures": [1.5], "arrays": {}, "table": None}


def test_an_array_that_would_need_pickle_is_refused():
    with pytest.raises(ValueError, match="allow_pickle"):
        to_bytes(Record("", (), {"objects": np.array([print], object)}))
