import csv

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from tests.operations.support import day, scored_log, write_monitor


def with_ids(log):
    return log.assign(key=[f"row {number}" for number in range(len(log))])


def on_the_day(log):
    return log["at"].dt.date == day(14)


@pytest.fixture
def rows(whydrift, tmp_path):
    def judged(log, out="rows.parquet", **keys):
        file = write_monitor(tmp_path, log, id="key", **keys)
        whydrift("run", file, "--day", day(14))
        whydrift("rows", file, "--day", day(14), "--out", out)
        return pd.read_parquet(out) if out.endswith(".parquet") else None

    return judged


def test_a_changed_segment_with_labels_from_another_file(rows, whydrift, tmp_path):
    log = with_ids(scored_log(15, changed_from=14))
    log[["key", "label"]].iloc[:-20].to_parquet(tmp_path / "labels.parquet")
    found = rows(log.drop(columns="label"), labels={"source": "labels.parquet"})
    north = log[on_the_day(log) & (log["region"] == "north")]
    assert set(found["key"]) <= set(north["key"])
    assert len(found) > 0.8 * len(north)
    whydrift("rows", "churn.yaml", "--day", day(14), "--out", "all.parquet", "--all")
    every, labelled = pd.read_parquet("all.parquet"), log[on_the_day(log)].iloc[:-20]
    assert every["at"].dt.tz_localize(None).tolist() == log[on_the_day(log)]["at"].tolist()
    assert (every["loss"].isna().sum(), every["suspect_segment"].count()) == (20, len(found))
    assert every["loss"].mean() == pytest.approx(log_loss(labelled["label"], labelled["score"]))


def test_a_broken_column_gives_its_broken_rows_and_text_stays_text(rows, whydrift, tmp_path):
    log = with_ids(scored_log(15)).astype({"x": str}).rename(columns={"z": "=z"})
    broken = on_the_day(log) & (log.index % 3 == 0)
    log.loc[broken, "x"] = np.resize(["=1+2", "@SUM(A1)", "\t-x", 'a,"b"\nc'], broken.sum())
    rows(log, "rows.csv", features={"numeric": ["x", "=z"]}, target=None)
    with (tmp_path / "rows.csv").open(newline="") as file:
        found = list(csv.DictReader(file))
    assert [row["key"] for row in found] == log["key"][broken].tolist()
    assert {row["x_as_stored"] for row in found} == {"'=1+2", "'@SUM(A1)", "'\t-x", 'a,"b"\nc'}
    assert [float(row["'=z"]) for row in found] == log["=z"][broken].tolist()

    def error(number, out):
        return whydrift("rows", "churn.yaml", "--day", day(number), "--out", out, status=1).stderr

    assert "no verdict for 2024-01-14" in error(13, "rows.csv")
    assert ".parquet or .csv" in error(14, "rows.xlsx")
    assert "the monitor's own data" in error(14, "churn.parquet")
    log[~on_the_day(log)].to_parquet("churn.parquet")
    assert "no rows for that day" in error(14, "rows.csv")


def test_a_column_whose_unit_changed_gives_every_row(rows):
    log = with_ids(scored_log(15))
    log["x"] = np.exp(log["x"]) * np.where(on_the_day(log), 100, 1)
    assert len(rows(log, target=None)) >= 0.95 * on_the_day(log).sum()


def test_classes_have_their_names(rows):
    log = with_ids(scored_log(15, rows=40))
    log = log.assign(cat=log["score"] / 2, dog=log["score"] / 2, fox=1 - log["score"])
    log["label"] = np.where(log["label"] == 1, np.resize(["cat", "dog"], len(log)), "fox")
    found = rows(log, task="multiclass", prediction={name: name for name in ("cat", "dog", "fox")})
    assert found["label"].tolist() == log["label"][on_the_day(log)].tolist()
    assert found["loss"].tolist() == pytest.approx([-np.log(row[row["label"]]) for _, row in found.iterrows()])
