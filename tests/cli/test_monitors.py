import json

import yaml

from tests.small_model import scored_log, write_monitor


def test_from_a_log_to_a_verdict(whydrift, tmp_path):
    scored_log(days=19).to_csv("churn.csv", index=False)
    assert yaml.safe_load(whydrift("init", "churn.csv").stdout)["target"] == "churned"
    whydrift("init", "churn.csv", "--out", "monitors/churn.yaml")
    assert "churn: ok" in whydrift("check", "monitors").stdout
    assert not (tmp_path / "warehouse.db").exists()
    assert "churn  2024-01-19  ok" in whydrift("run", "monitors", "--day", "2024-01-19").stdout


def test_init_overwrites_nothing(whydrift, tmp_path):
    before = (monitor := write_monitor(tmp_path)).read_text()
    assert "exists already" in whydrift("init", "churn.parquet", "--out", monitor, status=1).stderr
    assert monitor.read_text() == before


def test_check_fails_on_an_error_and_passes_on_a_warning(whydrift, tmp_path):
    leaky = write_monitor(tmp_path, "leaky", features=["income", "churned"])
    assert "warning: `churned` is the target" in whydrift("check", leaky).stdout
    write_monitor(tmp_path, "misspelt", features=["incom"])
    (tmp_path / "unreadable.yaml").write_text("name: [")
    checks = json.loads(whydrift("check", tmp_path, "--json", status=1).stdout)
    assert [(check["model"], check["ok"]) for check in checks] == [("leaky", True), ("misspelt", False)]
    assert "did you mean `income`" in whydrift("check", "misspelt.yaml", status=1).stdout
