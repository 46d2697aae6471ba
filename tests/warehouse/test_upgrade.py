"""formats/0001-incident was written in format 0001, night by night to 20 January, with labels a day late.

Outcomes in the north flip on the 15th and stay so. The incident is open, was told, and has its retraining request.
"""

import lzma
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import whydrift
from tests.operations.support import day, receiving
from tests.pipeline.life import stored
from tests.warehouse.keep_format import FORMATS


@pytest.mark.parametrize("gained", [[14], range(14, 20)], ids=["a day before the incident", "every day"])
def test_an_open_incident_goes_on_with_no_second_page_or_request(tmp_path, monkeypatch, gained):
    shutil.copytree(FORMATS / "0001-incident", tmp_path, dirs_exist_ok=True)
    (tmp_path / "warehouse.db").write_bytes(lzma.decompress((tmp_path / "warehouse.db.xz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "warehouse.db")) as old:
        names = {name for (name,) in old.execute("select name from sqlite_master where type = 'table'")}
        queries = {}
        for name in sorted(names - {"whydrift_version", "incidents"}):
            columns = [row[1] for row in old.execute(f"pragma table_info({name})")]
            whole = f" where day not in {(*(str(day(each)) for each in gained), str(day(19)))}" * ("day" in columns)
            queries[name] = "select " + ", ".join(f'"{column}"' for column in columns) + f" from {name}{whole}"
        before = {name: set(old.execute(query)) for name, query in queries.items()}
        ((opened,),) = old.execute("select day from incidents where resolved_day is null")

    log = pd.read_parquet(tmp_path / "churn.parquet")
    late = log[log["at"].dt.date.isin(map(day, gained))].drop_duplicates("at")
    log = pd.concat([log, late.assign(z=0.05)])
    with receiving() as receiver:
        monkeypatch.setenv("HOOK", receiver.url)
        for night in range(20, 23):
            log.assign(label=log.label.where(log["at"].dt.date < day(night))).to_parquet(tmp_path / "churn.parquet")
            assert whydrift.run(tmp_path / "churn.yaml", day(night)).incident_state == "ongoing"
    assert receiver.messages == []
    assert len(whydrift.retrain_requests("churn")) == 1
    assert stored("select day, action, resolved_day from incidents") == [(opened, "retrain", None)]
    assert [name for name, rows in before.items() if not rows <= set(stored(queries[name]))] == []
    assert len(stored("select * from reference_versions")) == 1
