"""Four small monitors that between them use every kind of model and key, for whatever must agree with the command."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import other_models as planted
from tests.operations import support
from tests.tasks.running import REFERENCE_DAYS, dated, day
from whydrift.warehouse.tables import metadata

NIGHT = day(REFERENCE_DAYS)
ALERT = {"psi": "second", "above": 0.25}  # broken on that night, when `second` is ten times its size


def write_team_package(folder):
    """The manual's example of a team's own metric. With the folder on the path, it is installed."""
    manual = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    code = manual.split("```python\n")[1].split("```")[0]
    (folder / "risk_metrics.py").write_text(code + "broken = CustomMetric(lambda labels, scores: 1 / 0, 'lower')\n")
    (info := folder / "risk_metrics-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: risk-metrics\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[whydrift.metrics]\nf2 = risk_metrics:f2\nbroken = risk_metrics:broken\n")
    return folder


def _log(kind, every):
    thinned = replace(kind, draw=lambda *how: kind.draw(*how).query(f"unit % {every} == 0"))
    return dated(thinned.log(REFERENCE_DAYS + 1, 0, kind.changes["other unit"], since=REFERENCE_DAYS))


def _loans(folder):
    """A weighted scorecard with money, a metric of its own, an embedding and a text, whose defaults come late."""
    log, random = _log(planted.SCORECARD, 10), np.random.default_rng(0)
    log["weight"], log["amount"] = 1 + log["unit"] % 3, random.lognormal(4, 1, len(log))
    log["vector"] = list(random.normal(size=(len(log), 4)) + 3 * pd.get_dummies(log["group"]).to_numpy())
    log["note"] = log["group"].map({"a": "new car", "b": "old house", "c": "small shop", "d": "long trip"})
    log["note"] += " " + random.choice(["today", "next week", "as soon as can be"], len(log))
    defaults = log[log["label"] == 1]
    reported = defaults["at"] + pd.to_timedelta(random.integers(3, size=len(defaults)), "D")
    defaults[["unit", "label"]].assign(reported=reported).to_parquet(folder / "defaults.parquet")
    keys = planted.SCORECARD.keys | {"id": "unit", "weight": "weight", "cost": "amount", "metrics": ["f2"]}
    keys["features"] = {"numeric": ["first", "second"], "embedding": ["vector"], "text": ["note"]}
    keys["labels"] = {"source": "defaults.parquet", "timestamp": "reported", "wait_days": 1, "absent_means": 0}
    return log.drop(columns="label"), keys | {"segments": ["group"]}


def _search(folder):
    return _log(planted.RANKER, 5), planted.RANKER.keys | {"metric": "ndcg@5"}


def _demand(folder):
    log = _log(planted.QUANTILES, 5)
    log = log.assign(shop=log["unit"] % 7, ahead=1 + log["unit"] % 3)
    return log, planted.QUANTILES.keys | {"series": "shop", "horizon": "ahead", "metric": "pinball_loss"}


def _tickets(folder):
    cost = {"matrix": {"billing": {"returns": 5, "delivery": 2}}}
    return _log(planted.CLASSIFIER, 5), planted.CLASSIFIER.keys | {"confidence": "confidence", "cost": cost}


KINDS = {"loans": _loans, "search": _search, "demand": _demand, "tickets": _tickets}


def write_kind(folder, name, **more):
    folder.mkdir(parents=True, exist_ok=True)
    log, keys = KINDS[name](folder)
    return support.write_monitor(folder, log.reset_index(drop=True), name, **keys, alerts=[ALERT], **more)


def assert_same_tables(found, expected, model):
    """Of two warehouses. Sums may be added up in another order, which the encoded records would show too."""
    for table in metadata.sorted_tables:
        if table.info.get("written_by") or table.name == "incidents":
            query = table.select().where(table.c.model == model).order_by(*table.primary_key.columns)
            first, second = (
                pd.read_sql(query, url).drop(columns=["evidence", "state", "intake", "provenance"], errors="ignore")
                for url in (found, expected)
            )
            pd.testing.assert_frame_equal(first, second, rtol=1e-6, obj=table.name)
    (summary,) = support.query(found, f"select summary from verdicts where model = '{model}' and day = '{NIGHT}'")
    assert "the PSI of second" in summary[0]
