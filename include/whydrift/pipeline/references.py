"""Find the reference that judges a day, and fit it on first use."""

import hashlib
import json
from collections.abc import Iterable
from datetime import date
from typing import Any

from whydrift.base.cores import serial_algebra
from whydrift.base.days import DayRange, yesterday
from whydrift.base.stored import from_bytes, to_bytes
from whydrift.errors import WhydriftError, redact
from whydrift.monitor import Monitor
from whydrift.monitor.operations import OperationSettings
from whydrift.monitor.schema import ReferenceSettings
from whydrift.pipeline.scanning import columns_to_read, scan_log
from whydrift.reference.fitted import Component, Reference
from whydrift.scan import ReferenceScan, fit_reference
from whydrift.sources import infer_columns, spell_columns
from whydrift.tasks import Task, task_of
from whydrift.warehouse import Warehouse
from whydrift.warehouse.references import keep_part, read_baselines, read_part

SCAN_PART = "scan/1"
_SHAPES_NO_REFERENCE: dict[str, Any] = dict.fromkeys(
    [*OperationSettings.model_fields, "bands", "mute", "engine", "importance"], True
) | {
    "labels": {"wait_days"},
    "columns": {"__all__": {"bands"}},
}


class References:
    """A monitor's references in one warehouse."""

    def __init__(self, monitor: Monitor, warehouse: Warehouse) -> None:
        self.monitor, self.warehouse = monitor, warehouse
        self._baselines = read_baselines(warehouse, monitor.name)
        self._opened: dict[ReferenceSettings, Reference] = {}

    def settings_on(self, day: date) -> ReferenceSettings:
        begun = [days for first, days in self._baselines.items() if first <= day]
        return ReferenceSettings(start=begun[-1].start, end=begun[-1].end) if begun else self.monitor.reference

    def reference_on(self, day: date) -> Reference:
        return self.reference(self.settings_on(day))

    def reference(self, settings: ReferenceSettings) -> Reference:
        if settings not in self._opened:
            self._opened[settings] = self._open(settings)
        return self._opened[settings]

    def _open(self, settings: ReferenceSettings) -> Reference:
        task, name = task_of(self.monitor), self.monitor.name
        # Defaults are left out, so that a release with a new setting still finds the stored reference.
        shaping = self.monitor.model_copy(update={"reference": settings}).model_dump(
            mode="json", exclude=_SHAPES_NO_REFERENCE, exclude_defaults=True
        )
        shaping["columns"] = {column: given for column, given in shaping.get("columns", {}).items() if given}
        text = redact(
            json.dumps({key: value for key, value in shaping.items() if value != {}}, sort_keys=True, indent=1)
        )
        version = hashlib.sha256(text.encode()).hexdigest()[:12]
        if not (payload := read_part(self.warehouse, name, version, SCAN_PART)):
            reference = _fit(task, settings)
            about = {"first_day": settings.start, "last_day": settings.end, "row_count": reference.scan.row_count}
            payload = keep_part(
                self.warehouse, name, version, SCAN_PART, to_bytes(reference), about | {"settings": text}
            )
        stored = from_bytes(ReferenceScan, payload)
        return Reference(task, stored.plan, stored.scan, version)

    @serial_algebra
    def provide(self, reference: Reference, kinds: Iterable[type[Component]]) -> None:
        """Load these components, or else fit and store them."""

        def stored(kind: Any) -> Any:
            where = self.warehouse, self.monitor.name, reference.version, kind.name
            return from_bytes(kind, read_part(*where) or keep_part(*where, to_bytes(kind.fit(reference))))

        reference.provide(kinds, stored)


def _fit(task: Task, settings: ReferenceSettings) -> ReferenceScan:
    monitor, days, source = task.monitor, settings.days, settings.source
    _check_ended(monitor, days)
    columns = columns_to_read(task, lambda names: infer_columns(monitor, names, days, source))
    columns = spell_columns(monitor, columns, days, source)
    return fit_reference(task, columns, lambda plan, size: scan_log(task, plan, size, days, source).get(None))


def _check_ended(monitor: Monitor, days: DayRange | None) -> None:
    if days and days.end > (latest := yesterday(monitor.timezone)):
        raise WhydriftError(
            f"The reference ends on {days.end}, which is not over yet, and a reference is fitted only once. "
            f"Set `reference.end` to {latest} or earlier."
        )
