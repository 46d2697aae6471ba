from itertools import permutations

import pandas as pd
import pytest

from tests.sources.logs import drain, january, monitor_of, store, values
from whydrift.base.rows import CATEGORICAL, Column, DataProblem, label_digest
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.pipeline.scanning import label_fingerprints
from whydrift.sources import labels, open_log

BINARY = Column("binary")
FIRST, SECOND = january(1, 2)
LOG = pd.DataFrame({"ts": [FIRST, FIRST, FIRST, FIRST, SECOND], "id": ["1", "01", "a", None, "b"]})


@pytest.fixture
def labelled(tmp_path):
    log = store(LOG, "parquet", tmp_path)

    def monitor(rows, **keys):
        source = store(pd.DataFrame(rows, columns=["id", "y", "at"][: len(rows[0])]), "csv", tmp_path, name="labels")
        return monitor_of(log, id="id", target="y", labels={"source": source, **keys})

    return monitor


def joined(monitor, column=BINARY):
    rows = drain(open_log(monitor, {"y": column}, january(1)))[FIRST]
    return values(rows, "y"), rows.problems


def test_each_row_gets_one_label_and_a_null_id_gets_none(labelled):
    monitor = labelled([("1.0", 1), ("1", 1), ("01", 0), ("01", None), (None, 1), ("unknown", 1)])
    assert joined(monitor) == ([1, 0, None, None], ())


def test_labels_that_disagree_are_reported_in_any_order(labelled):
    for rows in permutations([("a", 1), ("a", 0), ("1", 1)]):
        assert joined(labelled(rows)) == (
            [1, None, None, None],
            (DataProblem("y", "unreadable", 1, "two different labels for one id"),),
        )


def test_the_latest_label_holds_where_they_have_times(labelled):
    for rows in permutations([("a", 1, "2024-01-05"), ("a", 0, "2024-01-09"), ("a", 1, None)]):
        assert joined(labelled(rows, timestamp="at")) == ([None, None, 0, None], ())


def test_an_unreadable_label_is_reported_on_the_day_of_its_row(labelled):
    assert joined(labelled([("a", "perhaps"), ("b", "later")]))[1] == (DataProblem("y", "unreadable", 1, "a"),)


def test_a_long_history_of_labels_is_sifted_by_the_ids_of_the_days(labelled, monkeypatch):
    monkeypatch.setattr(labels, "_KEPT_UNSIFTED", -1)
    monitor = labelled([("a", 1), ("b", 1), *((f"old {at}", 0) for at in range(100))])
    assert joined(monitor) == ([None, None, 1, None], ())
    assert len(open_log(monitor, {"y": BINARY}, january(1)).decode.labels.keys) == 1


def test_categorical_labels(labelled):
    rows = [("a", "cat"), ("1", "dog"), ("1", "dog")]
    assert joined(labelled(rows), CATEGORICAL) == (["dog", None, "cat", None], ())
    prints = [label_fingerprints(labelled(each), CATEGORICAL, january(1)) for each in (rows, rows[::-1], rows[:1])]
    assert prints[0] == prints[1] != prints[2]


def test_a_fingerprint_changes_with_its_own_days_labels_and_nothing_else(labelled):
    def prints(*rows):
        return label_fingerprints(labelled(rows), BINARY, january(1, 3))

    before = prints(("1", 1), ("a", 0), ("b", 1))
    assert list(before) == [FIRST, SECOND]
    assert prints(("b", 1), ("a", 0), ("1", 1), ("1", 1)) == before
    for changed in ([("1", 0), ("a", 1)], [("1", 1), ("a", 1)], [("1", 1), ("a", 0), ("01", 0)]):
        after = prints(*changed, ("b", 1))
        assert after[FIRST] != before[FIRST] and after[SECOND] == before[SECOND]


def test_digests_add_up_over_batches(labelled):
    table = drain(open_log(labelled([("1", 1), ("a", 0), ("b", 1)]), {"y": BINARY}, None))[None].table
    assert (label_digest(table[:2], "y") + label_digest(table[2:], "y")) % 2**64 == label_digest(table, "y")


def test_an_empty_folder_is_no_labels_yet_but_an_absent_one_is_a_mistake(tmp_path):
    monitor = monitor_of(store(LOG, "csv", tmp_path), id="id", target="y", labels=str(tmp_path / "labels"))
    with pytest.raises(WhydriftError, match="No data file"):
        joined(monitor)
    (tmp_path / "labels").mkdir()
    assert joined(monitor) == ([None] * 4, ())


def test_absent_ids(labelled, tmp_path):
    with pytest.raises(WhydriftError, match="lack the column `y`"):
        joined(labelled([("a",)]))
    monitor = labelled([("a", 1)])
    store(LOG.drop(columns="id"), "parquet", tmp_path)
    assert joined(monitor) == ([None] * 4, (DataProblem("id", "missing", 4),))


def test_a_reference_of_its_own_holds_its_own_labels(labelled, tmp_path):
    training = Source(**store(pd.DataFrame({"y": [0, 1]}), "parquet", tmp_path, name="training"))
    rows = drain(open_log(labelled([("a", 1)]), {"y": BINARY}, None, training))[None]
    assert (values(rows, "y"), rows.problems) == ([0, 1], ())
