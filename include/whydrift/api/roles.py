"""Fill in what the caller of `compare` left open, as `init` would."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from whydrift.api.frames import NO_TIME, Frame, frame_monitor
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.setup.guessing import guess_roles, named_columns
from whydrift.setup.profile import profile_columns
from whydrift.sources.frames import FrameReader

_ROWS_TO_GUESS_FROM = 10_000


def monitor_of(reference: Frame, keys: Mapping[str, Any]) -> tuple[Monitor, tuple[str, ...]]:
    """With a sentence for each column that it left out, and for each guess that it is unsure of."""
    given = {key: list(each) if isinstance(each, pd.Index) else each for key, each in keys.items() if each is not None}
    if "target" in given and not given.keys() & {"prediction", "task"}:
        raise WhydriftError("A target needs a prediction to be compared with. Give `prediction` too.")
    reader = FrameReader(reference[:: -(-len(reference) // _ROWS_TO_GUESS_FROM)])
    columns = profile_columns(reader, named_columns(given), "The reference", all_columns="features" not in given)
    guess = guess_roles(columns, given, search=False)
    if "task" in guess.doubts:
        raise WhydriftError(
            f"{guess.doubts['task']} Give `task`: binary (a score), multiclass (a class, or a probability column for "
            "each), regression, ranking or clustering."
        )
    monitor = frame_monitor(**{"features": [column.name for column in guess.features]} | guess.keys)
    others = [name for name in monitor.column_names if name not in columns and name != NO_TIME]
    profile_columns(FrameReader(reference[:1_000]), others, "The reference", all_columns=False)  # they must be there
    left_out = (f"`{name}` is no feature: {reason}." for name, reason in guess.left_out.items())
    return monitor, (*(f"Unsure of `{key}`: {doubt}" for key, doubt in guess.doubts.items()), *left_out)
