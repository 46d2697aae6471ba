"""Read the importances that a team supplies."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.analyses.structure.importance import ends_week
from whydrift.analyses.structure.rank_changes import unranked
from whydrift.analyses.structure.supplied import Supplied, rank_supplied
from whydrift.base.findings import Results
from whydrift.base.rows import DAY, whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.reference.fitted import Reference
from whydrift.sources import read_table
from whydrift.sources.batches import ReadRequest, pick
from whydrift.sources.values import to_numbers, to_text

_LAYOUTS = (("coefficient", "standard_error"), ("importance",))


def supplied_importance(reference: Reference, day: date) -> Results:
    """At the end of a week, the latest figures against those of the reference's last day.

    A fault in this side source must not cost the night its verdict, so it becomes a note on the verdict.
    """
    monitor = reference.monitor
    if not (monitor.importance and ends_week(reference, day)):
        return Results()
    try:
        history = read_supplied(monitor.importance.source)
        if not (known := [each for each in history if (each.since or day) <= day]):
            raise WhydriftError(f"The importances begin on {history[0].since}. Add rows for an earlier day.")
    except WhydriftError as error:
        note = Results(notes=[f"Feature importance was not judged. {error}"])
        return Results.join([unranked(monitor.feature_names, str(error)), note])
    if not known[0].since:
        return rank_supplied(known[0], None)
    reference_end = pc.max(reference.scan.sample.rows[DAY]).as_py() or date.min
    in_reference = [each for each in known if each.since and each.since <= reference_end]
    return rank_supplied(known[-1], in_reference[-1] if in_reference else known[0])


def read_supplied(source: Source) -> list[Supplied]:
    """One set for each day in the source, the earliest first."""

    def refuse(fault: str) -> WhydriftError:
        return WhydriftError(f"The importances in {source} {fault}.")

    stored = read_table(source)
    table = pick(stored, ReadRequest(("feature", "day", *_LAYOUTS[0], *_LAYOUTS[1])).match(stored.column_names))
    layout = next((names for names in _LAYOUTS if {"feature", *names} <= set(table.column_names)), None)
    if not (layout and len(table)):
        raise refuse("need rows with `feature`, and with `importance` or both `coefficient` and `standard_error`")
    figures = np.column_stack([to_numbers(whole(table[name])).values.to_numpy() for name in layout])
    try:
        days = _days(table)
    except (TypeError, ValueError):
        raise refuse("have a `day` that is not a day; write it as 2024-01-31") from None
    by_day: dict[date | None, dict[str, tuple[float, ...]]] = {}
    for day, name, row in zip(days, to_text(whole(table["feature"])).to_pylist(), figures, strict=True):
        if not name or not np.isfinite(row).all() or (row[1:] <= 0).any():
            raise refuse(f"have an unusable row for {name!r}; give a name, numbers, and any standard error above zero")
        if name in by_day.setdefault(day, {}):
            raise refuse(f"list {name!r} twice; remove one, or tell them apart with a `day` column")
        by_day[day][name] = tuple(row.tolist())
    history = [Supplied(day, by_day[day]) for day in sorted(by_day, key=lambda day: day or date.min)]
    if not all(each.ranking(tuple(each.figures)).values.any() for each in history):
        raise refuse("give no feature any importance; give at least one a figure above zero")
    return history


def _days(table: pa.Table) -> list[date | None]:
    if "day" not in table.column_names:
        return [None] * len(table)
    return [date.fromisoformat(text[:10]) for text in to_text(whole(table["day"])).to_pylist()]
