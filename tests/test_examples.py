"""The examples, run as the docs say."""

import json
import re
import runpy
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest
from sklearn.decomposition import PCA
from typer.testing import CliRunner

from whydrift.cli.app import app

EXAMPLES = Path(__file__).parents[1] / "examples"
QUIET_THEN_CHANGED = ["ok"] * 3 + ["watch"] * 2 + ["retrain"] * 2


def whydrift(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def follow(task, tmp_path, start="2024-01-29", end="2024-02-04"):
    """The example's log and verdicts."""
    folder = shutil.copytree(EXAMPLES / task, tmp_path / task)
    runpy.run_path(folder / "write_log.py")
    whydrift("check", folder)
    verdicts = json.loads(whydrift("backfill", folder, "--start", start, "--end", end, "--json"))
    return pd.read_parquet(folder / "log.parquet"), pd.DataFrame(verdicts)


def test_the_tray_of_the_zeros_is_missed(tmp_path):
    log, verdicts = follow("clustering", tmp_path)
    assert verdicts.action.tolist() == QUIET_THEN_CHANGED
    assert re.match(f"Cluster {log.query('digit == 0').tray.mode()[0]} (all but )?vanished", verdicts.summary.iloc[-1])


def test_the_components_of_benign_biopsies_do_not_rebuild_malignant_ones(tmp_path):
    log, verdicts = follow("projection", tmp_path)
    assert verdicts.action.tolist() == QUIET_THEN_CHANGED
    assert "The reconstruction error is" in verdicts.summary.iloc[-1]

    measures = log.set_index("measured_at").filter(like="mean ")
    reference, day = measures.loc[:"2024-01-28"], measures.loc["2024-02-04"]
    reference, day = ((rows - reference.mean()) / reference.std(ddof=0) for rows in (reference, day))
    pca = PCA(3).fit(reference)
    query = "SELECT error FROM reconstruction WHERE method = 'pca' AND day = '2024-02-04'"
    (error,) = sqlite3.connect(tmp_path / "warehouse.db").execute(query).fetchone()
    assert error == pytest.approx(((day - pca.inverse_transform(pca.transform(day))) ** 2).to_numpy().mean())


def test_lists_served_backwards_page_and_scores_that_gain_a_constant_do_not(tmp_path):
    _, verdicts = follow("ranking", tmp_path)
    assert verdicts.action.tolist() == ["ok"] * 4 + ["fix_model"] * 3
    whydrift("report", "search", "--out", tmp_path / "report.html")
    assert "NDCG@10" in (tmp_path / "report.html").read_text()


def test_a_ring_is_named_before_its_labels_mature(tmp_path):
    log, verdicts = follow("fraud", tmp_path, "2024-02-25", "2024-02-26")
    assert verdicts.action.tolist() == ["ok", "investigate"]
    assert "country is BR and channel is app" in verdicts.summary[1]
    whydrift("rows", tmp_path / "fraud/payments.yaml", "--day", "2024-02-26", "--out", file := tmp_path / "ring.csv")
    ring = log[log["paid_at"] == "2024-02-26"].query("country == 'BR' and channel == 'app'")
    assert pd.read_csv(file)["payment_id"].tolist() == ring["payment_id"].tolist()
    whydrift("report", "payments", "--out", tmp_path / "report.html")
    assert f"{len(ring)} rows" in (tmp_path / "report.html").read_text()


def test_a_season_pages_nobody_and_promotions_that_stop_working_do(tmp_path):
    _, verdicts = follow("forecast", tmp_path, end="2024-02-25")
    assert set(verdicts.action[:-4]) <= {"ok", "watch"} and set(verdicts.cause[-4:]) == {"concept"}
    assert verdicts.action.iloc[-1] == "retrain" and "promotion is 'yes'" in verdicts.summary.iloc[-1]
    whydrift("report", "demand", "--out", tmp_path / "report.html")
    assert "<h3>Pinball loss" in (tmp_path / "report.html").read_text()


def test_a_classifier_that_logs_its_class_is_told_where_it_went_wrong(tmp_path):
    _, verdicts = follow("intent", tmp_path)
    assert verdicts.action.tolist() == ["ok"] * 2 + ["watch"] * 2 + ["retrain"] * 3
    assert "channel is 'chat'" in verdicts.summary.iloc[-1]
    whydrift("report", "tickets", "--out", tmp_path / "report.html")
    assert "billing" in (tmp_path / "report.html").read_text()
