"""Alembic migrations, numbered from 0001. `make migration NAME="Add a column"` drafts the next one."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection


def configuration(connection: Connection, folder: Path) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def upgrade(connection: Connection, folder: Path) -> None:
    command.upgrade(configuration(connection, folder), "head")
