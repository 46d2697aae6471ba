import pandas as pd
import pytest

from tests.sources.logs import drain, monitor_of, read, store, values
from whydrift.base.rows import CATEGORICAL, NUMERIC
from whydrift.sources import open_frame, spell_columns, spell_frame_columns


@pytest.mark.parametrize(
    ("reference", "day", "expected"),
    [
        (["4.1", "5.0"], [4.1, 5.0, 6.0], ["4.1", "5.0", "6.0"]),
        ([1.0, None], [1, 2], ["1.0", "2.0"]),
        ([1, 2], ["1.0", "2.0"], ["1", "2"]),
        (["250", "250.0"], ["250", "250.0"], ["250", "250.0"]),
        ([True, False], [1, 0], ["True", "False"]),
        (["true", "false"], ["TRUE", "no", "maybe"], ["true", "false", "maybe"]),
        ([0, 1], [True, False], ["1", "0"]),
        (["yes", "no"], ["YES", "no"], ["YES", "no"]),  # a model would not know YES
    ],
)
def test_a_day_is_read_in_the_spelling_of_the_reference(reference, day, expected):
    columns = spell_frame_columns(pd.DataFrame({"x": reference}), {"x": CATEGORICAL})
    assert values(drain(open_frame(monitor_of("a.csv"), columns, pd.DataFrame({"x": day})))[None], "x") == expected


def test_the_spelling_is_the_same_in_every_format(stored):
    source = stored(pd.DataFrame({"version": ["4.1", "5.0"], "plan": [1.0, 2.0], "x": [1.0, 2.0]}))
    columns = spell_columns(monitor_of(source), {"version": CATEGORICAL, "plan": CATEGORICAL, "x": NUMERIC}, None)
    rows = read(source, columns)[None]
    assert [values(rows, name) for name in columns] == [["4.1", "5.0"], ["1.0", "2.0"], [1, 2]]


def test_padding_that_the_reference_has_survives_a_csv_file(tmp_path):
    frame = pd.DataFrame({"n": [1, 2], "x": [" Private", "State "]})
    columns = spell_frame_columns(frame, {"x": CATEGORICAL})
    assert values(read(store(frame, "csv", tmp_path), columns)[None], "x") == [" Private", "State "]


def test_a_type_that_differs_between_the_reference_files_makes_no_new_category(tmp_path):
    store(pd.DataFrame({"x": [1, 2]}), "csv", tmp_path, name="a")
    store(pd.DataFrame({"x": [1.0, 2.0]}), "csv", tmp_path, name="b")
    columns = spell_columns(monitor_of(tmp_path), {"x": CATEGORICAL}, None)
    assert values(read(tmp_path, columns)[None], "x") == ["1", "2", "1", "2"]
