"""Draft the migration from the tables that the earlier ones give to those that are defined now."""

import sys

from alembic import command
from sqlalchemy import create_engine

from whydrift.warehouse.migrations import configuration, upgrade
from whydrift.warehouse.schema import MIGRATIONS, revisions

with create_engine("sqlite://").begin() as connection:
    upgrade(connection, MIGRATIONS)
    number = f"{len(revisions()) + 1:04}"
    command.revision(configuration(connection, MIGRATIONS), " ".join(sys.argv[1:]), autogenerate=True, rev_id=number)
