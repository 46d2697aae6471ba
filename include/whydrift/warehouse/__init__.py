"""Where results are kept: a local SQLite file by default, or PostgreSQL. It stores, and does not judge."""

from whydrift.warehouse.database import Warehouse, open_warehouse

__all__ = ["Warehouse", "open_warehouse"]
