"""What happens in the demo and when, and the files that it leaves."""

from datetime import date
from pathlib import Path

import pandas as pd
import yaml

from whydrift.base.days import DayRange
from whydrift.demo.flights import flown_in, is_late, load_flights
from whydrift.demo.model import CATEGORICAL, NUMERIC, score, train

NAME = "flights"
TRAINING = DayRange(date(2013, 1, 1), date(2013, 9, 15))
REFERENCE = DayRange(date(2013, 9, 16), date(2013, 10, 20))
LIVE = DayRange(date(2013, 10, 21), date(2013, 11, 21))
WRONG_UNIT = DayRange(date(2013, 10, 29), date(2013, 10, 30))
SLOW_TAXI = DayRange(date(2013, 11, 11), date(2013, 12, 31))
INTRODUCTION = (
    "As a flight leaves the gate, will it arrive over 15 minutes late? LightGBM learns that from the real flights out "
    f"of New York from {TRAINING}, and scores the later ones, about 900 a day. whydrift sees only the scored log, "
    f"and takes {REFERENCE} as its reference."
)
PLANTED = {
    str(WRONG_UNIT): "dep_delay reaches the model in seconds, not minutes.",
    f"From {SLOW_TAXI.start}": "Flights that leave JFK from 15:00 on arrive 35 minutes later than they really did.",
}


def plant_faults(flights: pd.DataFrame) -> pd.DataFrame:
    slow = flown_in(flights, SLOW_TAXI) & (flights["origin"] == "JFK") & (flights["hour"] >= 15)
    return flights.assign(
        dep_delay=flights["dep_delay"].mask(flown_in(flights, WRONG_UNIT), flights["dep_delay"] * 60),
        late=is_late(flights["arr_delay"] + 35 * slow),
    )


def write_log(folder: Path, scored: pd.DataFrame) -> None:
    """One file a day, which replaces any earlier one."""
    (folder / "log").mkdir(exist_ok=True)
    for day, rows in scored.groupby(scored["scheduled_at"].dt.date):
        rows.to_parquet(folder / "log" / f"{day}.parquet", index=False)


def warehouse_url(folder: Path) -> str:
    return f"sqlite:///{folder.absolute() / 'whydrift.db'}"


def prepare(folder: Path) -> Path:
    """Write model.txt, its scored log/ and monitors/flights.yaml. Returns the monitor file."""
    flights = load_flights()
    model = train(flights[flown_in(flights, TRAINING)])
    served = plant_faults(flights[flown_in(flights, DayRange(REFERENCE.start, LIVE.end))])
    monitor = {
        "name": NAME,
        "task": "binary",
        "source": {"path": "../log/{day}.parquet"},
        "timestamp": "scheduled_at",
        "timezone": "America/New_York",
        "id": "flight_id",
        "prediction": "score",
        "target": "late",
        "features": {"numeric": NUMERIC, "categorical": CATEGORICAL},
        "reference": {"start": REFERENCE.start, "end": REFERENCE.end},
        "model_version": "model_version",
        "segments": ["origin"],
        "schedule": {"nightly": False, "wait_hours": 0},  # the log ends in 2013, so last night has no rows
    }
    file = folder / "monitors" / f"{NAME}.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    model.save_model(folder / "model.txt")
    write_log(folder, score(model, served))
    file.write_text(yaml.safe_dump(monitor, sort_keys=False, default_flow_style=None))
    return file
