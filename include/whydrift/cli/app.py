"""The list of commands."""

import logging
from importlib.metadata import version
from typing import Annotated

import typer

from whydrift.cli import comparing, demo, incidents, monitors, nights, results
from whydrift.cli.failures import handled
from whydrift.cli.terminal import Warnings

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_WARNINGS = Warnings(logging.WARNING)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"whydrift {version('whydrift')}")
        raise typer.Exit


@app.callback()
def whydrift(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Each night, for each model: did it get worse, why, and what to do.

    Results go to the database whose SQLAlchemy URL is in WHYDRIFT_WAREHOUSE, or else to ./whydrift.db.
    """
    logging.getLogger("whydrift").addHandler(_WARNINGS)


for command in (
    monitors.init,
    monitors.check,
    nights.run,
    nights.backfill,
    results.status,
    results.report,
    incidents.ack,
    incidents.rows,
    nights.rebaseline,
    comparing.compare,
    demo.demo,
):
    app.command()(handled(command))
