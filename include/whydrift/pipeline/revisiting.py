"""Find the earlier days that have gained or corrected rows or labels, reading as little as that takes."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from sqlalchemy import func, select

from whydrift.base.days import ONE_DAY, DayRange
from whydrift.errors import WhydriftError
from whydrift.pipeline.inventory import Inventory, is_cheap, take_inventory
from whydrift.pipeline.provenance import Provenance, fit_of, origin_now, read_provenance
from whydrift.pipeline.publishing import warn_of_kept
from whydrift.pipeline.references import References
from whydrift.reference.fitted import Reference
from whydrift.warehouse.tables.state import days
from whydrift.warehouse.tables.verdicts import findings

logger = logging.getLogger(__name__)
Inventories = dict[date | None, Inventory]


def open_days(references: References, night: date) -> DayRange:
    """The days that may still change: `wait_days` back from this night, or from the first that was missed before it."""
    monitor = references.monitor
    with references.warehouse.reading() as connection:
        last = connection.scalar(select(func.max(days.c.day)).where(days.c.model == monitor.name, days.c.day < night))
    return DayRange(
        DayRange.ending(last + ONE_DAY if last else night, monitor.labels.wait_days + 1).start, night - ONE_DAY
    )


def days_to_revisit(references: References, night: date) -> list[date]:
    """It warns of the days whose results are kept because the source has less for them, or is another."""
    model, reference, span = references.monitor.name, references.reference_on(night), open_days(references, night)
    with references.warehouse.reading() as connection:
        stored = read_provenance(connection, model, days.c.day.between(span.start, span.end))
        faulty = select(findings.c.day).where(findings.c.model == model, findings.c.cause == "data")
        broken = set(connection.scalars(faulty.where(findings.c.day.between(span.start, span.end))))
    if not stored:
        return []
    found, origin = _inventories(reference, stored, broken), origin_now(reference)
    changed, poorer, foreign = [], [], []
    for day, before in stored.items():
        now, same_settings = found.get(day, Inventory()), before.version == reference.version
        now = now if same_settings else replace(now, row_digest=None)  # it was of other columns
        window = Inventory.total(found.get(each, Inventory()) for each in DayRange.ending(day, before.window_days))
        if before.is_foreign(origin, now):
            foreign += [day] if now.differs_from(before.own) else []
        elif now.is_poorer_than(before.own):
            poorer.append(day)
        elif now.differs_from(before.own):
            changed.append(day)
        elif now.rows and not window.is_poorer_than(before.window):
            refitted = same_settings and before.fit not in (None, fit_of(reference))
            changed += [day] if refitted or window.differs_from(before.window) else []
    warn_of_kept(model, poorer, foreign)
    return _with_a_reference(references, changed)


def _inventories(reference: Reference, stored: Mapping[date, Provenance], broken: set[date]) -> Inventories:
    """In a large log, the features are read only where a repair is likeliest: on the latest days found broken."""
    span = DayRange(min(DayRange.ending(day, each.window_days).start for day, each in stored.items()), max(stored))
    if is_cheap(reference, sum(each.own.rows for each in stored.values())):
        return take_inventory(reference, span, in_full=True)
    found = take_inventory(reference, span, in_full=False)
    if broken := {day for day in broken if day in found and stored[day].version == reference.version}:

        def rows(since: date) -> int:
            return sum(each.own.rows for day, each in stored.items() if since <= day <= max(broken))

        latest = DayRange(
            min(day for day in broken if day == max(broken) or is_cheap(reference, rows(day))), max(broken)
        )
        closely = take_inventory(reference, latest, in_full=True)
        for day in broken & closely.keys():
            now, before = closely[day], stored[day].own
            if now.differs_from(before) and now.labelled <= before.labelled and not now.is_poorer_than(before):
                return take_inventory(reference, span, in_full=True)  # one repair usually mends several days
        found |= closely
    return found


def _with_a_reference(references: References, changed: list[date]) -> list[date]:
    """Days before a rebaseline have a reference of their own. That it cannot be fitted again must not stop a night."""
    for settings in dict.fromkeys(map(references.settings_on, changed)):
        try:
            references.reference(settings)
        except WhydriftError as error:
            logger.warning("%s: earlier days keep their results. %s", references.monitor.name, error)
            changed = [day for day in changed if references.settings_on(day) != settings]
    return changed
