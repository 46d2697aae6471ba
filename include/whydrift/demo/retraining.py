"""The steps of the example retraining DAG. The demo's folder stands in for a model registry and a serving system."""

import logging
import math
from datetime import date
from pathlib import Path

import lightgbm
import pandas as pd

from whydrift.api.retraining import rebaseline
from whydrift.base.days import ONE_DAY, DayRange
from whydrift.demo.flights import load_flights
from whydrift.demo.model import score, train
from whydrift.demo.story import NAME, plant_faults, write_log
from whydrift.retraining.promotion import ModelComparison, compare_models
from whydrift.retraining.requests import Request
from whydrift.retraining.weights import segment_weights

logger = logging.getLogger(__name__)

MOST_HELD_OUT_DAYS = 7


def train_candidate(folder: Path, request: Request) -> None:
    rows = _flights(request)
    rows = rows[rows["date"] < _first_held_out(request)]
    outdated = rows["date"] < request.since if request.cause == "concept" else None
    weights = segment_weights(rows, request.segments, outdated=outdated)
    train(rows, weights).save_model(_candidate(folder, request))
    logger.info("Trained on %s flights. The heaviest weighs %.1f times the mean.", len(rows), weights.max())


def compare(folder: Path, request: Request) -> ModelComparison:
    rows = _flights(request)
    rows = rows[rows["date"] >= _first_held_out(request)]
    for name, file in {"serving": folder / "model.txt", "candidate": _candidate(folder, request)}.items():
        rows = rows.assign(**{name: score(lightgbm.Booster(model_file=file), rows)["score"]})
    comparison = compare_models(
        rows,
        task="binary",
        target="late",
        serving="serving",
        candidate="candidate",
        segments=request.segments,
        by=["origin"],
    )
    logger.info("%s\n%s", comparison.summary, comparison.table.to_string(index=False))
    return comparison


def promote(folder: Path, request: Request) -> None:
    """Serve the candidate from the next day on, and judge it against its own first weeks.

    The demo's future is on disk, so those weeks are scored at once. A live system waits for them, then rebaselines.
    """
    model, first = lightgbm.Booster(model_file=_candidate(folder, request)), request.day + ONE_DAY
    flights = plant_faults(load_flights())
    write_log(folder, score(model, flights[flights["scheduled_at"].dt.date >= first], f"retrained-{request.day}"))
    model.save_model(folder / "model.txt")
    baseline = rebaseline(folder / "monitors" / f"{NAME}.yaml", first)
    logger.info("From %s on, the reference is %s to %s.", first, baseline.first_day, baseline.last_day)


def _flights(request: Request) -> pd.DataFrame:
    flights = plant_faults(load_flights())
    flights = flights.assign(date=flights["scheduled_at"].dt.date)
    return flights[flights["date"].isin(request.training_days)]


def _first_held_out(request: Request) -> date:
    """The last third of the days since the change is held out, so that both parts hold the change."""
    count = min(math.ceil(len(DayRange(request.since, request.day)) / 3), MOST_HELD_OUT_DAYS)
    return DayRange.ending(request.day, count).start


def _candidate(folder: Path, request: Request) -> Path:
    return folder / f"candidate-{request.day}.txt"
