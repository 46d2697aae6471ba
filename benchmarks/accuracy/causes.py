"""Plant one fault at a time, and score the answers beside those of the highest PSI and a plain error model."""

import copy
import json

import lightgbm
import numpy as np
import pandas as pd

import whydrift
from benchmarks.accuracy.faults import FAULTS, Period, idle_column_changed
from benchmarks.accuracy.monitoring import backfill, table
from benchmarks.accuracy.worlds import CONTEXT, TRAINING_ROWS, WORLDS
from whydrift.base.findings import PAGES

DAY_ROWS, REFERENCE_DAYS, LIVE_DAYS, SPARE_DAYS = 2_000, 10, 3, 12
HARMFUL, HARMLESS = 4.0, 0.25  # rise in the mean loss, in standard errors of one day
RIGHT_ACTIONS = {
    "data": {"fix_data"},
    "concept": {"retrain"},
    "population": {"watch", "retrain"},
    "unexplained": {"investigate"},
    "none": {"ok", "watch"},
}


def planted(world, period, fault, harmful, rng):
    """Draw the fault until it does as much harm as it should, or give None."""
    before = world.losses(period.x, period.y)
    error = world.losses(world.x[:10_000], world.y[:10_000]).std() / np.sqrt(DAY_ROWS)
    for _ in range(25):
        fault(world, trial := copy.deepcopy(period), rng)
        after = world.losses(trial.x, trial.y)[slice(None) if trial.kept is period.kept or not harmful else trial.kept]
        harm = (after.mean() - before.mean()) / error
        if harm >= HARMFUL if harmful else abs(harm) < HARMLESS:
            return trial
    return None


def scored_log(world, period, rng):
    known = REFERENCE_DAYS * DAY_ROWS
    live = np.arange(len(period.y)) if period.kept is None else np.flatnonzero(period.kept)
    live = live[: LIVE_DAYS * DAY_ROWS]
    x = pd.concat([world.x[:known], period.x.iloc[live]], ignore_index=True)
    y, scores = np.concatenate([world.y[:known], period.y[live]]), world.scores(x)
    columns = {f"score_{k}": each for k, each in enumerate(scores.T)} if world.task == "multiclass" else {}
    columns = columns or {"score": scores[:, 1] if world.task == "binary" else scores}
    days = np.concatenate(
        [np.arange(known) // DAY_ROWS, REFERENCE_DAYS + np.arange(len(live)) * LIVE_DAYS // len(live)]
    )
    context = np.concatenate([rng.choice(period.context, known), period.context[live]])
    return x.assign(**columns, label=y, day=days, **{CONTEXT: context}), live


def usual_ways(world, log):
    reference, today = log[log.day < REFERENCE_DAYS], log[log.day == REFERENCE_DAYS]
    x = today[list(world.x)]
    model = lightgbm.LGBMRegressor(importance_type="gain", verbose=-1, n_jobs=1)
    model.fit(x.astype(dict.fromkeys(world.categorical, "category")), world.losses(x, today.label.to_numpy()))
    highest = whydrift.psi(reference[list(x)], x).idxmax()
    return {"highest PSI": highest, "plain error model": x.columns[model.feature_importances_.argmax()]}


def judge_case(folder, world, period, cause, rng):
    log, live = scored_log(world, period, rng)
    prediction = {name.removeprefix("score_"): name for name in log if name.startswith("score_")} or "score"
    features = {"numeric": world.numeric, "categorical": world.categorical}
    keys = {"task": world.task, "prediction": prediction, "target": "label", "features": features, "context": [CONTEXT]}
    first, *_, last = backfill(folder, log, REFERENCE_DAYS, **keys)
    row = {"cause": first.cause == cause, "action": last.action in RIGHT_ACTIONS[cause], "said": first.summary}
    row["false page"] = cause == "none" and last.action in PAGES
    row["retrain on bad data"] = cause == "data" and last.action == "retrain"
    if period.culprits:
        suspects = list(table(folder, "suspects", REFERENCE_DAYS).feature)
        row |= {
            "culprit": bool({*suspects[:1]} & {*period.culprits}),
            "top 3": bool({*suspects[:3]} & {*period.culprits}),
        }
        row |= {way: name in period.culprits for way, name in usual_ways(world, log).items()}
    if period.segment is not None:
        today, rules = log[log.day == REFERENCE_DAYS], table(folder, "suspect_segments", REFERENCE_DAYS).conditions
        found = np.asarray(whydrift.in_segments(today, [json.loads(rule) for rule in rules[:1]]))
        truth = period.segment[live[: len(today)]]
        row["segment"] = (found & truth).sum() / (found | truth).sum() >= 0.7
    return row


def run(folder, seed, only=()):
    """A row for each world and kind of fault. Half of the harmful ones come with a harmless change beside them."""
    for number, make in enumerate(WORLDS):
        rows = TRAINING_ROWS + (REFERENCE_DAYS + SPARE_DAYS) * DAY_ROWS
        world, known = make(np.random.default_rng([seed, number]), rows), REFERENCE_DAYS * DAY_ROWS
        for cause, fault in ((cause, fault) for cause, faults in FAULTS.items() for fault in faults):
            if only and fault.__name__ not in only:
                continue
            rng = np.random.default_rng([seed, number, *fault.__name__.encode()])
            context = rng.choice([f"dc{k}" for k in range(8)], len(world.y) - known)
            clean = Period(world.x[known:].reset_index(drop=True), world.y[known:], context)
            if period := planted(world, clean, fault, cause != "none", rng):
                if cause != "none" and rng.random() < 0.5:
                    period = planted(world, period, idle_column_changed, False, rng) or period
                about = {"seed": seed, "world": world.name, "fault": fault.__name__, "planted": period.culprits}
                yield about | judge_case(folder / f"{seed}-{world.name}-{fault.__name__}", world, period, cause, rng)
