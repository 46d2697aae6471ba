"""Fill in what the caller of `compare` left open, where the rows leave no doubt."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from whydrift.api.frames import NO_TIME, Frame, frame_monitor, labels_of
from whydrift.base.rows import whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.monitor.section import suggestion
from whydrift.setup.guessing import guess_id, is_time
from whydrift.setup.profile import Profile
from whydrift.sources.batches import ReadRequest
from whydrift.sources.frames import FrameReader
from whydrift.sources.values import stack

_MOST_CLASSES = 20  # whole numbers with no more values than this may be classes or clusters
_ROWS_TO_GUESS_FROM = 10_000


def monitor_of(reference: Frame, keys: Mapping[str, Any]) -> Monitor:
    given = {key: list(each) if isinstance(each, pd.Index) else each for key, each in keys.items() if each is not None}
    if "target" in given and not given.keys() & {"prediction", "task"}:
        raise WhydriftError("A target needs a prediction to be compared with. Give `prediction` too.")
    labels = [str(label) for label in labels_of(reference)]
    by_class = isinstance(given.get("prediction"), Mapping)
    # Checked first with every column as a feature, so that the guesses start from valid keys.
    monitor = frame_monitor(**{"features": labels, "task": "multiclass" if by_class else None} | given)
    named = [name for name in monitor.column_names if name not in labels and name != NO_TIME]
    found = ReadRequest(tuple(named)).match(labels)  # as a source does: in any letter case
    if absent := [name for name in named if name not in found]:
        raise WhydriftError(f"The reference has no column `{absent[0]}`; {suggestion(absent[0], labels)}")
    if "task" not in given:
        given["task"] = _task(reference, monitor) if isinstance(monitor.prediction, str) else monitor.task
    if "features" not in given:
        given["features"] = _features(reference, monitor)
    return frame_monitor(**given)


def _profiles(frame: Frame, names: list[str]) -> list[Profile]:
    table = stack([batch.table for batch in FrameReader(frame).read(ReadRequest(tuple(names)))])
    return [Profile(name, whole(table[name])) for name in names]


def _features(reference: Frame, monitor: Monitor) -> list[str]:
    """Times and ids always differ, and that is not drift."""
    roles = (monitor.target, monitor.id, monitor.timestamp, monitor.model_version)
    taken = ReadRequest((*filter(None, roles), *monitor.prediction_columns, *monitor.context)).match(
        monitor.feature_names
    )
    free = [name for name in monitor.feature_names if name not in taken.values()]
    columns = _profiles(reference[:_ROWS_TO_GUESS_FROM], free) if free else []
    return [column.name for column in columns if not (is_time(column, None) or guess_id([column]))]


def _task(reference: Frame, monitor: Monitor) -> str:
    prediction, *target = _profiles(reference, [*monitor.prediction_columns, *filter(None, [monitor.target])])
    outcomes = len(target[0].values) if target else 0
    if prediction.is_probability and outcomes <= 2:
        return "binary"
    may_be_classes = prediction.is_whole and len(prediction.values) <= _MOST_CLASSES
    if prediction.is_numeric and not may_be_classes and (not outcomes or (outcomes > 2 and target[0].is_numeric)):
        return "regression"
    raise WhydriftError(
        f"The kind of model is not clear from `{prediction.name}`. Give `task`: binary (a probability), "
        "multiclass (a probability column for each class), regression or clustering."
    )
