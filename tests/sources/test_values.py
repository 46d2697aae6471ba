from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sources.logs import drain, monitor_of, read, values
from whydrift.base.rows import CATEGORICAL, NUMERIC, Column, DataProblem
from whydrift.errors import WhydriftError
from whydrift.sources import infer_columns, infer_frame_columns, open_frame
from whydrift.sources.identity import NO_ID, id_keys

BINARY = Column("binary")


def typed(stored, column, **keys):
    rows = drain(open_frame(monitor_of("unused.csv", **keys), {"x": column}, pa.table({"x": stored})))[None]
    return values(rows, "x"), rows.problems


@pytest.mark.parametrize(
    "stored",
    [
        pa.array([1, 0, None], pa.int8()),
        pa.array([1, 0, None], pa.uint64()),
        pa.array([1, 0, np.nan], pa.float32()),
        pa.array(np.array([1, 0, np.nan], np.float16)),
        pa.array([1, -0.0, None], pa.float64()),
        pa.array([True, False, None]),
        pa.array([Decimal("1.00"), Decimal("0.00"), None]),
        pa.array([1, 0, None]).dictionary_encode(),
        pa.array(["1.0", "0.0", "NaN"]).dictionary_encode(),
        pa.array(["TRUE", "false", ""], pa.large_string()),
        pa.array(["1", "0", "NULL"], pa.string_view()),
        pa.array([b"1", b"0", None]),
    ],
    ids=lambda stored: str(stored.type),
)
def test_the_stored_type_changes_nothing(stored):
    assert typed(stored, NUMERIC) == typed(stored, BINARY) == ([1, 0, None], ())
    assert typed(stored, CATEGORICAL) == (["1", "0", None], ())
    assert typed(stored, Column("class", ("0", "1"))) == ([1, 0, None], ())


@pytest.mark.parametrize("column", [NUMERIC, CATEGORICAL, BINARY, Column("binary", ("a",)), Column("class", ("a",))])
@pytest.mark.parametrize("kind", [pa.null(), pa.string(), pa.float64(), pa.dictionary(pa.int8(), pa.string())])
def test_a_column_of_nulls_is_no_problem(column, kind):
    assert typed(pa.nulls(2, kind), column) == ([None, None], ())


def test_numbers_as_people_write_them():
    spelt = {
        " 2 ": 2, "+3": 3, "1e3": 1000, "1,234.5": 1234.5, "1 234": 1234, "1\u00a0234": 1234, "1'234": 1234,
        "12,34,567": 1234567, "12.5%": 0.125, "$3": 3, "4 €": 4, "(5)": -5, "−6": -6, "7-": -7, "１２": 12, ".5": 0.5,
        "inf": np.inf, "-Infinity": -np.inf, "yes": 1, "NA": None, "#N/A": None, "-": None, "None": None,
    }  # fmt: skip
    assert typed(list(spelt), NUMERIC) == (list(spelt.values()), ())


def test_what_is_no_number_is_counted_with_a_shape():
    result = typed(["1", "12 kg", "#DIV/0!", "1,5", "1.2.3", "10²", "2024-13-45"], NUMERIC)
    assert result == ([1] + [None] * 6, (DataProblem("x", "unreadable", 6, "#a/9!"),))


def test_a_decimal_is_the_nearest_float():
    digits = [f"{number / 1000:.3f}" for number in range(1, 3000, 7)]
    assert typed(list(map(Decimal, digits)), NUMERIC)[0] == list(map(float, digits))


def test_dates_are_days_or_their_text():
    for stored in ([date(1970, 1, 11)], [datetime(1970, 1, 11)], ["1970-01-11"], ["1970-01-11T00:00:00.000"]):
        assert typed(stored, NUMERIC) == ([10], ())
        assert typed(stored, CATEGORICAL) == (["1970-01-11"], ())
    assert typed([timedelta(hours=36)], NUMERIC) == ([1.5], ())


@pytest.mark.parametrize("column", [NUMERIC, CATEGORICAL])
def test_lists_are_neither_numbers_nor_categories(column):
    with pytest.raises(WhydriftError, match="holds lists"):
        typed([[1, 2], None], column)


def test_codes_keep_their_identity(stored):
    codes = ["007", "07", "7", "1e3", "1000", "1.10", "1.1", "9007199254740993", "9007199254740992", "NA", "None"]
    codes += ["<b>x</b>", "'); --", "=1+1", 'a "b", c', "two\nlines", "é"]
    rows = read(stored(pd.DataFrame({"n": range(len(codes)), "x": codes})), {"x": CATEGORICAL})[None]
    assert values(rows, "x") == codes


def test_an_accent_is_one_letter_however_it_is_stored():
    assert typed(["caf\u00e9", "cafe\u0301"], CATEGORICAL)[0] == ["caf\u00e9"] * 2


def test_a_long_code_stored_as_a_float_has_no_exponent():
    assert typed([12345678901234.0, 0.5], CATEGORICAL)[0] == ["12345678901234", "0.5"]


def test_verbatim_keeps_every_spelling():
    spelt = ["N/A", "1.0", "1", "true"]
    assert typed(spelt, CATEGORICAL, columns={"x": {"verbatim": True}})[0] == spelt


def test_a_dictionary_is_unique_and_has_no_null():
    stored = pa.DictionaryArray.from_arrays([0, 1, 2, 3, None], ["3", "3.0", None, "null"])
    rows = drain(open_frame(monitor_of("a.csv"), {"x": CATEGORICAL}, pa.table({"x": stored})))[None]
    assert rows.table["x"].chunk(0).dictionary.to_pylist() == ["3"]
    assert values(rows, "x") == ["3", "3", None, None, None]


def test_a_score_outside_0_to_1_is_unreadable_and_a_null_is_not():
    result = typed([0.0, 1.0, 87.0, -0.1, np.inf, None], Column("probability"))
    assert result == ([0, 1, None, None, None, None], (DataProblem("x", "unreadable", 3, "-9.9"),))


def test_binary_labels():
    assert typed(["yes", "No", "Y", "f", None], BINARY) == ([1, 0, 1, 0, None], ())
    assert typed([1, 2, 0.5], BINARY) == ([1, None, None], (DataProblem("x", "unreadable", 2, "9"),))
    assert typed(["Churn", "stay", "NA", None], Column("binary", ("churn",))) == ([1, 0, None, None], ())
    assert typed([1.0, -1.0], Column("binary", ("1",))) == ([1, 0], ())
    assert typed([True, False], Column("binary", ("no",))) == ([0, 1], ())


def test_classes():
    result = typed(["a", "A", " Dog", "NA", "bird", "None", ""], Column("class", ("A", "a", "dog", "NA")))
    assert result == ([1, 0, 2, 3, None, None, None], (DataProblem("x", "unreadable", 1, "a"),))


def test_clean_floats_are_not_copied():
    frame = pd.DataFrame({"x": [1.0, np.nan, 3.0]})
    rows = drain(open_frame(monitor_of("a.csv"), {"x": NUMERIC}, frame))[None]
    assert np.shares_memory(rows.table["x"].chunk(0).to_numpy(), frame["x"].to_numpy())


def test_frames_with_mixed_objects_and_numbered_columns():
    frame = pd.DataFrame({0: pd.Series([1, "2", None, np.nan, pd.NA, "x"], dtype=object)})
    frame[1] = pd.Categorical([1, "a", None, 1, 1, 1])
    rows = drain(open_frame(monitor_of("a.csv"), {"0": CATEGORICAL, "1": CATEGORICAL}, frame))[None]
    assert values(rows, "0") == ["1", "2", None, None, None, "x"]
    assert values(rows, "1") == ["1", "a", None, "1", "1", "1"]


def test_intervals_and_periods_are_their_text():
    frame = pd.DataFrame({"band": pd.cut([1, 9], [0, 5]), "month": pd.period_range("2024-01", periods=2, freq="M")})
    rows = drain(open_frame(monitor_of("a.csv"), dict.fromkeys(frame, CATEGORICAL), frame))[None]
    assert (values(rows, "band"), values(rows, "month")) == (["(0, 5]", None], ["2024-01", "2024-02"])


def test_kinds_are_inferred_from_values_in_every_format(stored):
    size = 40
    numeric = {
        "float": np.linspace(0, 1, size),
        "nullable": pd.array([1, None] * 20, "Int64"),
        "flag": [True, False] * 20,
        "digits": list(map(str, range(size))),
        "dirty": [*map(str, range(size - 1)), "oops"],
        "date": pd.date_range("2024-01-01", periods=size),
    }
    categorical = {"word": ["a", "b"] * 20, "zip": ["02134", "10001"] * 20, "yes": ["yes", "no"] * 20}
    frame = pd.DataFrame(numeric | categorical | {"long": 10**17 + np.arange(size)})
    expected = dict.fromkeys(frame, CATEGORICAL) | dict.fromkeys(numeric, NUMERIC)
    assert infer_columns(monitor_of(stored(frame)), list(frame), None) == expected
    assert infer_frame_columns(frame, list(frame)) == expected


@given(st.lists(st.text(max_size=30) | st.text("0123456789.,-e% ", max_size=8), min_size=1, max_size=6))
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
def test_each_value_is_read_as_it_would_be_alone(texts):
    for column in (NUMERIC, CATEGORICAL):
        assert typed(texts, column)[0] == [typed([text], column)[0][0] for text in texts]


def test_ids_are_equal_as_numbers_and_as_text_and_otherwise_differ():
    assert id_keys(pa.array([7, -3])).tolist() == id_keys(pa.array(["7", "-3.0"])).tolist()
    assert id_keys(pa.array([2**63 + 1], pa.uint64())) == id_keys(pa.array([str(2**63 + 1)]))
    texts = ["7", "07", "a", "a\0", "12345678a", "12345678b", *(f"customer-{n:024}" for n in range(1000))]
    assert len(set(id_keys(pa.array(texts)))) == len(texts)
    assert id_keys(pa.array(texts))[5] == id_keys(pa.array(texts)[5:6])[0]
    assert id_keys(pa.array([None, 1]))[0] == NO_ID
