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

from whydrift.base.days import ALL_DAYS, DayRange, yesterday
from whydrift.base.rows import DAY
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, Source, make_monitor
from whydrift.monitor.features import Features
from whydrift.setup.guessing import Guess, guess_roles, named_columns
from whydrift.setup.profile import profile_columns
from whydrift.sources import open_log
from whydrift.sources.readers import reader_for

_REFERENCE_DAYS, _REFERENCE_ROWS = 28, 2_000  # four of each weekday, and 200 rows a decile
_ORDER = ("name", "task", "source", "timestamp", "timestamp_format", "timezone", "prediction", "target", "positive")
UNSURE = "# UNSURE of "
_COMMENTS = {
    "task": "binary, multiclass, regression, ranking, clustering or projection",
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
    options = {"task": task, "timestamp": timestamp, "timestamp_format": timestamp_format}
    given = {key: each for key, each in (options | {"prediction": prediction, "target": target}).items() if each}
    columns = profile_columns(reader_for(source), named_columns(given), str(source))
    guess = guess_roles(columns, given, search=True)
    times, features = (
        columns[guess.keys["timestamp"]].stored.type,
        {kind: list[str]() for kind in Features.model_fields},
    )
    for column in guess.features:
        features[str(column.kind)].append(column.name)
    keys = dict.fromkeys(_ORDER) | guess.keys
    keys |= {
        "name": name or _name_of(str(log)),
        "source": {"path": str(log)},
        "timezone": times.tz if pa.types.is_timestamp(times) and (times.tz or "")[:1].isalpha() else "UTC",
        "features": {kind: names for kind, names in features.items() if names},
    }
    days = _first_weeks(make_monitor(keys | {"reference": {"path": str(log)}}))
    if len(days) < 7:
        guess.doubts["reference"] = "Under a week cannot show how days ordinarily vary. Extend it once the log allows."
    keys |= {"source": {"path": _from_folder(str(log), folder)}, "reference": {"start": days.start, "end": days.end}}
    return _text(keys, guess)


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
    for batch in open_log(monitor, {}, ALL_DAYS).batches():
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


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        """Or a reference of one day would be written with an anchor."""
        return True


def _text(keys: dict[str, Any], guess: Guess) -> str:
    lines = ["# Drafted from the log's names and values. Confirm each guess, then run `whydrift check` on this file."]
    for key, value in keys.items():
        if key in _COMMENTS:
            lines += ["", f"# {_COMMENTS[key]}"]
        if key in guess.doubts:
            lines.append(f"{UNSURE}`{key}`: {' '.join(guess.doubts[key].split())}")
        if value is not None:
            style = None if key == "features" else False
            lines.append(
                yaml.dump(
                    {key: value},
                    None,
                    _Dumper,
                    default_flow_style=style,
                    sort_keys=False,
                    allow_unicode=True,
                    width=110,
                ).rstrip()
            )
        elif key == "target":
            lines.append("# target: no column was recognised as one; name it here to monitor performance")
        if key == "features":
            lines += [f"# Left out: {name!r}, because {reason}." for name, reason in guess.left_out.items()]
    return "\n".join(lines) + "\n" + _OPTIONAL
