"""Which file a model's name belongs to, so that a copy of it cannot take over its results from another command."""

from pathlib import Path

from sqlalchemy import Connection, select

from whydrift.errors import SettingsError
from whydrift.monitor import Monitor
from whydrift.monitor.fleet import load_monitors
from whydrift.pipeline.versions import shaping_settings
from whydrift.warehouse import Warehouse
from whydrift.warehouse.tables.state import monitor_files


class NameClash(SettingsError):
    """Another file's model has this name."""


def claim(connection: Connection, monitor: Monitor) -> None:
    if file := monitor.source.file:
        connection.execute(monitor_files.delete().where(monitor_files.c.model == monitor.name))
        connection.execute(monitor_files.insert().values(model=monitor.name, file=str(file)))


def refuse_copy(warehouse: Warehouse, monitor: Monitor) -> None:
    """A file that has been moved, or whose log has, leaves no other behind that reads the old one."""
    with warehouse.reading() as connection:
        claimed = connection.scalar(select(monitor_files.c.file).where(monitor_files.c.model == monitor.name))
    if not (claimed and (file := monitor.source.file)) or Path(claimed) == file:
        return
    for owner in load_monitors([Path(claimed)])[0].values():
        mine, theirs = (shaping_settings(each, each.reference) for each in (monitor, owner))
        if owner.name == monitor.name and any(mine.get(key) != theirs.get(key) for key in ("source", "prediction")):
            raise NameClash(
                f"{file} and {claimed} both have the name {monitor.name!r} but read different predictions, so one "
                "would overwrite the other's results. Give this one a `name` of its own, or remove the other."
            )
