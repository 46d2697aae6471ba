"""What a user sees in the warehouse, whatever holds the rows."""

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
import yaml

import whydrift
from tests.sources.logs import store

ROWS_A_DAY, REFERENCE_DAYS = 600, 4
DAY = "2024-01-05"
ORDER = {
    "feature_drift": ["feature"],
    "feature_stats": ["feature"],
    "performance": ["segment", "metric"],
    "suspects": ["rank"],
    "suspect_segments": ["rank"],
    "verdicts": ["day"],
}


def scored_log():
    rng, rows = np.random.default_rng(0), ROWS_A_DAY * (REFERENCE_DAYS + 1)
    pay, member = rng.normal(size=rows).round(6), rng.random(rows) < 0.4
    chance = 1 / (1 + np.exp(-2 * pay - member))
    return pd.DataFrame(
        {
            "ts": pd.date_range("2024-01-01", periods=rows, freq=pd.Timedelta(days=1) / ROWS_A_DAY),
            "id": np.arange(rows),
            "net pay (€)": pay,
            "order": pd.array(rng.choice([1, 2, 3, None], rows), "Int64"),
            "member": member,
            "zip": rng.choice(["007", "07", "7", None], rows),
            "app": rng.choice(["4.1", "5.0"], rows),
            "score": chance.round(6),
            "churned": pd.array(np.where(rng.random(rows) < 0.1, None, rng.random(rows) < chance), "boolean"),
        }
    )


LOG = scored_log()
REFERENCE, TODAY = LOG[:-ROWS_A_DAY], LOG[-ROWS_A_DAY:]


def night(folder, source, **keys):
    """The day's tables, from a warehouse of its own."""
    folder.mkdir(exist_ok=True)
    monitor = {
        "name": "churn",
        "task": "binary",
        "source": source,
        "timestamp": "ts",
        "id": "id",
        "prediction": "score",
        "target": "churned",
        "features": {"numeric": ["net pay (€)", "order", "member"], "categorical": ["zip", "app"]},
        "segments": ["zip", "app"],
        "reference": {"start": "2024-01-01", "end": "2024-01-04"},
    }
    (file := folder / "churn.yaml").write_text(yaml.safe_dump(monitor | keys))
    whydrift.backfill(file, DAY, DAY, warehouse=(url := f"sqlite:///{folder}/results.db"))
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    tables = {name: pd.read_sql_table(name, engine).sort_values(by, ignore_index=True) for name, by in ORDER.items()}
    # The reference's version follows the source's settings.
    return {name: table.loc[:, ~table.columns.str.contains("version|_at$")] for name, table in tables.items()}


def assert_same(found, expected, names=tuple(ORDER)):
    for name in names:
        pd.testing.assert_frame_equal(found[name], expected[name], obj=name, rtol=1e-9)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    return night(folder, store(LOG, "parquet", folder))


def test_results_show_the_names_and_values_of_the_log(expected):
    stats = expected["feature_stats"].set_index("feature")
    assert stats.loc["net pay (€)", "mean"] == pytest.approx(TODAY["net pay (€)"].mean())
    assert stats.loc["order", "null_count"] == TODAY["order"].isna().sum()
    assert {"zip=007", "zip=07", "zip=7", "app=5.0"} <= set(expected["performance"]["segment"])
    assert expected["verdicts"]["action"].item() == "ok"


def test_every_format_gives_the_same_rows(stored, tmp_path, expected):
    assert_same(night(tmp_path, stored(LOG.sample(frac=1, random_state=0))), expected)


def test_a_spreadsheets_file_gives_the_same_rows(tmp_path, expected):
    text = LOG.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False, date_format="%d.%m.%Y %H:%M:%S")
    (tmp_path / "log.csv").write_text(f"Scores\n\n{text};;;;;;;;\n", "utf-8-sig", newline="\r\n")
    assert_same(night(tmp_path, "log.csv"), expected)


def test_a_change_of_storage_after_the_reference_is_no_drift(tmp_path, expected):
    reference = store(REFERENCE.astype({"zip": "category"}), "parquet", tmp_path, name="training")
    today = TODAY.astype({"member": int, "order": float, "app": float, "churned": float})
    assert_same(night(tmp_path, store(today, "sqlite", tmp_path), reference=reference), expected)


def test_labels_from_their_own_source_delivered_twice_give_the_same_rows(tmp_path, expected):
    labels = pd.concat([LOG, TODAY])[["id", "churned"]].astype({"id": float})
    labels["churned"] = labels["churned"].map({True: "yes", False: "no"})
    source = store(LOG.drop(columns="churned"), "parquet", tmp_path)
    assert_same(night(tmp_path, source, labels=store(labels, "csv", tmp_path, name="labels")), expected)


@pytest.mark.parametrize(
    ("today", "named"),
    [
        (TODAY.drop(columns="zip"), "zip"),
        (TODAY.assign(score=TODAY["score"] * 100), "score"),
        (TODAY.assign(order="three"), "order"),
        (TODAY.assign(ts=TODAY["ts"].astype(str).where(TODAY["id"] % 4 == 0, "soon")), "ts"),
    ],
    ids=["absent column", "percent for probability", "words for numbers", "unreadable times"],
)
def test_a_broken_input_is_named_and_the_rest_is_still_computed(tmp_path, today, named):
    (logs := tmp_path / "logs").mkdir()
    store(REFERENCE, "parquet", logs, name="before")
    store(today, "csv", logs, name="today")
    tables = night(tmp_path, "logs")
    assert tables["verdicts"]["action"].item() == "fix_data"
    assert named in tables["verdicts"]["summary"].item()
    assert tables["feature_drift"].set_index("feature").loc["app", "band"] == "stable"
