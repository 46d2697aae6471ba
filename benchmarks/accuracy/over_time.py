"""A simulated year with weekends and daily noise, and what comes after it."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.accuracy.monitoring import backfill, day, table
from whydrift.base.findings import PAGES

FEATURES = [f"x{number}" for number in range(30)]
DAY_ROWS, REFERENCE_DAYS, YEAR = 1_500, 28, 365
LEVEL_NOISE, BASE_RATE_NOISE, WEEKEND = 0.06, 0.10, 0.5  # in standard deviations, and in log odds


def simulate(rng, days, added=None, flipped_from=None):
    """`added` is each day's addition to x0, the most important feature. From `flipped_from`, a segment changes."""
    number = np.repeat(np.arange(days), DAY_ROWS)
    factors, loadings = rng.normal(size=(len(number), 3)), rng.normal(0, 0.35, (3, len(FEATURES)))
    x = (factors @ loadings + rng.normal(size=(len(number), len(FEATURES)))) / np.sqrt(1 + (loadings**2).sum(axis=0))
    weekend = (number % 7 >= 5)[:, None] * rng.normal(0, WEEKEND, len(FEATURES)) * (rng.random(len(FEATURES)) < 0.3)
    x += weekend + rng.normal(0, LEVEL_NOISE, (days, len(FEATURES)))[number]
    x[:, 0] += 0 if added is None else added[number]
    margin = x @ (1.1 * 0.75 ** np.arange(len(FEATURES)) * rng.choice([-1, 1], len(FEATURES))) - 1
    label = rng.random(len(number)) < expit(margin + rng.normal(0, BASE_RATE_NOISE, days)[number])
    if flipped_from is not None:
        label ^= (number >= flipped_from) & (x[:, 7] > 1) & (rng.random(len(number)) < 0.4)
    return pd.DataFrame(x, columns=FEATURES).assign(score=expit(margin), label=label.astype(int), day=number)


def _first(verdicts, actions):
    """Counted from 1."""
    return next((number for number, verdict in enumerate(verdicts, 1) if verdict.action in actions), np.nan)


def run(folder, seed, year=YEAR):
    rng, onset = np.random.default_rng(seed), REFERENCE_DAYS + year
    log = simulate(rng, onset + 5, flipped_from=onset)
    verdicts = backfill(folder / f"{seed}-year", log, REFERENCE_DAYS, features=FEATURES, target="label")
    quiet, calm = verdicts[:year], 10
    row = {"seed": seed, "paging days in the year": sum(verdict.action in PAGES for verdict in quiet)}
    row["share of days ok"] = np.mean([verdict.action == "ok" for verdict in quiet])
    row["days to page a fault"] = _first(verdicts[year:], PAGES)

    since = np.arange(REFERENCE_DAYS + calm + 20) - (REFERENCE_DAYS + calm) + 1
    spike = backfill(
        folder / f"{seed}-spike", simulate(rng, len(since), 1.0 * (since == 1)), REFERENCE_DAYS, features=FEATURES
    )
    row["retrains after a spike"] = sum(verdict.action == "retrain" for verdict in spike)

    log = simulate(rng, len(since), 0.08 * since.clip(0))
    days = _first(backfill(folder / f"{seed}-crawl", log, REFERENCE_DAYS, features=FEATURES)[calm:], {"retrain"})
    row["days to retrain on a crawl"] = row["days by which its start is off"] = days
    if days > 0:
        began = (
            table(folder / f"{seed}-crawl", "feature_trends", REFERENCE_DAYS + calm + days - 1)
            .set_index("feature")
            .began
        )
        row["days by which its start is off"] = abs(
            (pd.Timestamp(began["x0"]).date() - day(REFERENCE_DAYS + calm)).days
        )
    yield row
