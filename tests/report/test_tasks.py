"""Reports of what the real analyses find, for each task."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

import whydrift
from tests.browser import PHONE, drawn
from tests.report.planted import embedded
from whydrift.report.pages import warehouse_report

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

ROWS_A_DAY, LAST = 400, pd.Timestamp("2024-01-14")
TASKS = {
    "binary": (
        {"prediction": "score", "target": "label"},
        "AUC",
        ["Calibration", "target's distribution", "AUC by model version"],
    ),
    "multiclass": (
        {"prediction": {0: "rest", 1: "score"}, "target": "label"},
        "Accuracy",
        ["Confusion matrix", "Each class"],
    ),
    "regression": ({"prediction": "a", "target": "b"}, "RMSE", ["Principal components", "correlations that moved"]),
    "clustering": ({"prediction": "cluster"}, "Silhouette", ["Each cluster", "Silhouette of the rows"]),
    "projection": ({}, "Reconstruction error", ["Components (PCA)", "Cosine with the reference"]),
}


@pytest.fixture
def log():
    rng, size = np.random.default_rng(0), 14 * ROWS_A_DAY
    cluster = rng.integers(3, size=size)
    a = rng.normal(3 * (cluster - 1))
    score = 1 / (1 + np.exp(-a))
    return pd.DataFrame(
        {"at": pd.date_range(end=LAST, periods=14).repeat(ROWS_A_DAY), "id": [f"row-{n}" for n in range(size)]}
        | {"a": a, "c": rng.normal(a), "d": rng.normal(size=size), "b": rng.normal(a), "cluster": cluster}
        | {"score": score, "rest": 1 - score, "label": (rng.random(size) < score).astype(float)}
        | {"plan": rng.choice(["free", "paid"], size), "version": rng.choice(["v1", "v2"], size)}
    )


@pytest.fixture
def report_of(tmp_path, warehouse):
    def report(log, task="binary", **more):
        log.to_parquet(tmp_path / "log.parquet")
        keys = {"name": "model", "task": task, "source": {"path": "log.parquet"}, "timestamp": "at", "id": "id"}
        keys |= {"features": ["a", "c", "d"], "segments": ["plan"], "model_version": "version"}
        keys |= {"reference": {"start": "2024-01-01", "end": "2024-01-11"}}
        (tmp_path / "model.yaml").write_text(yaml.safe_dump(keys | TASKS[task][0] | more))
        whydrift.backfill(tmp_path / "model.yaml", "2024-01-13", LAST.date())
        return warehouse_report(warehouse, ["model"], LAST.date())

    return report


@pytest.mark.parametrize("task", TASKS)
def test_each_task_has_its_own_metric_and_panels(log, report_of, visit, task):
    _, metric, panels = TASKS[task]
    html = report_of(log, task)
    assert "row-1" not in html + json.dumps(embedded(html))
    page = visit(html, PHONE)
    expect(page.get_by_role("img", name=f"{metric} by day").first.locator("svg")).to_be_visible()
    for title in panels:
        expect(page.get_by_role("heading", name=title).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


def test_a_text_and_an_embedding_have_one_row_each(log, report_of, visit):
    rng = np.random.default_rng(2)
    words = np.array(["refund", "parcel", "late", "great", "broken", "thanks", "price", "size"])
    log["c"] = list(np.full((len(log), 4), 3.0) + rng.normal(0, 0.01, (len(log), 4)))  # a norm of 6
    log["d"] = [" ".join(each) for each in rng.choice(words, (len(log), 6))]
    page = visit(report_of(log, features={"numeric": ["a"], "embedding": ["c"], "text": ["d"]}), fragment="#feature=c")
    assert sorted(page.locator("summary .name").all_text_contents()) == ["a", "cembedding", "dtext", "scoreprediction"]
    cells = page.get_by_role("row", name="Mean norm").locator(".figure").all_inner_texts()
    assert list(map(float, cells)) == pytest.approx([6, 6], abs=0.01)


def test_drift_that_every_day_has_is_called_usual(log, report_of, visit):
    weather = np.random.default_rng(1).normal(size=14).repeat(ROWS_A_DAY)
    expect(visit(report_of(log.assign(d=weather))).locator(".tiles")).to_contain_text("1 major; all as usual")


def test_a_day_without_labels_shows_no_measured_figure(log, report_of, visit):
    page = visit(report_of(log.assign(label=log["label"].mask(log["at"] == LAST))))
    expect(page.locator(".tiles")).to_contain_text("no labels")
    expect(page.locator(".tiles .value").first).to_contain_text("estimated")
    expect(page.locator("[data-section=performance]")).to_contain_text("AUC was not computed")


def test_a_day_without_rows_says_so(log, report_of, visit):
    page = visit(report_of(log[log["at"] < LAST]))
    expect(page.locator(".status")).to_contain_text("No data")
    expect(page.locator("summary .psi")).to_have_text(["not computed"] * 4)


def test_a_comparison_shows_in_a_notebook(log, visit):
    reference, current = log[:3000], log[3000:]
    current = current.assign(d=current["d"].mask(current.index % 2 == 0))
    keys = {"features": ["a", "c", "d"], "prediction": "score", "target": "label", "task": "binary"}
    cell = whydrift.compare(reference, current, **keys)._repr_html_()
    frame = visit(f"<!doctype html>{cell}").frame_locator("iframe")
    frame.get_by_role("searchbox").fill("d")
    expect(frame.locator("summary")).to_contain_text("major")
    if not frame.locator("details[open]").count():
        frame.locator("summary bdi").click()
    expect(drawn(frame).get_by_role("img", name="Histogram of d")).to_contain_text("null")
    expect(frame.get_by_role("row", name="Null")).to_have_text("Null0%50%")
