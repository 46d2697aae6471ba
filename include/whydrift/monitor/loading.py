"""Read monitor files."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from whydrift.monitor.schema import Monitor


def monitor_files(paths: Iterable[str | Path]) -> list[Path]:
    """Each path that is a file, and the YAML files in each path that is a folder."""
    return [file for path in map(Path, paths) for file in (sorted(path.glob("*.y*ml")) if path.is_dir() else [path])]


def load_monitor(path: str | Path) -> Monitor:
    return Monitor.model_validate(
        yaml.safe_load(Path(path).read_text()), context={"folder": Path(path).absolute().parent}
    )
