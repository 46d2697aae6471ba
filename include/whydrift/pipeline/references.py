"""Find the reference that judges a day. It is fitted on first use, and again when its rows or labels call for it."""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import Any

from whydrift.base.cores import serial_algebra
from whydrift.base.days import DayRange, yesterday
from whydrift.base.findings import Row
from whydrift.base.memory import release_unused
from whydrift.base.stored import from_bytes, to_bytes
from whydrift.errors import WhydriftError, redact
from whydrift.monitor import Monitor
from whydrift.monitor.schema import ReferenceSettings
from whydrift.pipeline.columns import check_reference
from whydrift.pipeline.inventory import Inventory, is_cheap, take_inventory
from whydrift.pipeline.scanning import columns_to_read, scan_log
from whydrift.pipeline.versions import OF_LABELS, OF_ROWS, Settings, digest, settings_text, shaping_settings
from whydrift.reference.fitted import Component, Reference
from whydrift.scan import ReferenceScan, fit_reference
from whydrift.sources import infer_columns, spell_columns
from whydrift.tasks import Task, task_of
from whydrift.warehouse import Warehouse
from whydrift.warehouse import references as store

logger = logging.getLogger(__name__)

SCAN_PART = "scan/1"
LEAST_KEPT = 0.9  # of the rows or labels that the same days once had: less is a remnant
SMALL_REFERENCE = 1_000  # 100 rows a decile
LARGE_SAMPLE = 2**25  # bytes: below it, memory that is given back costs more to take again than it saves
LABELLED = 0.99  # of its rows: a reference with as many awaits no labels


class References:
    """A monitor's references in one warehouse."""

    def __init__(self, monitor: Monitor, warehouse: Warehouse) -> None:
        self.monitor, self.warehouse = monitor, warehouse
        self.baselines = store.read_baselines(warehouse, monitor.name, self.written_reference)
        self._opened: dict[ReferenceSettings, Reference] = {}
        self._fresh: set[ReferenceSettings] = set()  # read from the source by this process

    @property
    def written_reference(self) -> str:
        """A digest of the monitor file's `reference`. A rebaseline holds only while that stays as it was."""
        return digest(shaping_settings(self.monitor, self.monitor.reference)["reference"])

    def settings_on(self, day: date) -> ReferenceSettings:
        begun = [days for first, days in self.baselines.items() if first <= day]
        return ReferenceSettings(start=begun[-1].start, end=begun[-1].end) if begun else self.monitor.reference

    def version_on(self, day: date) -> str:
        return self._version(self.settings_on(day))

    def reference_on(self, day: date) -> Reference:
        return self.reference(self.settings_on(day))

    def reference(self, settings: ReferenceSettings) -> Reference:
        if settings not in self._opened:
            version = self._version(settings)
            self._opened[settings] = self._load(settings, version) or self._fit(settings, version)
        return self._opened[settings]

    def refresh(self, settings: ReferenceSettings, open_from: date = date.min) -> Reference:
        """The reference, after a look at its source. Days of the log before `open_from` can only gain labels."""
        reference = self.reference(settings)
        is_open = (settings.end or date.max) >= open_from
        if settings in self._fresh or not (settings.source or _has_gained(reference, settings.days, is_open)):
            return reference
        self._fresh.add(settings)
        try:
            if settings.source:
                self._opened[settings] = self._follow_source(settings, reference)
            else:
                self._opened[settings] = self._fit(settings, reference.version, again=True)
        except WhydriftError as error:
            logger.warning("%s: the stored reference is kept. %s", self.monitor.name, error)
        return self._opened[settings]

    @serial_algebra
    def provide(self, reference: Reference, kinds: Iterable[type[Component]]) -> None:
        """Load these components, or else fit and store them."""

        def stored(kind: Any) -> Any:
            where = self.warehouse, self.monitor.name, reference.version, kind.name
            counts = reference.scan.row_count, reference.scan.labelled_count
            if not (payload := store.read_part(*where)):
                payload = store.keep_part(*where, to_bytes(kind.fit(reference)), counts)
                _after_fit(reference)
            return from_bytes(kind, payload)

        reference.provide(kinds, stored)

    def _version(self, settings: ReferenceSettings) -> str:
        first = digest(shaping_settings(self.monitor, settings))
        return (settings.source and store.read_successor(self.warehouse, self.monitor.name, first)) or first

    def _load(self, settings: ReferenceSettings, version: str) -> Reference | None:
        payload = store.read_part(self.warehouse, self.monitor.name, version, SCAN_PART)
        return self._from_payload(settings, version, payload) if payload else None

    def _from_payload(self, settings: ReferenceSettings, version: str, payload: bytes) -> Reference:
        stored = from_bytes(ReferenceScan, payload)
        monitor = self.monitor.model_copy(update={"reference": settings})
        return Reference(task_of(monitor), stored.plan, stored.scan, version)

    def _fit(self, settings: ReferenceSettings, version: str, again: bool = False) -> Reference:
        name, shaping = self.monitor.name, shaping_settings(self.monitor, settings)
        fitted, text = _read_reference(task_of(self.monitor), settings), redact(settings_text(shaping))
        check_reference(self.monitor, fitted)
        for earlier in store.read_versions(self.warehouse, name, settings.days):
            before = Inventory(earlier.row_count, earlier.labelled_count or 0)
            _check_whole(settings, Inventory.of(fitted.scan), json.loads(text), before, json.loads(earlier.settings))
        about: Row = {"first_day": settings.start, "last_day": settings.end, "settings": text}
        about |= {"row_count": fitted.scan.row_count, "labelled_count": fitted.scan.labelled_count}
        self._fresh.add(settings)
        payload = to_bytes(fitted)
        del fitted  # a wide sample would be held four times over
        payload = store.keep_version(self.warehouse, name, version, SCAN_PART, payload, about, again)
        reference = self._from_payload(settings, version, payload)
        del payload
        _after_fit(reference)
        return reference

    def _follow_source(self, settings: ReferenceSettings, current: Reference) -> Reference:
        """Each content of a source of its own is a version, so that earlier days keep the one that judged them."""
        before, first = Inventory.of(current.scan), digest(shaping_settings(self.monitor, settings))
        found = take_inventory(current, settings.days, is_cheap(current, before.rows), settings.source, by_day=False)
        if not (now := found.get(None, Inventory())).differs_from(before):
            # Format 0001 kept no digest of the scores, so only a new fit is sure to be of these rows.
            return current if before.score_digest else self._fit(settings, current.version, again=True)
        reference = self._load(settings, first)
        if not reference or now.differs_from(Inventory.of(reference.scan)):
            version = digest([first, now.rows, now.label_digest, now.score_digest, now.row_digest])
            reference = self._load(settings, version) or self._fit(settings, version)
        store.set_successor(self.warehouse, self.monitor.name, first, reference.version)
        logger.warning("%s: %s has changed, and is the reference from now on.", self.monitor.name, settings.source)
        return reference


def _after_fit(reference: Reference) -> None:
    if reference.scan.sample.held.nbytes > LARGE_SAMPLE:
        release_unused()


def _has_gained(reference: Reference, days: DayRange | None, is_open: bool) -> bool:
    before = Inventory.of(reference.scan)
    if not is_open and (not reference.monitor.target or before.labelled >= LABELLED * before.rows):
        return False
    in_full = is_open and is_cheap(reference, before.rows)
    now = take_inventory(reference, days, in_full, by_day=False).get(None, Inventory())
    if reference.monitor.positive and (target := reference.monitor.target):
        # A negative label that the stored reference never had is unknown to it, and would be known to a new one.
        plan = replace(reference.plan, columns=reference.plan.columns | {target: reference.task.target_column})
        found = take_inventory(replace(reference, plan=plan), days, False, by_day=False).get(None, Inventory())
        now = replace(now, labelled=found.labelled, label_keys=found.label_keys)
    if LABELLED * now.labelled > before.labelled:
        return not now.has_lost_labels_of(before)
    return is_open and now.differs_from(before) and not now.is_poorer_than(before)


def _check_whole(
    reference: ReferenceSettings, now: Inventory, settings: Settings, before: Inventory, earlier: Settings
) -> None:
    """Against an earlier version of the same days, or of a source of its own where there are no days."""

    def same(*keys: str) -> bool:
        return all(settings.get(key) == earlier.get(key) for key in keys)

    if not same("reference"):
        return
    same_rows = reference.days and same(*OF_ROWS)
    fewest = LEAST_KEPT * before.rows if same_rows else min(SMALL_REFERENCE, before.rows / 2)
    fewest_labels = LEAST_KEPT * before.labelled if same_rows else min(SMALL_REFERENCE, before.labelled / 2)
    if now.rows < fewest or (same(*OF_LABELS) and now.labelled < fewest_labels):
        raise WhydriftError(
            f"The reference cannot be fitted again: {reference.days or reference.source} has only {now} left, and had "
            f"{before}. Restore them, undo the edit of the monitor file, or set `reference` to rows that are whole."
        )


def _read_reference(task: Task, settings: ReferenceSettings) -> ReferenceScan:
    monitor, days, source = task.monitor, settings.days, settings.source
    if days and days.end > (latest := yesterday(monitor.timezone)):
        raise WhydriftError(
            f"The reference ends on {days.end}, which is not over yet. Set `reference.end` to {latest} or earlier."
        )
    columns = columns_to_read(task, lambda names: infer_columns(monitor, names, days, source))
    columns = spell_columns(monitor, columns, days, source)
    return fit_reference(task, columns, lambda plan, size: scan_log(task, plan, size, days, source).get(None))
