import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.analyses.structure.logs import backfill, day_text, frame
from whydrift.analyses.structure.rank_changes import FeatureRanking, rank_changes

ZIPS = np.array([f"z{code:02}" for code in range(20)])
CHANGED_ZIPS = ["z03", "z11", "z16"]
MINOR = [f"x{axis}" for axis in range(11)]
SUNDAY = 20


def customers(rng, income_logged=True, zips_changed=False, rows=1000):
    """Income drives churn, and the zip code nearly tells the income. The model falls back on it."""
    codes, minor = rng.integers(20, size=rows), rng.normal(size=(rows, 11))
    by_zip = (codes - 9.5) / 6
    income, rest = by_zip + rng.normal(0, 0.45, rows), minor.sum(axis=1) * 0.35
    truth = -1.5 * income + rest - 1 + 3.5 * (zips_changed & np.isin(ZIPS[codes], CHANGED_ZIPS))
    return frame(
        minor,
        income=income if income_logged else np.nan,
        zip=ZIPS[codes],
        token=rng.integers(10**9, size=rows).astype(str),
        score=expit(-1.5 * (income if income_logged else by_zip) + rest - 1),
        churned=(rng.random(rows) < expit(truth)).astype(float),
    )


def watch(folder, days, first=SUNDAY - 2, **keys):
    features = {"numeric": ["income", *MINOR], "categorical": ["zip", "token"]}
    monitor = {"task": "binary", "prediction": "score", "target": "churned", "features": features}
    return backfill(folder, days, 14, first, **monitor | keys)


def story(rng, **fault):
    return [customers(rng) for _ in range(14)] + [customers(rng, **fault) for _ in range(7)]


def test_income_stops_being_logged_and_zip_takes_its_place(tmp_path, rng):
    outcome = watch(tmp_path, story(rng, income_logged=False))
    ranking = outcome["feature_importance"].set_index("feature")
    assert set(ranking.day) == {day_text(SUNDAY)}
    assert set(ranking.basis) == {"labels"}
    assert ranking.share.sum() == pytest.approx(1)
    assert (ranking.reference_rank["income"], ranking["rank"]["zip"], ranking.share["income"]) == (1, 1, 0)
    assert ranking.change["income"] == "left"
    assert ranking.change["zip"] in ("entered", "rose")
    assert ranking.counterpart.dropna().to_dict() == {"income": "zip", "zip": "income"}
    assert ranking.share["token"] < 0.01

    auc = outcome["performance"].query("segment == 'all' and metric == 'auc'")  # one day's has an error of 0.013
    assert auc.value.mean() == pytest.approx(auc.reference_value.mean(), abs=0.04)
    verdict = outcome.on("verdicts", SUNDAY).iloc[0]
    assert (verdict.action, verdict.cause) == ("fix_data", "data")
    assert outcome.on("suspects", SUNDAY).feature[0] == "income"


def test_zip_rises_because_churn_changed_in_some_codes(tmp_path, rng):
    outcome = watch(tmp_path, story(rng, zips_changed=True))
    ranking = outcome["feature_importance"].set_index("feature")
    assert ranking.change["zip"] in ("entered", "rose")
    assert ranking["rank"]["income"] <= 2
    assert ranking.counterpart["zip"] != "income"
    assert pd.isna(ranking.change["income"])

    verdict = outcome.on("verdicts", SUNDAY).iloc[0]
    assert (verdict.action, verdict.cause) == ("retrain", "concept")
    assert outcome.on("suspects", SUNDAY).feature[0] == "zip"
    (condition,) = json.loads(outcome.on("suspect_segments", SUNDAY).conditions[0])
    assert (condition["column"], condition["op"], sorted(condition["value"])) == ("zip", "in", CHANGED_ZIPS)


def test_without_labels_the_score_is_explained(tmp_path, rng):
    def scored():
        points = rng.normal(size=(500, 3))
        return frame(points, score=2 * points[:, 0] + points[:, 1])

    outcome = backfill(tmp_path, [scored() for _ in range(14)], 7, 13, task="regression", prediction="score")
    ranking = outcome["feature_importance"]
    assert set(ranking.basis) == {"score"}
    assert ranking.share.tolist() == pytest.approx([0.8, 0.2, 0], abs=0.03)  # as the squares of the coefficients
    assert ranking.lower[0] < ranking.share[0] < ranking.upper[0]


def test_near_ties_swap_places_but_are_not_news(tmp_path, rng):
    days = [customers(rng, rows=500) for _ in range(35)]
    outcome = watch(tmp_path, days, first=SUNDAY)
    ranking = outcome["feature_importance"]
    assert ((ranking["rank"] <= 10) != (ranking.reference_rank <= 10)).any()
    assert ranking.change.isna().all()
    assert outcome.findings.empty


def test_a_log_that_rests_at_weekends_is_ranked_on_friday(tmp_path, rng):
    days = [customers(rng, rows=0 if number % 7 > 4 else 300) for number in range(21)]
    assert set(watch(tmp_path, days)["feature_importance"].day) == {day_text(SUNDAY - 2)}


def test_a_thin_week_says_so(tmp_path, rng):
    ranking = watch(tmp_path, [customers(rng, rows=10) for _ in range(21)], SUNDAY)["feature_importance"]
    assert ranking["rank"].isna().all()
    assert set(ranking.reason) == {"the week has fewer than 200 scored rows"}


def test_a_newcomer_pushes_out_the_tenth():
    names, before = tuple("abcdefghijk"), np.array([*range(20, 10, -1), 1.0])
    rankings = (FeatureRanking(names, values, np.full(11, 0.1)) for values in (np.r_[before[:-1], 30], before))
    rows = rank_changes(*rankings, {}).tables["feature_importance"]
    changes = {row["feature"]: (row["change"], row["counterpart"]) for row in rows if "change" in row}
    assert changes == {"k": ("entered", "j"), "j": ("left", "k")}


def supplied(folder, rng, text):
    (folder / "own.csv").write_text(text)
    return watch(folder, [customers(rng, rows=50) for _ in range(21)], SUNDAY, importance={"source": "own.csv"})


def test_a_teams_own_importances_are_compared_with_those_of_the_reference(tmp_path, rng):
    versions = {"2023-12-01": [1, 1], "2024-01-10": [90, 10], "2024-01-20": [20, 80], "2024-02-01": [1, 0]}
    rows = [(day, *pair) for day, values in versions.items() for pair in zip(["income", "zip"], values, strict=True)]
    text = pd.DataFrame(rows, columns=["Day", "Feature", "Importance"]).to_csv(index=False)
    ranking = supplied(tmp_path, rng, text)["feature_importance"]
    assert ranking[["feature", "rank", "share", "reference_share", "change", "basis"]].to_numpy().tolist() == [
        ["income", 2, 0.2, 0.9, "fell", "supplied"],
        ["zip", 1, 0.8, 0.1, "rose", "supplied"],
    ]


def test_coefficients_count_by_their_z_scores(tmp_path, rng):
    text = "feature,coefficient,standard_error\nincome,-0.003,0.0001\nzip,5,0.5\n"
    ranking = supplied(tmp_path, rng, text)["feature_importance"]
    assert ranking.share.tolist() == pytest.approx([0.75, 0.25])
    assert ranking.coefficient.tolist() == [-0.003, 5]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("feature,weight\nincome,1\n", "need rows with `feature`"),
        ("feature,importance\nincome,1\nincome,2\n", "twice"),
        ("feature,coefficient,standard_error\nincome,1,0\n", "standard error above zero"),
        ("day,feature,importance\nsoon,income,1\n", "not a day"),
    ],
)
def test_unusable_importances_cost_no_verdict(tmp_path, rng, text, words):
    outcome = supplied(tmp_path, rng, text)
    assert words in outcome["verdicts"].summary[0]
    assert outcome["feature_importance"]["rank"].isna().all()
