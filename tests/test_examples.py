"""The examples, run as docs/structure.md says."""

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


def follow(task, tmp_path):
    """The example's log and verdicts."""
    folder = shutil.copytree(EXAMPLES / task, tmp_path / task)
    runpy.run_path(folder / "write_log.py")
    whydrift("check", folder)
    verdicts = json.loads(whydrift("backfill", folder, "--start", "2024-01-29", "--end", "2024-02-04", "--json"))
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
