"""Guess the part that each column of a log plays, for `init` and for `compare`, and say where that is in doubt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.monitor.schema import TASKS_WITH
from whydrift.setup.outputs import Output, guess_output, is_decision, is_output, names_of, task_for
from whydrift.setup.profile import ColumnProfile
from whydrift.setup.recognising import recognise

_TIME = {"ts", "timestamp", "time", "datetime", "date", "day", "at", "dt", "ds"}
_SCORING_TIME = {"ts", "timestamp", "scored", "predicted", "prediction", "inference", "event", "request"}
_ID = {"id", "uuid", "guid", "key"}
_BOOKKEEPING = {"partition", "split", "fold", "index", "unnamed"}
# What SageMaker and Databricks log about a request, beside its payloads.
_SERVER_FIELDS = re.compile(
    r"eventMetadata\..*|eventVersion|request_metadata(\..*)?|status_code|execution_(time|duration)_ms|sampling_fraction"
    r"|(client|databricks)_request_id|served_entity_id|logging_error_codes|requester"
)
# Keys whose column is known by its words alone. A bare `weight` is as often a person's or a parcel's.
_BY_NAME = {
    "model_version": [{"model", "version"}],
    "weight": [{"sample", "weight"}, {"sampling", "weight"}, {"row", "weight"}],
}
_OF_FORECASTS = {
    "series": [{"series"}, {"series", "id"}, {"unique", "id"}],
    "horizon": [{"horizon"}, {"forecast", "horizon"}, {"ahead"}],
}


@dataclass
class Guess:
    keys: dict[str, Any]  # of a monitor file, but for `features`
    features: list[ColumnProfile] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # by column, why it is no feature
    doubts: dict[str, str] = field(default_factory=dict)  # by key, a sentence


def guess_roles(columns: Mapping[str, ColumnProfile], given: Mapping[str, Any], search: bool) -> Guess:
    """`given` are keys of a monitor file. With `search`, it looks for a time, an id, a prediction and a target."""
    guess = Guess(dict(given))

    def free() -> list[ColumnProfile]:
        return [column for column in columns.values() if column.name not in named_columns(guess.keys)]

    def flat() -> list[ColumnProfile]:
        return [column for column in free() if column.is_flat]

    if search:
        if "timestamp" not in given:
            _guess_timestamp(guess, flat())
        if identity := next((column for column in flat() if _is_id(column)), None):
            guess.keys.setdefault("id", identity.name)
    for key, spellings in _BY_NAME.items():
        if named := [column.name for column in flat() if column.words in spellings and key not in given]:
            guess.keys[key] = named[0]
    candidates = [column for column in flat() if not _SERVER_FIELDS.fullmatch(column.name)]
    outputs = [columns[name] for key in ("prediction", "target") for name in names_of(given.get(key))]
    guess.keys = (known := recognise([*candidates, *outputs], given, search, guess.doubts)) | guess.keys
    output = Output(known["task"]) if known else _output(columns, candidates, given, search)
    found = {key: each for key, each in vars(output).items() if key != "doubts" and each is not None}
    guess.keys, guess.doubts = found | guess.keys, guess.doubts | output.doubts
    if "weight" not in given and guess.keys["task"] not in TASKS_WITH["weight"]:
        guess.keys.pop("weight", None)
    for key, spellings in _OF_FORECASTS.items() if guess.keys["task"] in TASKS_WITH["series"] else ():
        if named := [column.name for column in flat() if column.words - {"days", "hours"} in spellings]:
            guess.keys.setdefault(key, named[0])
    scores = [columns[name] for name in names_of(guess.keys.get("prediction"))]
    for column in free() if "features" not in given else ():
        if reason := _why_no_feature(column, scores, given.get("timestamp_format")):
            guess.left_out[column.name] = reason
        else:
            guess.features.append(column)
    if guess.left_out and not guess.features:
        name, reason = next(iter(guess.left_out.items()))
        raise WhydriftError(f"No column is a feature: `{name}`, for one, because {reason}. Add the model's inputs.")
    return guess


def named_columns(keys: Mapping[str, Any]) -> list[str]:
    """The columns that have a role other than that of a feature."""
    roles = (
        "timestamp",
        "id",
        "prediction",
        "target",
        "context",
        "query",
        "position",
        "confidence",
        *_BY_NAME,
        *_OF_FORECASTS,
    )
    return [name for key in roles for name in names_of(keys.get(key))]


def _output(
    columns: Mapping[str, ColumnProfile], rest: list[ColumnProfile], given: Mapping[str, Any], search: bool
) -> Output:
    task, prediction, target = given.get("task"), given.get("prediction"), columns.get(given.get("target", ""))
    if isinstance(prediction, Mapping):
        return Output(task or "multiclass")
    if search:
        return guess_output(rest, task, columns.get(prediction or ""), target)
    if not prediction:
        return Output(task or "projection")
    return task_for(columns[prediction], target, task, "positive" in given)


def _is_time(column: ColumnProfile, timestamp_format: str | None) -> bool:
    """Many numbers could be times, so those need a name that says so."""
    if pa.types.is_timestamp(column.stored.type) or pa.types.is_date(column.stored.type):
        return True
    bare_numbers = all(
        re.fullmatch(r"[\d.e+-]*\d", str(v)) and str(v).count("-") < 2 for v in column.stored[:20].drop_null()
    )
    return (not bare_numbers or bool(column.words & _TIME)) and column.holds_times(timestamp_format)


def _guess_timestamp(guess: Guess, columns: Sequence[ColumnProfile]) -> None:
    def rank(column: ColumnProfile) -> tuple[bool, ...]:
        return bool(column.words & _SCORING_TIME), column.words <= _TIME, not column.words & {"date", "day"}

    if not (times := [column for column in columns if _is_time(column, guess.keys.get("timestamp_format"))]):
        raise WhydriftError("No column holds times. Add the time at which each row was scored, or give --timestamp.")
    best, *others = sorted(times, key=rank, reverse=True)
    guess.keys["timestamp"] = best.name
    if others and rank(others[0]) == rank(best):
        guess.doubts["timestamp"] = f"`{others[0].name}` holds times too. Name the time at which a row was scored."


def _is_id(column: ColumnProfile) -> bool:
    return bool(column.words & _ID) and column.is_unique


def _why_no_feature(column: ColumnProfile, scores: Sequence[ColumnProfile], timestamp_format: str | None) -> str | None:
    if _SERVER_FIELDS.fullmatch(column.name) or (column.words & _BOOKKEEPING and column.words <= _BOOKKEEPING | {"0"}):
        return "it is named like bookkeeping"
    if scores and is_output(column):
        return "it is named like an output of the model"
    if column.kind is None:
        return f"its type cannot be monitored ({column.stored.type})"
    if not column.is_flat:
        return None
    if any(is_decision(column, score) for score in scores[:1]):
        return "it is a decision made from the score"
    if _is_time(column, timestamp_format):
        return "it holds times"
    if _is_id(column) or (len(column.stored) >= 100 and not column.is_numeric and column.is_unique):
        return "every row has its own value"
    return None
