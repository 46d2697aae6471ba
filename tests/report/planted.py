"""Warehouse rows with a known story, as large as a test asks for."""

import base64
import gzip
import json
import re
from datetime import date

import numpy as np

from whydrift.base.days import ONE_DAY, DayRange
from whydrift.base.findings import PAGES
from whydrift.warehouse.tables.verdicts import incidents
from whydrift.warehouse.writing import replace_days

LAST_DAY = date(2024, 6, 30)  # a Sunday
BAD_DAYS = 4
METRICS = "auc gini ks log_loss brier calibration_error accuracy precision recall f1".split()  # noqa: SIM905
CAUSES = {"retrain": "concept", "fix_model": "model"}
SUMMARY = "AUC fell to 0.700 from 0.800, because income is null in 41% of rows."
EVIDENCE = "income is null in 41% of rows, usually 0.2%"


def plant(
    warehouse,
    model="churn",
    *,
    days=40,
    features=20,
    regions=3,
    action="fix_data",
    name="income",
    last=LAST_DAY,
    detailed=6,
):
    """`name` breaks in the last days, and the metrics fall in region r1, on the plan `free`.

    Version v2 arrives 20 days before the end and a new reference 10 days before it. The day 7 before it never ran.
    The last `detailed` days have histograms.
    """
    rng = np.random.default_rng(0)
    names = [name, *(f"feature_{number}" for number in range(1, features))]
    analysed, judged = {}, {}
    for day in DayRange.ending(last, days):
        ago = (last - day).days
        if ago == 7:
            continue
        bad = ago < BAD_DAYS and action != "ok"
        analysed[day] = {
            "days": [
                {"task": "binary", "reference_version": "b" if ago <= 10 else "a", "pooled_days": 1}
                | {"row_count": 1000, "labelled_count": 1000, "labelled_share": 1.0}
            ],
            "feature_drift": _drift(rng, names, bad),
            "performance": _performance(rng, regions, name, bad, "v2" if ago <= 20 else "v1"),
            "loss_changes": [
                {"metric": "log_loss", "reference_loss": 0.4, "loss": 0.52 if bad else 0.4}
                | ({"mix": 0.02, "rate": 0.1} if bad else {"mix": rng.normal(0, 0.01), "rate": rng.normal(0, 0.01)})
            ],
            "reconstruction": [{"method": "correlation", "error": rng.uniform(0.2, 0.3), "reference_error": 0.25}],
            "feature_importance": _importance(names, bad) if ago % 7 == 0 else [],
        } | (_details(rng, names, bad) if ago < detailed else {})
        since = last - (BAD_DAYS - 1) * ONE_DAY
        judged[day] = _verdict(action, day, since, name) if bad else _calm()
    with warehouse.writing(model) as connection:
        replace_days(connection, model, "analyses", analysed)
        replace_days(connection, model, "verdict", judged)
        connection.execute(incidents.delete().where(incidents.c.model == model))
        if action in PAGES:
            told = {key: judged[last]["verdicts"][0][key] for key in ("action", "cause", "summary")}
            connection.execute(
                incidents.insert().values(model=model, day=since, state="ongoing", last_day=last, **told)
            )


def embedded(html):
    """The data that a page carries for its scripts."""
    return json.loads(gzip.decompress(base64.b64decode(re.search(r'"application/gzip">(.*?)</script>', html)[1])))


def _drift(rng, names, bad):
    """The last feature has the highest PSI and no impact."""
    psi, impact = rng.uniform(0.001, 0.05, len(names)), np.linspace(0.05, 0, len(names))
    psi[-1] = 2.0
    if bad:
        psi[0], impact[0] = 0.9, 0.5
    return [
        {"feature": name, "role": "feature", "psi": value, "band": "major" if value >= 0.25 else "stable"}
        | {"impact": moved, "p_value": 0.2}
        for name, value, moved in zip(names, psi.tolist(), impact.tolist(), strict=True)
    ]


def _performance(rng, regions, name, bad, version):
    places, plans = [{"region": f"r{number}"} for number in range(regions)], [{"plan": "free"}, {"plan": name}]
    pairs = [place | plan for place in places for plan in plans]
    rows = []
    for values in [{}, *places, *plans, *pairs, {"version": version}]:
        hurt = bad and values.items() <= {"region": "r1", "plan": "free"}.items()
        for metric in METRICS:
            value = 0.7 - 0.1 * len(values) if hurt else 0.8 + rng.uniform(-0.01, 0.01)
            rows.append(
                {"segment": " & ".join(f"{column}={each}" for column, each in values.items()) or "all"}
                | {"segment_values": json.dumps(values), "model_version": values.get("version"), "metric": metric}
                | {"value": value, "lower": value - 0.02, "upper": value + 0.02, "reference_value": 0.8}
                | {"estimate": 0.8 + rng.uniform(-0.004, 0.004), "usual_lower": 0.78, "usual_upper": 0.82}
                | dict.fromkeys(["row_count", "scored_count"], 1000 // (1 + 2 * len(values)))
            )
    return rows


def _importance(names, bad):
    ranked = [*names[1:], names[0]] if bad else names
    return [
        {"feature": name, "rank": rank, "reference_rank": names.index(name) + 1, "share": 0.5**rank, "basis": "labels"}
        | ({"change": "left"} if bad and name == names[0] else {})
        for rank, name in enumerate(ranked, 1)
    ]


def _details(rng, names, bad):
    """Figures are noisy, so that they compress no better than real ones."""
    bins = [
        {"feature": name, "position": position, "label": f"{names[0]} bin {position}", "reference_count": 100}
        | {"row_count": int(rng.integers(20, 500)), "psi_part": 0.8 if bad and position == 10 else rng.uniform(0, 0.01)}
        for name in names
        for position in range(11)
    ]
    figures = ["mean", "minimum", "p05", "median", "p95", "maximum", "variance"]
    side = dict.fromkeys(figures, 52.5) | {
        "row_count": 1000,
        "commonest": json.dumps([{"value": names[0], "count": 300}]),
    }
    stats = (
        side
        | {"null_count": 410 if bad else 3, "reference_null_count": 2}
        | {f"reference_{k}": v for k, v in side.items()}
    )
    place = {"rank": 1, "description": f"{names[0]} is null", "row_count": 410, "row_share": 0.41, "metric": "auc"}
    place["conditions"] = json.dumps([{"column": names[0], "op": "is null"}])
    return {
        "feature_bins": bins,
        "calibration": [
            {"position": band, "row_count": 100, "mean_score": band / 10, "positive_rate": band / 11}
            for band in range(10)
        ],
        "reconstruction_parts": [
            {"method": "correlation", "feature": name, "error": 0.02, "reference_error": 0.01} for name in names
        ],
        "feature_stats": [
            {"feature": name, "kind": "numeric"} | stats | {each: rng.uniform(1, 99) for each in figures}
            for name in names
        ],
        "suspect_segments": [place | {"value": 0.55, "reference_value": 0.79, "loss_share": 0.93}] * bad,
        "correlation_changes": [
            {"rank": 1, "feature": names[0], "other_feature": names[1], "unusual": True}
            | {"correlation": -0.4, "reference_correlation": 0.6}
        ],
        "data_problems": [
            {
                "column_name": names[0],
                "kind": "unreadable",
                "row_count": 3,
                "out_of": 1000,
                "example": "one row's value",
            }
        ],
    }


def _verdict(action, day, since, name):
    incident = {"incident_day": since, "incident_state": "opened" if day == since else "ongoing"}
    verdict = {
        "action": action,
        "cause": CAUSES.get(action, "data"),
        "summary": SUMMARY.replace("income", name),
        "since": since,
    }
    return {
        "verdicts": [verdict | (incident if action != "watch" else {})],
        "findings": [{"rank": 1, "feature": name} | {key: verdict[key] for key in ("action", "cause", "summary")}],
        "suspects": [{"rank": 1, "feature": name, "evidence": EVIDENCE.replace("income", name), "share": 0.85}],
    }


def _calm():
    return {"verdicts": [{"action": "ok", "cause": "none", "summary": "Nothing that matters changed."}]}
