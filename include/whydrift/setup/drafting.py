"""Write a first monitor file for a scored log."""

import os
import re
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import yaml

from whydrift.base.days import DayRange, yesterday
from whydrift.base.rows import DAY
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, Source, make_monitor
from whydrift.monitor.section import suggestion
from whydrift.setup.guessing import guess_id, guess_output, guess_timestamp, is_output, is_time
from whydrift.setup.profile import Profile, profile_log
from whydrift.sources import open_log

_REFERENCE_DAYS, _REFERENCE_ROWS = 28, 2_000  # four of each weekday, and 200 rows a decile
_ALL_DAYS = DayRange(date(1900, 1, 2), date(2199, 12, 30))
_BOOKKEEPING = {"partition", "split", "fold", "index", "unnamed", "level", "0"}
_COMMENTS = {
    "task": "binary, multiclass, regression, clustering or projection",
    "source": "A file, glob or folder, relative to this file. It may hold {day}.",
    "timezone": "A day is midnight to midnight here.",
    "target": "The true outcome. A null is a label that is not known yet.",
    "features": "Keep the model's inputs only. Move columns that may explain errors to `context`, and remove any\n"
    "# that are known only after the outcome. List codes that look like numbers as categorical.",
    "reference": "Days on which the model was healthy and that it was not trained on. Every day is compared with them.",
}
_OPTIONAL = """
# segments: [region, [region, plan]]   # performance for each value, or pair of values
# context: [device]                    # not inputs, but they may explain errors
# labels: {source: {path: labels.parquet}, wait_days: 30}   # labels that arrive later, joined on `id`
"""


def draft_monitor(
    log: str | Path,
    *,
    folder: Path = Path(),
    name: str | None = None,
    task: str | None = None,
    timestamp: str | None = None,
    timestamp_format: str | None = None,
    prediction: str | None = None,
    target: str | None = None,
) -> str:
    """Commented YAML, to be saved in `folder`. Whatever is not given is guessed from the log's names and values."""
    source = Source(path=str(log))
    columns = profile_log(source)
    for given in filter(None, (timestamp, prediction, target)):
        if given not in columns:
            raise WhydriftError(f"{source} has no column `{given}`; {suggestion(given, columns)}")
    timestamp = timestamp or guess_timestamp(list(columns.values()), timestamp_format)
    times = columns.pop(timestamp).stored.type
    identity = guess_id([column for column in columns.values() if column.name not in (prediction, target)])
    version = next((column.name for column in columns.values() if column.words == {"model", "version"}), None)
    rest = [column for column in columns.values() if column.name not in (identity, version)]
    output = guess_output(rest, task, columns.get(prediction or ""), columns.get(target or ""))
    predictions = output.prediction.values() if isinstance(output.prediction, dict) else [output.prediction]
    rest = [column for column in rest if column.name not in (*predictions, output.target)]
    left_out = {column.name: reason for column in rest if (reason := _why_no_feature(column, timestamp_format))}
    features = [column for column in rest if column.name not in left_out]
    keys = {
        "name": name or _name_of(str(log)),
        "task": output.task,
        "source": {"path": str(log)},
        "timestamp": timestamp,
        "timestamp_format": timestamp_format,
        "timezone": times.tz if pa.types.is_timestamp(times) and (times.tz or "")[:1].isalpha() else "UTC",
        "prediction": output.prediction,
        "target": output.target,
        "positive": output.positive,
        "id": identity,
        "model_version": version,
        "features": {
            "numeric": [column.name for column in features if column.is_numeric],
            "categorical": [column.name for column in features if not column.is_numeric],
        },
    }
    reference = _first_weeks(make_monitor(keys | {"reference": {"path": str(log)}}))
    keys |= {"source": {"path": _from_folder(str(log), folder)}}
    return _text(keys | {"reference": {"start": reference.start, "end": reference.end}}, left_out)


def _why_no_feature(column: Profile, timestamp_format: str | None) -> str | None:
    if is_output(column):
        return "it is named like an output of the model"
    if column.words <= _BOOKKEEPING and column.words != {"level"}:
        return "it is named like bookkeeping"
    if is_time(column, timestamp_format):
        return "it holds times"
    if len(column.stored) >= 100 and column.is_unique and (not column.is_numeric or "id" in column.words):
        return "every row has its own value"
    return None


def _name_of(log: str) -> str:
    """The last part of the path that is more than a pattern or a day."""
    parts = (re.sub(r"\{day\}|\d{4}-\d\d-\d\d|\..*", "", part) for part in reversed(log.partition("?")[0].split("/")))
    return next(filter(None, (re.sub(r"\W+", "_", part).strip("_")[:100] for part in parts)), "model")


def _from_folder(log: str, folder: Path) -> str:
    if "://" in log or log.startswith(("$", "~")) or Path(log).is_absolute():
        return log
    return Path(os.path.relpath(Path(log).resolve(), folder.resolve())).as_posix()


def _first_weeks(monitor: Monitor) -> DayRange:
    """Enough of the first days to judge by, but no more than half of them."""
    rows: Counter[date] = Counter()
    for batch in open_log(monitor, {}, _ALL_DAYS).batches():
        rows.update({count["values"]: count["counts"] for count in pc.value_counts(batch.table[DAY]).to_pylist()})
    if not rows:
        raise WhydriftError(f"No row of {monitor.source} has a time in `{monitor.timestamp}`. Give --timestamp.")
    days = sorted(rows)
    while len(days) > 1 and (days[1] - days[0]).days > 365:  # a placeholder, such as 1970-01-01
        days.pop(0)
    ended = [day for day in days[: max(len(days) // 2, 1)] if day <= yesterday(monitor.timezone)] or days[:1]
    total = 0
    for day in ended:
        total += rows[day]
        if total >= _REFERENCE_ROWS and len(DayRange(days[0], day)) >= _REFERENCE_DAYS:
            break
    return DayRange(days[0], day)


def _text(keys: dict[str, Any], left_out: dict[str, str]) -> str:
    lines = ["# Drafted from the log's names and values. Confirm each guess, then run `whydrift check` on this file."]
    for key, value in keys.items():
        if key in _COMMENTS:
            lines += ["", f"# {_COMMENTS[key]}"]
        if value is not None:
            style = None if key == "features" else False
            lines.append(
                yaml.safe_dump(
                    {key: value}, default_flow_style=style, sort_keys=False, allow_unicode=True, width=110
                ).rstrip()
            )
        elif key == "target":
            lines.append("# target: no column was recognised as one; name it here to monitor performance")
        if key == "features":
            lines += [f"# Left out: {name!r}, because {reason}." for name, reason in left_out.items()]
    return "\n".join(lines) + "\n" + _OPTIONAL
