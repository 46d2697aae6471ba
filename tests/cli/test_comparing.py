import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.small_model import ROWS_A_DAY, scored_log, write_monitor


@pytest.fixture
def files(tmp_path):
    log = scored_log()
    log.head(14 * ROWS_A_DAY).to_parquet(tmp_path / "before.parquet")
    log.tail(ROWS_A_DAY).to_csv(tmp_path / "after.csv", index=False)
    return "before.parquet", "after.csv"


def test_two_formats_with_a_report_and_no_warehouse(whydrift, files, tmp_path):
    roles = "--prediction", "score", "--target", "churned"
    shown = whydrift("compare", *files, *roles, "--out", "report.html").stdout
    assert shown.startswith("fix_data (data)\n")
    assert all(words in shown for words in ("Suspects", "Mix and rate", "auc", "score (prediction)"))
    assert "income" in (tmp_path / "report.html").read_text()
    assert not (tmp_path / "warehouse.db").exists()


def test_the_settings_of_a_monitor(whydrift, files, tmp_path):
    monitor = write_monitor(tmp_path, segments=["plan"], columns={"hours": {"edges": [0]}})
    found = json.loads(whydrift("compare", *files, "--monitor", monitor, "--json").stdout)
    assert (found["verdict"]["action"], found["suspects"][0]["feature"]) == ("fix_data", "income")
    assert len({row["segment"] for row in found["performance"]}) == 3
    assert sum(row["feature"] == "hours" for row in found["feature_bins"]) == 2


def test_a_monitors_absent_and_excluded_labels(whydrift, tmp_path):
    log = scored_log(days=2)
    log.assign(churned=log["churned"].replace(0, np.nan)).to_parquet(tmp_path / "events.parquet")
    monitor = write_monitor(tmp_path, log=log, labels={"absent_means": 0, "exclude": {"plan": "pro"}})
    found = json.loads(whydrift("compare", "events.parquet", "events.parquet", "--monitor", monitor, "--json").stdout)
    free = log[log["plan"] == "free"]
    (auc,) = (row["value"] for row in found["performance"] if row["metric"] == "auc")
    assert auc == pytest.approx(roc_auc_score(free["churned"], free["score"]))


def test_with_no_option_every_column_but_the_time_is_a_feature(whydrift, files):
    found = json.loads(whydrift("compare", *files, "--json").stdout)
    assert {row["feature"] for row in found["feature_drift"]} == {"income", "hours", "plan", "churned", "score"}


def test_a_missing_file_or_column_is_named(whydrift, files):
    assert "absent.csv" in whydrift("compare", files[0], "absent.csv", status=1).stderr
    assert "did you mean `score`" in whydrift("compare", *files, "--prediction", "scor", status=1).stderr
