"""What happens in the demo and when, and the files that it leaves."""

from datetime import date
from pathlib import Path

import pandas as pd
import yaml

from whydrift.days import DayRange
from whydrift.demo.flights import flown_in, is_late, load_flights
from whydrift.demo.model import CATEGORICAL, NUMERIC, score, train

NAME = "flights"
TRAINING = DayRange(date(2013, 1, 1), date(2013, 9, 15))
REFERENCE = DayRange(date(2013, 9, 16), date(2013, 10, 20))
LIVE = DayRange(date(2013, 10, 21), date(2013, 11, 21))
WRONG_UNIT = DayRange(date(2013, 11, 4), date(2013, 11, 5))
SLOW_TAXI = DayRange.ending(LIVE.end, 3)
PLANTED = {
    WRONG_UNIT: "dep_delay reaches the model in seconds, not minutes.",
    SLOW_TAXI: "Flights that leave JFK from 15:00 on arrive 35 minutes later than they really did.",
}


def plant_faults(flights: pd.DataFrame) -> pd.DataFrame:
    slow = flown_in(flights, SLOW_TAXI) & (flights["origin"] == "JFK") & (flights["hour"] >= 15)
    return flights.assign(
        dep_delay=flights["dep_delay"].mask(flown_in(flights, WRONG_UNIT), flights["dep_delay"] * 60),
        late=is_late(flights["arr_delay"] + 35 * slow),
    )


def prepare(folder: Path) -> Path:
    """Write model.txt, its scored log.parquet and monitors/flights.yaml. Returns the monitor file."""
    flights = load_flights()
    model = train(flights[flown_in(flights, TRAINING)])
    served = plant_faults(flights[flown_in(flights, DayRange(REFERENCE.start, LIVE.end))])
    monitor = {
        "name": NAME,
        "task": "binary",
        "source": {"path": "../log.parquet"},
        "timestamp": "scheduled_at",
        "timezone": "America/New_York",
        "id": "flight_id",
        "prediction": "score",
        "target": "late",
        "features": {"numeric": NUMERIC, "categorical": CATEGORICAL},
        "reference": {"start": REFERENCE.start, "end": REFERENCE.end},
        "segments": ["origin"],
    }
    file = folder / "monitors" / f"{NAME}.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    model.save_model(folder / "model.txt")
    score(model, served).sort_values("scheduled_at").to_parquet(folder / "log.parquet", index=False)
    file.write_text(yaml.safe_dump(monitor, sort_keys=False, default_flow_style=None))
    return file
