"""Embeddings and texts, in a log of reviews on five subjects whose truth is known."""

import json
import sqlite3
import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from scipy.special import expit
from scipy.stats import ortho_group

import whydrift
from tests.scan.measuring import in_batches_of, monitor_of
from whydrift.analyses.drift import measure_drift
from whydrift.analyses.folding import fold
from whydrift.errors import WhydriftError
from whydrift.pipeline.comparison import day_of_frame, reference_of_frame
from whydrift.reference.quality import QualityBaselines
from whydrift.setup import draft_monitor

SUBJECTS = [
    "refund money return chargeback",
    "delivery courier parcel late",
    "battery charger power cable",
    "size fit sleeve fabric",
    "price discount coupon cheap",
]
FILLER = np.array([f"word{at}" for at in range(400)])
ROWS, DIMENSIONS, DAYS = 500, 48, 14
CENTRES = np.random.default_rng(0).normal(size=(len(SUBJECTS), DIMENSIONS))
EFFECTS = np.array([1.5, -1, 0.5, -0.5, 0])


@cache
def day(number, mix=(0.2, 0.2, 0.2, 0.2, 0.2)):
    rng = np.random.default_rng(number)
    subject, x = rng.choice(len(SUBJECTS), ROWS, p=mix), rng.normal(size=ROWS)
    vectors, score = CENTRES[subject] + rng.normal(0, 0.5, (ROWS, DIMENSIONS)), expit(1.5 * x + EFFECTS[subject])
    reviews = [
        " ".join([*rng.choice(SUBJECTS[each].split(), 3), *FILLER[rng.zipf(1.3, rng.integers(4, 30)) % len(FILLER)]])
        + f", says zebulon{number}x{at}@example.com"
        for at, each in enumerate(subject)
    ]
    log = {"x": x, "vector": list(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)), "review": reviews}
    log |= {"score": score, "label": 1 * (rng.random(ROWS) < score), "subject": subject}
    return pd.DataFrame(log).assign(at=pd.Timestamp("2024-01-01") + pd.Timedelta(days=number))


def reference_rows():
    return pd.concat(map(day, range(DAYS)), ignore_index=True)


def changed(name, change, share=1.0):
    today = day(DAYS)
    return today.assign(**{name: [change(old) if at < share * ROWS else old for at, old in enumerate(today[name])]})


@pytest.fixture(scope="module")
def reference():
    monitor = monitor_of(features={"numeric": ["x"], "embedding": ["vector"], "text": ["review"]})
    return reference_of_frame(monitor, reference_rows()).provide([QualityBaselines])


def examined(reference, rows):
    """The band and the defect of each feature."""
    today = day_of_frame(reference, rows)
    drift = fold(reference.monitor, measure_drift(reference, today)).tables["feature_drift"]
    assert sorted(row["feature"] for row in drift) == ["review", "score", "vector", "x"]
    quality, bins = reference[QualityBaselines].by_column, reference.plan.bins
    defects = {name: quality[name].defect(today.scan, name, bins[name], True) for name in ("vector", "review")}
    return {row["feature"]: row["band"] for row in drift}, {name: each for name, each in defects.items() if each}


@pytest.mark.parametrize(
    "spelt",
    [
        np.float64,
        np.float16,
        lambda v: json.dumps(v.round(5).tolist()),
        lambda v: "{" + ",".join(map(str, v)) + "}",
        str,
    ],
    ids=["float64", "float16", "json", "postgres", "numpy"],
)
def test_an_ordinary_day_is_quiet_however_it_is_stored(reference, spelt):
    bands, defects = examined(reference, changed("vector", spelt))
    assert set(bands.values()) == {"stable"} and not defects


def test_other_subjects_are_drift_and_no_defect(reference):
    bands, defects = examined(reference, day(DAYS, (0.7, 0.1, 0.1, 0.05, 0.05)))
    assert (bands["vector"], bands["review"], defects) == ("major", "major", {})


ROTATION = ortho_group.rvs(DIMENSIONS, random_state=0)


@pytest.mark.parametrize(
    ("name", "change", "share", "evidence"),
    [
        ("vector", lambda v: 0 * v, 0.2, "is all zeros in 20% of rows"),
        ("vector", lambda v: v[:32], 0.3, "does not have its 48 dimensions in 30% of rows"),
        ("vector", lambda v: None, 0.3, "is empty in 30% of rows"),
        ("vector", lambda v: np.r_[np.nan, v[1:]], 0.3, "other than finite numbers in 30% of rows"),
        ("vector", lambda v: 7 * v, 0.5, "a norm of about 7 instead of 1 in 50% of rows"),
        ("vector", lambda v: ROTATION @ v, 1, "another encoder"),
        ("vector", lambda v: day(0)["vector"][0], 0.6, "one and the same vector in 60% of rows"),
        ("review", lambda text: " ", 0.3, "is empty in 30% of rows"),
        ("review", lambda text: text[:40], 0.4, "exactly 40 characters in 40% of rows"),
        ("review", lambda text: " ".join(text.split()[:8]), 1, "looks cut"),
        ("review", lambda text: text[::-1], 1, "another language"),
    ],
)
def test_breakage_is_named(reference, name, change, share, evidence):
    bands, defects = examined(reference, changed(name, change, share))
    assert list(defects) == [name] and evidence in defects[name].evidence and bands[name] == "major"


def test_batches_and_order_change_no_figure(reference, monkeypatch):
    in_batches_of(monkeypatch, 777)
    again = reference_of_frame(reference.monitor, reference_rows()[::-1])
    assert again.scan.sample.rows.equals(reference.scan.sample.rows)


def test_wide_noise_is_quiet_in_flat_memory_and_a_shift_is_major():
    def noise(rows, shift=0.0):
        values = np.random.default_rng(rows).standard_normal(rows * 1_536, np.float32) + np.float32(shift)
        return pa.table({"x": pa.FixedSizeListArray.from_arrays(values, 1_536), "score": np.full(rows, 0.5)})

    def band(rows):
        drift = fold(reference.monitor, measure_drift(reference, day_of_frame(reference, rows))).tables["feature_drift"]
        return next(row["band"] for row in drift if row["feature"] == "x")

    reference, large = reference_of_frame(monitor_of(), noise(1_500)), noise(20_000)
    tracemalloc.start()
    ordinary, peak = band(large), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (ordinary, band(noise(300, 5))) == ("stable", "major") and peak < large.nbytes


def test_from_a_log_to_the_subject_on_which_the_model_fails(tmp_path):
    def flipped(rows):
        return rows.assign(label=rows["label"].where(rows["subject"] != 0, 1 - rows["label"]))

    broken = day(DAYS + 2).assign(vector=lambda rows: [0 * each for each in rows["vector"]])
    log = pd.concat([reference_rows(), day(DAYS), flipped(day(DAYS + 1)), broken]).drop(columns="subject")
    log.assign(vector=[json.dumps(each.tolist()) for each in log["vector"]]).to_csv(tmp_path / "log.csv", index=False)
    keys = yaml.safe_load(draft_monitor(tmp_path / "log.csv"))
    assert keys["features"] == {"numeric": ["x"], "embedding": ["vector"], "text": ["review"]}
    keys["reference"]["end"] = "2024-01-14"
    (file := tmp_path / "both.yaml").write_text(yaml.safe_dump(keys))
    assert whydrift.run(file, "2024-01-15").action == "ok"
    verdict = whydrift.run(file, "2024-01-17")
    assert verdict.action == "fix_data" and "vector is all zeros" in verdict.summary

    file.write_text(yaml.safe_dump(keys | {"name": "words", "features": ["x", "review"]}))
    assert whydrift.run(file, "2024-01-16").cause == "concept"
    with sqlite3.connect(tmp_path / "warehouse.db") as database:
        assert set(database.execute("SELECT model, feature FROM suspects WHERE rank = 1")) >= {
            ("log", "vector"),
            ("words", "review"),
        }
        (rule,) = database.execute("SELECT description FROM suspect_segments WHERE model = 'words'").fetchone()
        assert "refund" in rule and "courier" not in rule
        assert "zebulon" not in "".join(database.iterdump())


@pytest.mark.parametrize(
    ("values", "features", "fix"),
    [
        (lambda at: [at, 1.0], {"numeric": ["x"]}, "`features.embedding`"),
        (lambda at: f"[{at}, 1.0]", {"categorical": ["x"]}, "`features.embedding`"),
        (lambda at: f"[{at}, 1.0]", {"numeric": ["x", "z"]}, "no value of `x`"),
        (lambda at: [1] * (at % 9), ["x"], "`features.embedding`"),
        (lambda at: {"age": at}, ["x"], "`x.field`"),
        (lambda at: bytes([255, at % 256]) * 99, ["x"], "holds bytes"),
        (lambda at: "words", {"embedding": ["x"]}, "no embedding"),
        (lambda at: np.ones(8_193), {"embedding": ["x"]}, "the limit is 8,192"),
        (lambda at: "", {"text": ["x"]}, "empty in the reference"),
    ],
)
def test_what_cannot_be_monitored_is_refused(values, features, fix):
    rows = pd.DataFrame({"x": list(map(values, range(100))), "z": range(100)})
    with pytest.raises(WhydriftError, match=fix):
        whydrift.compare(rows, rows, features=features)


def test_compare_finds_a_text_without_spaces_and_says_what_it_left_out():
    def log(seed, shares):
        rng, subjects = np.random.default_rng(seed), ["退款钱还给我们吧", "快递太慢包裹丢失"]
        texts = ["".join(rng.choice(list(each), 20)) for each in rng.choice(subjects, ROWS, p=shares)]
        return pd.DataFrame({"review": texts, "tags": [["a", "b"]] * ROWS})

    result = whydrift.compare(log(0, [0.5, 0.5]), log(1, [0.95, 0.05]))
    assert result.drift["band"].to_dict() == {"review": "major"} and "`tags` is no feature" in str(result)


def test_psi_alone_sees_a_shifted_embedding_and_another_language():
    after = changed("review", lambda text: text[::-1]).assign(vector=lambda rows: [v + 1 for v in rows["vector"]])
    assert (whydrift.psi(day(0)[["vector", "review"]], after) > 0.25).all()
