"""Arguments that several commands take."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a day. Write it as YYYY-MM-DD, such as 2024-01-31.") from None


def day_option(help: str, *names: str) -> Any:
    return typer.Option(*names, parser=_day, metavar="YYYY-MM-DD", help=help, show_default=False)


MonitorPaths = Annotated[list[Path], typer.Argument(metavar="MONITOR...", help="Monitor files, or folders of them.")]
MonitorFile = Annotated[Path, typer.Argument(metavar="MONITOR", help="A monitor file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON for a script to read.")]
Task = Annotated[str | None, typer.Option(help="binary, multiclass, regression, ranking, clustering or projection.")]
Timestamp = Annotated[str | None, typer.Option(metavar="COLUMN", help="When each row was scored.")]
Prediction = Annotated[str | None, typer.Option(metavar="COLUMN", help="The model's output.")]
Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="The true outcome.")]
