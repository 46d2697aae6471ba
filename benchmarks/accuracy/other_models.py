"""Planted faults and harmless changes for rankers, forecasts, class-only classifiers, fraud models and scorecards.

Each kind of model has the inputs `first`, `second` and `group`. A change begins on the day after the reference.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from scipy.stats import norm

from benchmarks.accuracy.monitoring import backfill, table
from whydrift.base.findings import PAGES

CLASSES = np.array(["billing", "delivery", "returns"])
FRAUD_ODDS, DEFAULT_ODDS, CUTOFF = -6.8, -2.5, 540  # 0.5% of payments are frauds, and 80% of applicants are approved


def inputs(random, days, a_day, rows_each=1):
    """Rows come in units, such as searches, that share a `unit` and a `group`."""
    units = pd.DataFrame({"day": np.arange(days).repeat(a_day), "group": random.choice(list("abcd"), days * a_day)})
    log = units.assign(unit=units.index).loc[units.index.repeat(rows_each)].reset_index(drop=True)
    log[["first", "second", "noise"]] = random.normal(size=(len(log), 3))
    return log


@dataclass(frozen=True)
class Change:
    cause: str | None  # None for a harmless one
    culprit: str | None = None
    world: Callable = lambda log: log  # changes the inputs, and the outcomes follow
    outcomes: Callable = lambda log: log  # changes the inputs as the outcomes see them
    logged: Callable = lambda log: log  # changes the inputs as the model sees them
    served: Callable = lambda log: log  # changes what the model gave


@dataclass(frozen=True)
class Kind:
    keys: dict
    draw: Callable
    outcomes: Callable
    serve: Callable
    own_changes: dict = field(default_factory=dict)
    record: Callable = lambda log: log  # what is logged, once the outcomes are known

    @property
    def changes(self):
        prediction = self.keys["prediction"]
        outputs = [*prediction.values()] if isinstance(prediction, dict) else [prediction]
        outputs += [self.keys[key] for key in ("position",) if key in self.keys]
        return {
            "nothing": Change(None),
            "other groups": Change(
                None,
                world=lambda log: log.assign(
                    group=log["group"].replace("a", "b").where(log["unit"] % 3 == 0, log["group"])
                ),
            ),
            "null input": Change("data", "second", logged=lambda log: log.assign(second=np.nan)),
            "other unit": Change("data", "second", logged=lambda log: log.assign(second=10 * log["second"])),
            "changed group": _in_one_group(lambda second: second + 1.5),
            "wrong rows": Change(
                "model", served=lambda log: log.assign(**{name: np.roll(log[name], 12) for name in outputs})
            ),
        } | self.own_changes

    def log(self, days, seed=0, change=Change(None), since=0):  # noqa: B008
        log = self.draw(np.random.default_rng(seed), days)
        before, after = log[log["day"] < since], change.world(log[log["day"] >= since].assign(since=since))
        labels = self.outcomes(change.outcomes(after))
        after = change.served(self.serve(change.logged(after))).assign(label=labels).drop(columns="since")
        parts = [self.serve(before).assign(label=self.outcomes(before)), after] if since else [after]
        return self.record(pd.concat(parts))


def _in_one_group(change):
    return Change(
        "concept", "group", outcomes=lambda log: log.assign(second=log["second"].mask(log["group"] == "a", change))
    )


def _rank(log):
    log = log.assign(score=1.5 * log["first"] + log["second"].fillna(0))
    return log.assign(position=log.groupby("unit")["score"].rank(ascending=False))


def _median(log):
    return log["first"] * np.exp(0.3 * log["second"].fillna(0).clip(-6, 6))


def _quantiles(log, spread=0.2):
    return log.assign(**{f"p{level}": _median(log) * np.exp(norm.ppf(level / 100) * spread) for level in (10, 50, 90)})


def _shops(random, days):
    log = inputs(random, days, 500)
    return log.assign(first=np.exp(3 + 0.6 * log["first"]))  # last week's sales


def _season(growth):
    return Change(None, world=lambda log: log.assign(first=log["first"] * growth ** (1 + log["day"] - log["since"])))


def _margins(log):
    return 3 * np.column_stack([log["first"], log["second"].fillna(0), -log["second"].fillna(0)])


def _classify(log):
    return log.assign(
        guess=CLASSES[_margins(log).argmax(axis=1)], confidence=softmax(_margins(log), axis=1).max(axis=1)
    )


def _classes(log):
    return CLASSES[(softmax(_margins(log), axis=1).cumsum(axis=1) < norm.cdf(log[["noise"]])).sum(axis=1)]


def _payments(random, days):
    log = inputs(random, days, 10_000)
    return log.assign(amount=random.lognormal(4, 0.8, len(log)), greed=1, one_in=5, lot=random.random(len(log)))


def _log_odds(log, base):
    return base + 1.5 * log["first"] + log["second"].fillna(0)


def _happens(log, base):
    return 1 * (norm.cdf(log["noise"]) < expit(_log_odds(log, base)))


def _sampled(log):
    """Every fraud, and some of the good payments."""
    is_fraud = log["label"] == 1
    log = log.assign(weight=log["one_in"].mask(is_fraud, 1), amount=log["amount"] * log["greed"].where(is_fraud, 1))
    return log[log["lot"] < 1 / log["weight"]]


def _points(log):
    return log.assign(score=(600 - 40 / np.log(2) * (_log_odds(log, DEFAULT_ODDS) + 2)).round().clip(300, 850))


COMMON = {"target": "label", "features": ["first", "second", "group"]}
SEASONS = {"busy season": _season(1.1), "quiet season": _season(0.93)}
RANKER = Kind(
    COMMON | {"task": "ranking", "query": "unit", "prediction": "score", "position": "position"},
    lambda random, days: inputs(random, days, 100, rows_each=12),
    lambda log: np.digitize(1.5 * log["first"] + log["second"] + log["noise"], [2, 3]),
    _rank,
    {
        "changed group": _in_one_group(np.negative),  # a constant would change no list
        "other scale": Change(None, served=lambda log: log.assign(score=3 * log["score"] + 100)),
        "backwards": Change("model", served=lambda log: log.assign(position=13 - log["position"])),
    },
)
FORECAST = Kind(
    COMMON | {"task": "regression", "prediction": "p50"},
    _shops,
    lambda log: _median(log) * np.exp(0.2 * log["noise"]),
    _quantiles,
    SEASONS,
)
QUANTILES = Kind(
    FORECAST.keys | {"prediction": {0.1: "p10", 0.5: "p50", 0.9: "p90"}},
    _shops,
    FORECAST.outcomes,
    _quantiles,
    SEASONS | {"narrow": Change("model", served=lambda log: _quantiles(log, 0.05))},
)
CLASSIFIER = Kind(
    COMMON | {"task": "multiclass", "prediction": "guess"},
    lambda random, days: inputs(random, days, 600),
    _classes,
    _classify,
    {
        "swapped": Change(
            "model", served=lambda log: log.replace({"guess": {"delivery": "returns", "returns": "delivery"}})
        )
    },
)
FRAUD = Kind(
    COMMON | {"prediction": "score", "weight": "weight", "threshold": 0.1, "cost": "amount"},
    _payments,
    lambda log: _happens(log, FRAUD_ODDS),
    lambda log: log.assign(score=expit(_log_odds(log, FRAUD_ODDS))),
    {
        "thinner sample": Change(None, world=lambda log: log.assign(one_in=20)),
        "fuller sample": Change(None, world=lambda log: log.assign(one_in=1)),
        "twice the fraud": Change("unexplained", outcomes=lambda log: log.assign(second=log["second"] + 0.8)),
        "larger frauds": Change("unexplained", world=lambda log: log.assign(greed=3)),
    },
    _sampled,
)
SCORECARD = Kind(
    COMMON | {"prediction": "score", "cutoff": CUTOFF, "metric": "gini"},
    lambda random, days: inputs(random, days, 1_500),
    lambda log: _happens(log, DEFAULT_ODDS),
    _points,
    {
        "safer applicants": Change(None, world=lambda log: log.assign(first=log["first"] - 0.4)),
        "other scale": Change("model", served=lambda log: log.assign(score=2 * log["score"] - 500)),
        "backwards": Change("model", served=lambda log: log.assign(score=1_200 - log["score"])),
    },
    lambda log: log.assign(label=log["label"].where(log["score"] >= CUTOFF)),  # the declined never get an outcome
)
KINDS = {
    "ranker": RANKER,
    "forecast": FORECAST,
    "quantiles": QUANTILES,
    "classifier": CLASSIFIER,
    "fraud": FRAUD,
    "scorecard": SCORECARD,
}


def judge(folder, kind, change, seed, reference_days=28, days=7):
    """What was said on the first day that paged, or else on the last."""
    log = kind.log(reference_days + days, seed, change, since=reference_days)
    verdicts = backfill(folder, log, reference_days, **kind.keys)
    first = next((at for at, verdict in enumerate(verdicts) if verdict.action in PAGES), None)
    verdict = verdicts[-1 if first is None else first]
    found = {
        "said": f"{verdict.action} on day {first}: {verdict.summary}",
        "action": (first is None) == (change.cause is None),
    }
    found["false page"] = first is not None and change.cause is None
    found["retrain on bad data"] = change.cause in ("data", "model") and any(
        each.action == "retrain" for each in verdicts
    )
    if change.cause:
        found["cause"] = verdict.cause == change.cause
    if change.culprit:
        found["culprit"] = first is not None and [
            *table(folder, "suspects", reference_days + first)["feature"][:1]
        ] == [change.culprit]
    return found


def run(folder, seed, only=()):
    for name, kind in KINDS.items():
        for fault, change in kind.changes.items():
            if not only or {name, fault} & set(only):
                found = judge(folder / f"{seed} {name} {fault}", kind, change, seed)
                yield found | {
                    "seed": seed,
                    "world": name,
                    "fault": f"{name}: {fault}",
                    "planted": change.culprit or "",
                }
