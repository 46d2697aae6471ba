import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import whydrift
from tests.small_model import ROWS_A_DAY, contents, scored_log, write_monitor
from whydrift.api import stability

RANDOM = np.random.default_rng(0)
BEFORE, AFTER = RANDOM.normal(size=5000), RANDOM.normal(0.5, size=3000)


def by_the_formula(before, after, cuts):
    old, new = (np.bincount(np.searchsorted(cuts, values)) / len(values) for values in (before, after))
    return ((new - old) * np.log(new / old)).sum()


@pytest.mark.parametrize("form", [np.array, list, tuple, pd.Series, pd.Index, pa.array])
def test_two_columns_give_the_formula_over_the_references_deciles(form):
    found = whydrift.psi(form(BEFORE), form(AFTER))
    assert type(found) is float
    assert found == pytest.approx(by_the_formula(BEFORE, AFTER, np.quantile(BEFORE, np.arange(1, 10) / 10)))


def test_bins_are_a_number_or_edges():
    assert whydrift.psi(BEFORE, AFTER, 2) == pytest.approx(by_the_formula(BEFORE, AFTER, [np.median(BEFORE)]))
    assert whydrift.psi(BEFORE, AFTER, np.array([-1, 1])) == pytest.approx(by_the_formula(BEFORE, AFTER, [-1, 1]))


@pytest.mark.parametrize("pair", [(0, 1), (False, True), ("no", "yes"), (1.5, None), ("a", np.nan)])
def test_flags_categories_and_nulls(pair):
    expected = (0.5 - 0.95) * np.log(0.5 / 0.95) + (0.5 - 0.05) * np.log(0.5 / 0.05)
    common, rare = pair
    assert whydrift.psi([common] * 950 + [rare] * 50, [common, rare] * 100) == pytest.approx(expected)


def test_special_codes_and_numbers_as_categories():
    before, after = [1, 2, 3, 4] * 100, [1, 1, 1, 2, 3, 3, 3, 4] * 50
    assert whydrift.psi(before, after, [2.5]) == 0
    assert whydrift.psi(before, after, categorical=True) == pytest.approx(np.log(3) / 4)
    assert whydrift.psi(before, after, [2.5], special=[1]) == pytest.approx(np.log(3) / 8)


@pytest.mark.parametrize("form", [pd.DataFrame, pa.table, dict])
def test_two_tables_give_a_series_in_which_an_absent_column_is_nan(form):
    found = whydrift.psi(form({"x": BEFORE, "same": BEFORE, "gone": BEFORE}), form({"same": BEFORE, "x": BEFORE + 1}))
    assert list(found.index) == ["x", "same", "gone"]
    np.testing.assert_array_equal(found, [whydrift.psi(BEFORE, BEFORE + 1), 0, np.nan])


def test_two_matrices_go_by_position():
    found = whydrift.psi(np.c_[BEFORE, BEFORE], np.c_[BEFORE, BEFORE + 1])
    assert found.to_dict() == {0: 0, 1: whydrift.psi(BEFORE, BEFORE + 1)}


def test_it_agrees_with_a_night(tmp_path):
    log = scored_log()[["income", "hours", "plan", "score"]]
    whydrift.run(write_monitor(tmp_path), "2024-01-20")
    stored = {row["feature"]: row["psi"] for row in contents()["feature_drift"]}
    assert whydrift.psi(log.head(14 * ROWS_A_DAY), log.tail(ROWS_A_DAY)).to_dict() == pytest.approx(stored)


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (([], AFTER), "`reference` has no rows"),
        ((BEFORE, []), "`current` has no rows"),
        ((BEFORE, pd.DataFrame({"x": AFTER})), "two columns, or two tables"),
        ((BEFORE, AFTER, 1), "`bins`"),
        ((BEFORE, AFTER, [1, 0]), "greater than the one before"),
        (("before.csv", "after.csv"), "Pass a data frame"),
    ],
)
def test_wrong_arguments_get_their_fix(arguments, fix):
    with pytest.raises(whydrift.WhydriftError, match=fix):
        whydrift.psi(*arguments)


def test_it_loads_no_machine_learning_library():
    script = "import sys, whydrift; whydrift.psi([1, 2], [2, 3]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "lightgbm", "sqlalchemy"} & set(loaded)


def test_its_docstring():
    assert doctest.testmod(stability) == (0, 1)
