import lzma
import shutil
import sqlite3

import pytest

import whydrift
from tests.small_model import BROKEN_DAY, contents
from tests.warehouse.keep_format import FORMATS
from whydrift.warehouse.schema import revisions


@pytest.mark.parametrize("revision", revisions())
def test_a_warehouse_of_each_format_is_opened_and_continued(revision, tmp_path):
    assert (FORMATS / revision).exists(), "Run: python -m tests.warehouse.keep_format"
    shutil.copytree(FORMATS / revision, tmp_path, dirs_exist_ok=True)
    (tmp_path / "warehouse.db").write_bytes(lzma.decompress((tmp_path / "warehouse.db.xz").read_bytes()))
    query = sqlite3.connect(tmp_path / "warehouse.db").execute
    verdicts = query("SELECT day, action, summary FROM verdicts ORDER BY day").fetchall()
    psi = dict(query("SELECT feature, psi FROM feature_drift WHERE day = '2024-01-20'"))
    ((version,),) = query("SELECT version FROM reference_versions")

    following = whydrift.run(tmp_path / "churn.yaml", "2024-01-21")
    assert (following.action, following.reference_version, following.incident_day) == ("watch", version, BROKEN_DAY)
    assert [(str(row["day"]), row["action"], row["summary"]) for row in contents()["verdicts"][:-1]] == verdicts

    assert whydrift.run(tmp_path / "churn.yaml", BROKEN_DAY).action == "fix_data"
    assert {row["feature"]: row["psi"] for row in contents(day=BROKEN_DAY)["feature_drift"]} == pytest.approx(psi)
