"""The tour."""

import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from whydrift.base.days import ONE_DAY, DayRange
from whydrift.cli.terminal import out, progress
from whydrift.errors import WhydriftError
from whydrift.report.text.cells import plain, table
from whydrift.report.text.verdicts import timeline

_MARKER = "made-by-whydrift-demo"


def demo(
    folder: Annotated[Path, typer.Option(help="Where its files go. Each run starts afresh.")] = Path(".demo"),
) -> None:
    """Monitor a model of real flights, with two planted faults. It leaves your own warehouse alone."""
    from whydrift.airflow.local import run_night_in_airflow
    from whydrift.api import nights
    from whydrift.demo import story
    from whydrift.report.pages import warehouse_report
    from whydrift.report.text.days import SHOWN_TABLES, day_view
    from whydrift.retraining.requests import read_requests
    from whydrift.warehouse import open_warehouse
    from whydrift.warehouse.history import read_verdicts
    from whydrift.warehouse.reading import read_day

    _start_afresh(folder)
    url, last_night = story.warehouse_url(folder), story.LIVE.end

    _step("1. A model")
    out.print(story.INTRODUCTION)
    with progress("Training and scoring"):
        monitor = story.prepare(folder)
    title = "Two faults are planted in the log. All else is as it happened."
    out.print("", table(title, ["Days", "Fault"], story.PLANTED.items(), unbroken=[0]))

    earlier = DayRange(story.LIVE.start, last_night - ONE_DAY)
    _step(f"2. A backfill of {len(earlier)} days")
    with progress(story.NAME, len(earlier)) as advance:
        verdicts = nights.backfill(monitor, earlier.start, earlier.end, warehouse=url, on_day=advance)
    out.print(timeline(verdicts))

    if find_spec("airflow") and find_spec("airflow.sdk"):  # any folder named airflow passes for the first
        _step("3. The last night, through the Airflow DAG")
        with progress("Setting up Airflow and running the DAG"):
            run_night_in_airflow(monitor, last_night, folder / "night", url)
    else:
        _step("3. The last night")
        out.print("Airflow is not installed, so the night runs directly. The DAG runs the same stages.\n")
        nights.run(monitor, last_night, warehouse=url)

    warehouse = open_warehouse(url)
    with warehouse.reading() as connection:
        (verdict,) = read_verdicts(connection, story.NAME, DayRange(last_night, last_night))
        out.print(day_view(verdict, read_day(connection, story.NAME, last_night, SHOWN_TABLES)))
        for request in read_requests(connection, story.NAME):
            out.print(f"\nRetraining is requested, on the days from {request.window_start} to {request.window_end}.")

    _step("4. The report")
    with progress("Drawing the report"):
        page = warehouse_report(warehouse, [story.NAME], last_night)
    (folder / "report.html").write_text(page, encoding="utf-8")
    out.print(plain(f"The monitor file: {monitor}"), soft_wrap=True)
    out.print(plain(f"For the other commands: export WHYDRIFT_WAREHOUSE={shlex.quote(url)}"), soft_wrap=True)
    out.print(plain(f"Open in a browser: {(folder / 'report.html').absolute()}"), soft_wrap=True)


def _step(title: str) -> None:
    out.print(Text(f"\n{title}\n", "bold cyan"))


def _start_afresh(folder: Path) -> None:
    if (folder / _MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise WhydriftError(f"{folder} holds files that the demo did not make. Give --folder a new or empty one.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text("`whydrift demo` deletes this folder each time that it starts.\n")
