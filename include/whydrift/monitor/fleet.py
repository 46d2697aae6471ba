"""Load many monitor files. A broken one stops no other, and may still tell whose it is and who should hear of it."""

import re
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whydrift.errors import WhydriftError
from whydrift.monitor import limits
from whydrift.monitor.loading import load_monitor
from whydrift.monitor.parsing import parse_yaml
from whydrift.monitor.schema import Monitor
from whydrift.monitor.section import as_list


@dataclass(frozen=True)
class BrokenFile:
    file: Path
    problem: str
    model: str
    notify: tuple[str, ...]


def load_monitors(files: Iterable[Path]) -> tuple[dict[Path, Monitor], list[BrokenFile]]:
    """Of files that share a name, only one that is called after it is used: any other may be the copy."""
    loaded, problems = {}, {}
    for file in {file.resolve(): file for file in files}.values():
        try:
            loaded[file] = load_monitor(file)
        except WhydriftError as error:
            problems[file] = str(error)
    for file, monitor in loaded.items():
        others = [other for other, its in loaded.items() if its.name == monitor.name and other != file]
        if others and [each for each in (file, *others) if each.stem == monitor.name] != [file]:
            problems[file] = (
                f"{file} and {others[0]} both have the name {monitor.name!r}, so one would overwrite the "
                "other's results. Give each a `name` of its own."
            )
    sound = {file: monitor for file, monitor in loaded.items() if file not in problems}
    taken, broken = {monitor.name for monitor in sound.values()}, []
    for file, problem in problems.items():
        broken.append(salvage(file, problem, taken))
        taken.add(broken[-1].model)
    return sound, broken


def salvage(file: Path, problem: str, taken: Container[str] = ()) -> BrokenFile:
    """A name that is `taken` is not used, or another file's model would seem to have failed."""
    keys = _readable_keys(file)
    name = keys.get("name")
    name = name if isinstance(name, str) and name else file.stem
    model = re.sub(r"[^\w.-]|\.(?=\.)", "_", f"broken_{file.name}" if name in taken else name)[:100]
    urls = as_list(keys.get("notify") or ())
    notify = tuple(url for url in urls if isinstance(url, str)) if isinstance(urls, list | tuple) else ()
    return BrokenFile(file.resolve(), problem, model, notify)


def _readable_keys(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as opened:
            content = opened.read(limits.FILE_BYTES)
    except OSError:
        return {}
    # Where the whole is not YAML, each top-level key may be by itself, up to the line that breaks it.
    blocks = re.split(rb"\n(?=\w)", content)
    wanted = [block for block in blocks if block.startswith((b"name", b"notify"))]
    keys: dict[str, Any] = {}
    for part in (*(lines for block in wanted for lines in _beginnings(block)), content):
        with suppress(WhydriftError):
            if isinstance(found := parse_yaml(part), dict):
                keys |= found
    return keys


def _beginnings(block: bytes, most: int = 50) -> list[bytes]:
    lines = block.splitlines(keepends=True)[:most]
    return [b"".join(lines[:count]) for count in range(1, len(lines) + 1)]
