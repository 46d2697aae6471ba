"""The commands for a person who has been paged."""

import getpass
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from whydrift.cli.options import MonitorFile, day_option
from whydrift.cli.terminal import out, progress
from whydrift.errors import WhydriftError
from whydrift.report.text.cells import plain


def ack(
    model: Annotated[str, typer.Argument(metavar="NAME", help="The model's name.")],
    until: Annotated[date | None, day_option("The last day that is quiet. Default: no end.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="What is being done, for the others.")] = None,
    incident: Annotated[date | None, day_option("Only the incident that opened on this day.")] = None,
    false_alarm: Annotated[bool, typer.Option("--false-alarm", help="Close the incident instead.")] = False,
    by: Annotated[str | None, typer.Option(metavar="WHO", help="Default: your login.")] = None,
) -> None:
    """Keep a model's open incidents quiet, unless they grow much worse. Another problem still pages."""
    from whydrift.warehouse import open_warehouse
    from whydrift.warehouse.acknowledgements import acknowledge

    warehouse, who = open_warehouse(create=False), by or getpass.getuser()
    given = acknowledge(
        warehouse, model, by=who, note=note, until=until, incident_day=incident, false_alarm=false_alarm
    )
    state = "closed as a false alarm" if false_alarm else "open and quiet" + (f" until {until}" if until else "")
    for each in given:
        line = f"{model}: the incident of {each.incident_day} is {state}. It pages again if it grows much worse."
        out.print(plain(line), soft_wrap=True)


def rows(
    monitor: MonitorFile,
    day: Annotated[date, day_option("The day whose verdict it is.")],
    file: Annotated[Path, typer.Option("--out", metavar="FILE", help="The .parquet or .csv file to write.")],
    every_row: Annotated[bool, typer.Option("--all", help="All rows of the day.")] = False,
) -> None:
    """Write the rows behind a day's verdict, with their ids and losses, from the source."""
    from whydrift.monitor import load_monitor
    from whydrift.pipeline.suspect_rows import SuspectRows
    from whydrift.report.row_files import write_rows
    from whydrift.warehouse import open_warehouse

    loaded = load_monitor(monitor)
    for source in filter(None, (loaded.source, loaded.labels.source, loaded.reference.source)):
        if source.path and file.resolve().is_relative_to((source.folder / source.path).resolve()):
            raise WhydriftError(f"{file} is in the monitor's own data, which it would spoil. Choose another --out.")
    with progress("Reading the log"):
        found = SuspectRows(loaded, open_warehouse(create=False), day, every_row)
        count = write_rows(found.tables(), file)
    out.print(plain(f"Wrote {count:,} rows to {file}: {found.selection.words}."), soft_wrap=True)
