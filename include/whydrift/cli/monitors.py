"""The commands that help to write a monitor file."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.text import Text

from whydrift.cli.failures import Failures
from whydrift.cli.options import Json, MonitorPaths, Prediction, Target, Task, Timestamp
from whydrift.cli.terminal import out, print_json, progress, save
from whydrift.errors import WhydriftError
from whydrift.report.text.cells import plain

if TYPE_CHECKING:
    from whydrift.monitor import Monitor


def init(
    log: Annotated[str, typer.Argument(metavar="LOG", help="A scored log: a file, a folder, a glob or a URL.")],
    file: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="The monitor file to write. Default: print it.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The model's name.")] = None,
    task: Task = None,
    timestamp: Timestamp = None,
    timestamp_format: Annotated[str | None, typer.Option(help="Such as '%d/%m/%Y %H:%M'.")] = None,
    prediction: Prediction = None,
    target: Target = None,
) -> None:
    """Draft a monitor file from a scored log. What is not given is guessed."""
    from whydrift.setup.drafting import UNSURE, draft_monitor

    if file and file.exists():
        raise WhydriftError(f"{file} exists already. Remove it, or choose another --out.")
    with progress("Reading the log"):
        draft = draft_monitor(
            log,
            folder=file.parent if file else Path(),
            name=name,
            task=task,
            timestamp=timestamp,
            timestamp_format=timestamp_format,
            prediction=prediction,
            target=target,
        )
    if file:
        save(file, draft)
        for doubt in (line.removeprefix(UNSURE) for line in draft.splitlines() if line.startswith(UNSURE)):
            out.print(Text.assemble(("Unsure", "yellow"), " of ", plain(doubt)), soft_wrap=True)
        out.print(plain(f"Read its guesses, then run: whydrift check {file}"), soft_wrap=True)
    else:
        print(*map(plain, draft.splitlines()), sep="\n")


def check(monitors: MonitorPaths, json: Json = False) -> None:
    """Check monitor files against their data, and write nothing. Any error gives status 1."""
    from whydrift.setup import check_monitor

    def report(monitor: "Monitor") -> dict[str, Any]:
        with progress(monitor.name):
            found = check_monitor(monitor)
        failures.count += not found.ok
        if not json:
            state = ("ok", "green") if found.ok else ("failed", "bold red")
            rows = f", with {found.reference_rows:,} rows in the reference" if found.reference_rows else ""
            out.print(Text.assemble((monitor.name, "bold"), ": ", state, rows))
            for label, messages in ((("  error: ", "red"), found.errors), (("  warning: ", "yellow"), found.warnings)):
                for message in messages:
                    out.print(Text.assemble(label, plain(message)), soft_wrap=True)
        return {"model": monitor.name, "ok": found.ok} | asdict(found)

    failures = Failures()
    checks = failures.each_monitor(monitors, report)
    if json:
        print_json(checks)
    failures.exit()
