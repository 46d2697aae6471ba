"""The warehouse's tables. A change here needs a migration."""

from whydrift.warehouse.tables import operations, results, state, structure, verdicts
from whydrift.warehouse.tables.base import metadata

__all__ = ["metadata", "operations", "results", "state", "structure", "verdicts"]
