"""Write judged days. Stored results give way to poorer ones only when a person asks for those days."""

import logging
from collections.abc import Collection, Mapping
from datetime import date

from whydrift.base.cores import serial_algebra
from whydrift.base.days import ONE_DAY, DayRange, stretches
from whydrift.base.findings import Results
from whydrift.base.phrases import listed
from whydrift.base.stored import from_bytes
from whydrift.pipeline.claims import claim
from whydrift.pipeline.intakes import note_label_delays
from whydrift.pipeline.inventory import Inventory
from whydrift.pipeline.judging import judge_from, judges_from
from whydrift.pipeline.provenance import Provenance, read_provenance
from whydrift.pipeline.references import References
from whydrift.warehouse.recent import keep_recent
from whydrift.warehouse.tables.state import days
from whydrift.warehouse.writing import replace_days

logger = logging.getLogger(__name__)


@serial_algebra
def write_days(
    references: References,
    results: Mapping[date, Results],
    replacing: bool = False,
    night: date | None = None,
    deferred: date | None = None,
    upcoming: date | None = None,
) -> None:
    """All or none. `night` is the night that found them changed. A day with no rows left is never replaced.

    Later days are judged again, as far as the `upcoming` one. `deferred` is the day that the call before stopped at.
    """
    warehouse, monitor = references.warehouse, references.monitor
    judges = judges_from(references, deferred or min(results))
    rows = {day: each.tables["days"][0] for day, each in results.items()}
    now = {day: from_bytes(Provenance, row["provenance"].encode()) for day, row in rows.items()}
    with warehouse.writing(monitor.name) as connection:
        before = read_provenance(connection, monitor.name, days.c.day.in_(results))
        poorer = {day for day, stored in before.items() if now[day].own.is_poorer_than(stored.own)}
        foreign = {day for day, stored in before.items() if stored.is_foreign(now[day].origin, now[day].own)} - poorer
        if replacing:
            poorer, foreign = {day for day in poorer if not now[day].own.rows}, set()
        if written := {day: each for day, each in results.items() if day not in poorer | foreign}:
            claim(connection, monitor)
            if night:
                note_label_delays(connection, monitor.name, {day: rows[day] for day in written}, night)
            replace_days(connection, monitor.name, "analyses", {day: each.tables for day, each in written.items()})
            keep_recent(connection, monitor.name, {day: each.kept for day, each in written.items()})
        if written or deferred:
            span = DayRange(deferred or min(written), upcoming - ONE_DAY if upcoming else date.max)
            judge_from(connection, references, judges, written, span)
    warn_of_kept(monitor.name, poorer, foreign)
    if replacing and (replaced := [day for day in before if day in written and before[day] != now[day]]):
        _say_replaced(monitor.name, {day: (before[day], now[day]) for day in replaced})


def warn_of_kept(model: str, poorer: Collection[date], foreign: Collection[date]) -> None:
    reasons = "the source has lost rows or labels of", "the monitor file now reads other rows or labels for"
    for reason, kept in zip(reasons, (poorer, foreign), strict=True):
        if kept:
            whose = "its" if len(kept) == 1 else "their"
            advice = "`whydrift backfill` replaces those of any day that still has rows."
            logger.warning("%s: %s %s, so %s results are kept. %s", model, reason, _in_words(kept), whose, advice)


def _in_words(some: Collection[date]) -> str:
    return listed([str(stretch) for stretch in stretches(some)])


def _say_replaced(model: str, changes: Mapping[date, tuple[Provenance, Provenance]]) -> None:
    before, now = (Inventory.total(pair[side].own for pair in changes.values()) for side in (0, 1))
    details = f"They rested on {before}, and now on {now}."
    if poorer := [day for day, (old, new) in changes.items() if new.own.is_poorer_than(old.own)]:
        details += f" The source has lost rows or labels of {_in_words(poorer)}."
    if any(old.origin != new.origin for old, new in changes.values()):
        details += " They were read from another source."
    elif any(old.version != new.version for old, new in changes.values()):
        details += " They were judged against another reference."
    logger.warning("%s: replaced the results of %s. %s", model, _in_words(changes), details)
