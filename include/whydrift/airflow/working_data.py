"""What one task leaves for the next. Tasks share no disk, so it goes through the warehouse."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from sqlalchemy import select

from whydrift.base.stored import from_bytes, to_bytes
from whydrift.errors import WhydriftError
from whydrift.warehouse import Warehouse
from whydrift.warehouse.tables.operations import now
from whydrift.warehouse.tables.state import working_data

T = TypeVar("T")
KEPT_AFTER_FAILURE = timedelta(days=3)  # long enough to clear a task that failed on a Friday


@dataclass(frozen=True)
class WorkingData:
    warehouse: Warehouse
    model: str
    run: str

    @property
    def _own(self) -> Any:
        return (working_data.c.model == self.model) & (working_data.c.run == self.run)

    def put(self, part: str, record: Any) -> None:
        row = {"model": self.model, "run": self.run, "part": part, "payload": to_bytes(record), "written_at": now()}
        with self.warehouse.writing(self.model) as connection:
            connection.execute(working_data.delete().where(self._own, working_data.c.part == part))
            connection.execute(working_data.insert().values(row))

    def get(self, part: str, kind: type[T]) -> T:
        with self.warehouse.reading() as connection:
            payload = connection.scalar(select(working_data.c.payload).where(self._own, working_data.c.part == part))
        if payload is None:
            raise WhydriftError(
                "This run's working data is gone, or was made for another reference. Clear the run from `pull` on, "
                "and check that WHYDRIFT_WAREHOUSE names the same database on every worker."
            )
        return from_bytes(kind, payload)

    def clear(self) -> None:
        """Remove this run's data, and what failed runs of any model left a while ago."""
        stale = working_data.c.written_at < now() - KEPT_AFTER_FAILURE
        with self.warehouse.writing(self.model) as connection:
            connection.execute(working_data.delete().where(self._own | stale))
