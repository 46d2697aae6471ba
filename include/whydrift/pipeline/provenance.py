"""What each published day was judged on."""

import json
from dataclasses import dataclass
from datetime import date

from sqlalchemy import ColumnElement, Connection, select

from whydrift.analyses.analysis import Day
from whydrift.base.rows import fingerprint
from whydrift.base.stored import from_bytes
from whydrift.pipeline.inventory import Inventory
from whydrift.pipeline.versions import origin_of, shaping_settings, variables_of
from whydrift.reference.fitted import Reference
from whydrift.warehouse.tables.state import days, reference_versions


@dataclass(frozen=True)
class Provenance:
    origin: str  # the digest of the settings, then after a slash that of their variables, where it is known
    version: str
    fit: str | None  # tells apart the fits of one version; None for a day stored in format 0001
    own: Inventory
    window: Inventory  # with the earlier days that its analyses read
    window_days: int

    @classmethod
    def of(cls, reference: Reference, day: Day, window_days: int) -> "Provenance":
        own = Inventory.of(day.scan)
        window = Inventory.total([own, *map(Inventory.of, day.earlier.values())])
        return cls(origin_now(reference), reference.version, fit_of(reference), own, window, window_days)

    def is_foreign(self, origin: str, now: Inventory) -> bool:
        """Whether these rows are another source's. The same predictions with more labels are not, wherever they are."""
        gained_labels = now.score_digest == self.own.score_digest and now.labelled > self.own.labelled
        moved = any(new != old for new, old in zip(origin.split("/"), self.origin.split("/"), strict=False))
        return self.own.rows > 0 and moved and not gained_labels


def origin_now(reference: Reference) -> str:
    monitor = reference.monitor
    return "/".join(filter(None, [origin_of(shaping_settings(monitor, monitor.reference)), variables_of(monitor)]))


def fit_of(reference: Reference) -> str:
    return fingerprint(reference.scan.label_digest + reference.scan.row_digest)


def read_provenance(connection: Connection, model: str, which: ColumnElement[bool]) -> dict[date, Provenance]:
    versions = reference_versions.c
    judged_by = (versions.model == days.c.model) & (versions.version == days.c.reference_version)
    columns = (column for column in days.c if column.name not in ("evidence", "intake"))
    query = select(*columns, versions.settings).outerjoin(reference_versions, judged_by)
    found = {}
    for row in connection.execute(query.where(days.c.model == model, which).order_by(days.c.day)):
        if row.provenance:
            found[row.day] = from_bytes(Provenance, row.provenance.encode())
            continue
        # Format 0001 kept one digest, of a window whose length it did not keep. So its days go by their counts.
        own = Inventory(row.row_count, row.labelled_count, None, None, distinct=row.row_count)
        found[row.day] = Provenance(
            origin_of(json.loads(row.settings or "{}")), row.reference_version, None, own, own, 1
        )
    return found
