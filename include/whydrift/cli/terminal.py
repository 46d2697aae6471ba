"""All that reaches the terminal. Users' text is shown as it is: never as markup, never as control codes."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from whydrift.errors import redact
from whydrift.report.text.cells import plain

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def complain(label: str, message: str, style: str = "bold red") -> None:
    lines = "\n".join(map(plain, re.split(r"\r?\n", redact(message))))
    err.print(Text.assemble((f"{label}: ", style), lines), soft_wrap=True)


def print_json(value: Any) -> None:
    def encode(item: Any) -> Any:
        return asdict(item) if is_dataclass(item) and not isinstance(item, type) else str(item)

    print(json.dumps(value, indent=2, default=encode))


def save(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    err.print(plain(f"Wrote {file}"), soft_wrap=True)


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """A bar, or a spinner without a total, when a person is watching. Call what it yields after each step."""
    counted = [BarColumn(), MofNCompleteColumn()] if total else []
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), *counted, TimeElapsedColumn()
    with Progress(*columns, console=err, transient=True, redirect_stdout=False, disable=not err.is_terminal) as bar:
        task = bar.add_task(plain(title), total=total)
        yield lambda *_: bar.advance(task)


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.levelname.capitalize(), record.getMessage(), "bold yellow")
