"""Where results are kept: any database that SQLAlchemy reaches, and a local SQLite file by default."""

from whydrift.warehouse.database import Warehouse, open_warehouse

__all__ = ["Warehouse", "open_warehouse"]
