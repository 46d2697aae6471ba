"""Replay logs in their order of time: as they happened, and then with a fault of five days in every three weeks."""

import copy

import numpy as np
import pandas as pd

from benchmarks.accuracy.faults import FAULTS, Period, context_only
from benchmarks.accuracy.monitoring import backfill, table
from benchmarks.accuracy.timelines import REFERENCE_DAYS, TIMELINES
from whydrift.base.findings import PAGES

EVERY, LASTS = 21, 5
HARM, RISE = 4.0, 0.25  # a fault adds so many of a day's standard errors, and this share, to the loss
KINDS = [(cause, fault) for cause in ("data", "concept") for fault in FAULTS[cause] if fault is not context_only]


def plant(line, rng):
    """The inputs and labels with their faults, and the first day, cause and culprits of each."""
    world, planted = line.world, []
    x, y = world.x.copy(), world.y.copy()
    for first in range(REFERENCE_DAYS + EVERY, line.days.max() - LASTS, EVERY):
        rows = np.flatnonzero((line.days >= first) & (line.days < first + LASTS))
        clean = Period(world.x.iloc[rows].reset_index(drop=True), world.y[rows], np.zeros(len(rows)))
        own = world.losses(clean.x, clean.y)
        for _ in range(60):
            cause, fault = KINDS[rng.integers(len(KINDS))]
            fault(world, trial := copy.deepcopy(clean), rng)
            least = max(HARM * own.std() / np.sqrt(len(rows) / LASTS), RISE * own.mean())
            if world.losses(trial.x, trial.y).mean() - own.mean() >= least:
                x.iloc[rows], y[rows] = trial.x, trial.y
                planted.append((first, cause, fault.__name__, trial.culprits))
                break
    return x, y, planted


def as_it_happened(folder, line):
    verdicts = backfill(folder, line.log(), REFERENCE_DAYS, **line.keys)
    excused = {day + later for day in line.broken for later in (0, 1)}
    fixes = [day for day, each in enumerate(verdicts, REFERENCE_DAYS) if each.action in ("fix_data", "fix_model")]
    opened = {each.incident_day for each in verdicts} - {None}
    return {"days": len(verdicts), "incidents": len(opened), "false fixes": len(set(fixes) - excused)}


def with_faults(folder, line, rng):
    x, y, planted = plant(line, rng)
    verdicts = dict(enumerate(backfill(folder, line.log(x, y), REFERENCE_DAYS, **line.keys), REFERENCE_DAYS))
    for first, cause, fault, culprits in planted:
        days = range(first, first + LASTS)
        paged = [day for day in days if verdicts[day].action in PAGES and verdicts[day].cause == cause]
        named = any(set(table(folder, "suspects", day).feature[:1]) & set(culprits) for day in paged)
        asked = [verdicts[day] for day in days if verdicts[day].action == "retrain"]
        yield {
            "fault": fault,
            "named": named,
            "new incident": any(len(table(folder, "incidents", day)) for day in days),
            "retrain on bad data": cause == "data" and any(each.since >= verdicts[first].day for each in asked),
        }


def run(folder, seed):
    """A row for each log."""
    for number, make in enumerate(TIMELINES):
        line = make(rng := np.random.default_rng([seed, number]))
        own = folder / f"{seed}-{line.world.name}"
        faults = pd.DataFrame(with_faults(own / "planted", line, rng))
        row = {"seed": seed, "log": line.world.name, "faults": len(faults)} | faults.drop(
            columns="fault"
        ).sum().to_dict()
        yield row | as_it_happened(own / "real", line) | {"missed": " ".join(faults.fault[~faults.named])}
