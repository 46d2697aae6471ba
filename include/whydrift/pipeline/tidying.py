"""Remove the row samples that are no longer needed. Results, and the record of each reference, stay."""

from datetime import date

from sqlalchemy import select

from whydrift.base.days import DayRange
from whydrift.diagnosis.timeline import RECENT_DAYS
from whydrift.pipeline.references import References
from whydrift.warehouse.recent import RECENT, drop_recent
from whydrift.warehouse.tables.state import days, reference_parts

KEPT_DAYS = 90  # after the last day that a reference judged, or for as long as labels are awaited


def drop_unused_samples(references: References, night: date) -> None:
    """An older day that is run again fits its reference anew from the source."""
    warehouse, model = references.warehouse, references.monitor.name
    to_come = [first for first in references.baselines if first > night]
    current = [references.version_on(day) for day in (night, *to_come)]
    recent = DayRange.ending(night, max(KEPT_DAYS, references.monitor.labels.wait_days + 1))
    lately_used = select(days.c.reference_version).where(days.c.model == model, days.c.day >= recent.start)
    version = reference_parts.c.version
    unused = (reference_parts.c.model == model) & version.not_in([*current, RECENT]) & version.not_in(lately_used)
    with warehouse.writing(model) as connection:
        connection.execute(reference_parts.delete().where(unused))
        spent = DayRange.ending(night, RECENT_DAYS + references.monitor.labels.wait_days + 1).start
        drop_recent(connection, model, DayRange(date.min, spent))
