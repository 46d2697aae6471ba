"""Each detector of broken inputs, on a planted fault and on the honest change that looks most like it."""

import numpy as np
import pandas as pd
import pytest

from tests.scan.measuring import frame_of, monitor_of
from whydrift.pipeline.comparison import day_of_frame, reference_of_frame
from whydrift.reference.quality import QualityBaselines

ROWS = 1_000


def day(number):
    rng = np.random.default_rng(number)
    return pd.DataFrame(
        {
            "at": pd.Timestamp("2024-01-01") + pd.Timedelta(days=number),
            "amount": rng.lognormal(3, 0.5, ROWS),
            "rate": rng.choice([0.1, 1 / 3], ROWS),
            "gappy": np.where(rng.random(ROWS) < 0.1 + 0.2 * (number % 2), np.nan, rng.normal(size=ROWS)),
            "plan": rng.choice(["basic", "plus", "pro", "trial"], ROWS, p=[0.5, 0.3, 0.19, 0.01]),
            "order": [f"order {number} {at}" for at in range(ROWS)],
            "humid": rng.gamma(4, 12, ROWS) * (1 + 0.25 * np.sin(number)),
            "month": 1 + number // 7,
        }
    )


@pytest.fixture(scope="module")
def defect():
    log = pd.concat(map(day, range(14)))
    reference = reference_of_frame(monitor_of(features=list(log)[1:]), frame_of(log)).provide([QualityBaselines])

    def defect(name, change, share=1.0, rows=ROWS):
        today = day(20)[:rows]
        today[name] = change(today[name]) if share == 1 else today[name].mask(today.index < share * rows, change)
        scan, baseline = day_of_frame(reference, frame_of(today)).scan, reference[QualityBaselines].by_column[name]
        return baseline.defect(scan, name, reference.plan.bins[name], moved=True)

    return defect


@pytest.mark.parametrize(
    ("name", "change", "share", "kind", "evidence"),
    [
        ("amount", lambda x: np.nan, 0.3, "null", "amount is null in 30% of rows"),
        ("plan", lambda x: None, 0.3, "null", "plan is null in 30% of rows"),
        ("plan", lambda x: "PLUS", 0.2, "unseen", "in 20% of rows, such as"),
        ("amount", lambda x: 20.0, 0.4, "stuck", "amount is 20 in 40% of rows"),
        ("plan", lambda x: "trial", 0.6, "stuck", "trial"),
        ("amount", lambda x: x * 100, 1.0, "unit", "times its usual size"),
        ("amount", lambda x: x * 0.6, 1.0, "unit", "times its usual size"),
        ("humid", lambda x: x / 10, 1.0, "unit", "times its usual size"),
        ("amount", lambda x: x + 5_000, 0.1, "range", "in 10% of rows"),
    ],
)
def test_a_fault_is_named_with_its_share(defect, name, change, share, kind, evidence):
    found = defect(name, change, share)
    assert (found.kind, found.share) == (kind, pytest.approx(share, abs=0.02)) and evidence in found.evidence


@pytest.mark.parametrize(
    ("name", "change", "share"),
    [
        pytest.param("amount", lambda x: x, 1.0, id="an ordinary day"),
        pytest.param("gappy", lambda x: np.nan, 0.2, id="nulls that the reference has on some days"),
        pytest.param("order", lambda x: x, 1.0, id="new ids"),
        pytest.param("plan", lambda x: "gold", 0.01, id="a few rows of a new category"),
        pytest.param("plan", lambda x: "basic", 0.5, id="more of a common category"),
        pytest.param("amount", lambda x: x + 15, 1.0, id="a shift"),
        pytest.param("amount", lambda x: x * 1.2, 1.0, id="growth"),
        pytest.param("humid", lambda x: x * 0.5, 1.0, id="weather"),
        pytest.param("month", lambda x: x, 1.0, id="a new month"),
        pytest.param("rate", lambda x: x.astype("float32"), 1.0, id="another precision"),
    ],
)
def test_honest_change_is_no_defect(defect, name, change, share):
    assert defect(name, change, share) is None


def test_a_handful_of_rows_shows_nothing(defect):
    assert defect("amount", lambda x: np.nan, rows=5) is None


def test_only_a_value_that_fills_a_varying_column_is_a_loss(defect):
    assert [defect("amount", lambda x: 20.0, share).is_loss for share in (0.4, 1.0)] == [False, True]
