"""The one error handler."""

import os
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from whydrift.cli.terminal import complain
from whydrift.errors import WhydriftError

if TYPE_CHECKING:
    from whydrift.monitor import Monitor
    from whydrift.monitor.fleet import BrokenFile

T = TypeVar("T")


class Failures:
    """Reports each failure and carries on. The command then ends with status 1."""

    def __init__(self) -> None:
        self.count = 0

    @contextmanager
    def reported(self, file: Path | None = None) -> Iterator[None]:
        try:
            yield
        except (typer.Exit, typer.BadParameter, BrokenPipeError):
            raise
        except Exception as error:  # noqa: BLE001 - whatever one monitor does, the others must run
            self.count += 1
            message = explain(error)
            complain("Error", f"{file}: {message}" if file and file.name not in message else message)

    def load(self, paths: Iterable[Path]) -> tuple[dict[Path, "Monitor"], list["BrokenFile"]]:
        from whydrift.monitor import monitor_files
        from whydrift.monitor.fleet import load_monitors

        files = []
        for path in paths:
            with self.reported():
                if not (found := monitor_files([path])):
                    raise WhydriftError(f"{path} holds no .yaml file. Name the folder that holds the monitor files.")
                files += found
        sound, broken = load_monitors(files)
        for each in broken:
            with self.reported():
                raise WhydriftError(each.problem)
        return sound, broken

    def each_monitor(self, paths: Iterable[Path], work: Callable[["Monitor"], T]) -> list[T]:
        """The results of the monitors that did not fail."""
        results = []
        for file, monitor in self.load(paths)[0].items():
            with self.reported(file):
                results.append(work(monitor))
        return results

    def exit(self) -> None:
        if self.count:
            raise typer.Exit(1)


def handled(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        failures = Failures()
        with failures.reported():
            command(**arguments)
        failures.exit()

    return run


def explain(error: Exception) -> str:
    if os.environ.get("WHYDRIFT_TRACEBACK"):
        return "".join(traceback.format_exception(error))
    if isinstance(error, WhydriftError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path, its permissions and the free space on its disk."
    return f"Unexpected {type(error).__name__}: {error}\nSet WHYDRIFT_TRACEBACK=1 to see where it happened."
