"""Read monitor files, and put each mistake in words that name the key and the fix."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from whydrift.errors import WhydriftError
from whydrift.monitor import limits
from whydrift.monitor.parsing import parse_yaml
from whydrift.monitor.schema import Monitor

_MISTAKES_SHOWN = 10
_LIST, _KEYS = "write a list, such as [a, b]", "write keys and values under it, as `key: value`"
_FIXES = {
    "missing": "this is required; add it",
    "string_type": "write one name or piece of text; put it in quotes if it holds a colon, a brace or a bracket",
    "string_too_short": "this is empty; fill it in or remove it",
    "too_short": "this is empty; fill it in or remove it",
    "tuple_type": _LIST,
    "list_type": _LIST,
    "dict_type": _KEYS,
    "model_type": _KEYS,
    "int_parsing": "write a whole number",
    "float_parsing": "write a number, such as 0.5",
}


def monitor_files(paths: Iterable[str | Path]) -> list[Path]:
    """Each path that is a file, and the YAML files in each path that is a folder."""
    return [file for path in map(Path, paths) for file in (_yaml_files(path) if path.is_dir() else [path])]


def _yaml_files(folder: Path) -> list[Path]:
    files = (file for file in folder.iterdir() if file.suffix.lower() in (".yaml", ".yml"))
    return sorted(file for file in files if not file.name.startswith("."))


def load_monitor(path: str | Path) -> Monitor:
    try:
        with Path(path).open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise WhydriftError(
            f"Cannot read the monitor file {path}: {error.strerror}. Correct the path, or use `whydrift init`."
        ) from None
    try:
        return make_monitor(parse_yaml(content), Path(path).absolute().parent, Path(path).resolve())
    except WhydriftError as error:
        raise WhydriftError(f"{path}: {error}") from None


def make_monitor(keys: Any, folder: Path = Path(), file: Path | None = None) -> Monitor:
    """A monitor from the keys of a file. Relative paths start at `folder`."""
    if not isinstance(keys, dict):
        raise WhydriftError("a monitor is keys and values, such as `name: churn`. Draft one with `whydrift init`.")
    try:
        return Monitor.model_validate(keys, context={"folder": folder, "file": file})
    except ValidationError as error:
        found = error.errors(include_url=False)[:_MISTAKES_SHOWN]
        # A list whose only item is wrong is also reported as too short.
        found = [mistake for mistake in found if mistake["type"] != "too_short"] or found
        mistakes = list(dict.fromkeys(map(_in_words, found)))
        separator = "\n  " if len(mistakes) > 1 else ""
        heading = "several mistakes." if separator else ""
        raise WhydriftError(separator.join([heading, *mistakes])) from None


def _in_words(mistake: Mapping[str, Any]) -> str:
    # Pydantic also lists the branch of each union, in brackets, which means nothing to the user.
    key = "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part[:60]}" for part in mistake["loc"] if "[" not in str(part)
    )
    if mistake["type"] == "too_long":
        fix = f"too many items; the limit is {mistake['ctx']['max_length']:,}"
    else:
        fix = _FIXES.get(
            mistake["type"], mistake["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        )
    return (f"`{key[1:]}`: " if key else "") + fix + ("" if fix.endswith("?") else ".")
