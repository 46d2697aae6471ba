"""The command that compares two files."""

from pathlib import Path
from typing import Annotated, Any

import typer

from whydrift.base.starting import quick_imports
from whydrift.cli.options import Json, Prediction, Target, Task, Timestamp
from whydrift.cli.terminal import out, print_json, progress, save

_NOT_ABOUT_ROWS: dict[str, Any] = dict.fromkeys(["name", "source", "reference", "engine"], True)
_NOT_ABOUT_ROWS["labels"] = {"source", "timestamp"}
_HOW_TO_READ = {"encoding", "separator", "escape", "decimal", "skip_rows", "nulls"}


def _columns(flag: str, help: str) -> Any:
    return typer.Option(flag, metavar="COLUMN", help=f"{help} May be repeated.")


def compare(
    reference: Annotated[str, typer.Argument(help="The rows to compare with: a file, a folder, a glob or a URL.")],
    current: Annotated[str, typer.Argument(help="The new rows.")],
    monitor: Annotated[Path | None, typer.Option(metavar="FILE", help="Take the settings of this monitor.")] = None,
    prediction: Prediction = None,
    target: Target = None,
    task: Task = None,
    timestamp: Timestamp = None,
    features: Annotated[list[str] | None, _columns("--feature", "A model input. Default: all other columns.")] = None,
    segments: Annotated[list[str] | None, _columns("--segment", "Show performance for each of its values.")] = None,
    context: Annotated[list[str] | None, _columns("--context", "Not an input, but it may explain errors.")] = None,
    file: Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Also write an HTML report.")] = None,
    json: Json = False,
) -> None:
    """Compare two files once, with no warehouse. Name the prediction and the target to learn what a change costs."""
    from whydrift.api import comparison as frames

    with quick_imports():  # after pandas, which this command needs
        from whydrift.monitor import Source, load_monitor
        from whydrift.sources import read_table

    loaded = load_monitor(monitor) if monitor else None
    keys = loaded.model_dump(exclude=_NOT_ABOUT_ROWS, exclude_unset=True, by_alias=True) if loaded else {}
    given = {"prediction": prediction, "target": target, "task": task, "timestamp": timestamp}
    keys |= {k: v for k, v in (given | {"features": features, "segments": segments, "context": context}).items() if v}
    reading = loaded.source.model_dump(include=_HOW_TO_READ, exclude_unset=True) if loaded else {}
    with progress("Comparing"):
        before, after = (read_table(Source(path=path, **reading)) for path in (reference, current))
        comparison = frames.compare(before, after, **keys)
        page = comparison.to_html(f"{Path(current).name} against {Path(reference).name}") if file else ""
    if json:
        print_json({"verdict": comparison.verdict, "guesses": comparison.guesses, **comparison.tables})
    else:
        out.print(comparison)
    if file:
        save(file, page)
