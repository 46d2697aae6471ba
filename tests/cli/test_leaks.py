"""Nothing that few rows hold, and no password, gets out."""

import stat
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest

from tests.operations.support import receiving
from tests.small_model import contents, scored_log, write_monitor
from whydrift.base.privacy import shape
from whydrift.base.rows import merge_problems
from whydrift.sources.examples import unknown_labels


@pytest.mark.parametrize(
    ("value", "expected"),
    [("ana.díaz7@example.com", "a.a9@a.a"), ("31/01/2024", "99/99/9999"), ("$1,200 😀", "$9,999 a"), ("東京", "a")],
)
def test_a_shape_keeps_the_form_alone(value, expected):
    assert shape(value) == shape(expected) == expected


def test_a_label_is_named_by_its_rows_in_all_batches():
    parts = [unknown_labels("y", pa.array(labels)) for labels in (["open"] * 9, ["pending"] * 20, ["open", "void"])]
    assert [part.example for part in parts] == ["a", "pending", "a"]
    for order in permutations(parts):
        assert [(each.count, each.example) for each in merge_problems(order)] == [(31, "open")]


def test_a_new_warehouse_is_its_owners_alone(whydrift, tmp_path):
    whydrift("run", write_monitor(tmp_path, source="absent.parquet"), status=1)
    assert stat.S_IMODE((tmp_path / "warehouse.db").stat().st_mode) == 0o600


@pytest.mark.parametrize("command", ["run", "check", "status", "init"])
def test_a_url_in_place_of_a_file_is_shown_without_its_password(whydrift, command):
    assert "hunter2" not in whydrift(command, "postgresql://me:hunter2@127.0.0.1:1/logs", status=1).output


def test_no_value_that_few_rows_hold_is_in_a_table_message_or_report(whydrift, tmp_path):
    log = scored_log(days=15, rows=300).astype({"hours": str})
    today = np.arange(14 * 300, len(log))
    log.loc[today[:150], "hours"] = "zelda@example.com"
    log.loc[today[:120], "plan"] = [f"zelda {number // 2}" for number in range(120)]
    log.loc[today[120:160], "plan"] = "trial"
    log.loc[:6, "plan"] = "zelda of old"
    log["churned"] = log["churned"].astype(str).mask(log.index.isin(today[-12:]), "pending")
    features = {"numeric": ["income", "hours"], "categorical": ["plan"]}
    with receiving() as receiver:
        file = write_monitor(tmp_path, log=log, features=features, segments=["plan"], notify=receiver.url)
        shown = whydrift("run", file, "--day", "2024-01-15").output + whydrift("status", "--json").output
    whydrift("report", "--out", "report.html")
    tables = {name: rows for name, rows in contents().items() if name != "reference_parts"}
    outputs = {"shown": shown, "told": receiver.messages, "report": (tmp_path / "report.html").read_text(), **tables}
    assert [name for name, output in outputs.items() if "zelda" in str(output)] == []
    assert [row["example"] for row in tables["data_problems"]] == ["pending", "a@a.a"]
    assert receiver.messages and "trial" in str(tables["feature_stats"])
    scored = {row["segment"]: row["scored_count"] for row in tables["performance"]}
    assert scored["plan=trial"] == 40
    assert sum(scored.values()) == 2 * scored["all"]
