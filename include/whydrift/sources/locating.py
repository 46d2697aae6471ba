"""Find the files that a path stands for, on disk or in an object store."""

import lzma
import os
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from whydrift.base.days import DayRange
from whydrift.errors import SettingsError, WhydriftError
from whydrift.monitor.source import Source, expand
from whydrift.sources.table_formats import format_marked_by, format_of, not_plain_files, refuse_part_of_a_table

_PATTERN = re.compile(r"[*?[]|\{day\}")
_ANY_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_HIDDEN = (".", "_", "~$")  # what writers leave beside their files, or have not finished
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    filesystem: fs.FileSystem
    path: str
    name: str  # for messages: short, and with no part that a variable filled in
    day: date | None
    in_folder: bool  # found by listing a folder, so it may be something other than data
    size: int | None = None
    modified: int | None = None
    table_format: str | None = None  # where it is no file, but the folder of a Delta or an Iceberg table
    row_groups: tuple[int, ...] | None = None  # of a Parquet file, where it is shared out

    @property
    def extension(self) -> str:
        """Without any that stands for compression."""
        name = Path(self.path.lower())
        return (name.with_suffix("") if self.is_compressed else name).suffix[1:]

    @property
    def is_compressed(self) -> bool:
        return Path(self.path.lower()).suffix in (*_COMPRESSIONS, ".xz", ".zip")

    def stream(self, encoding: str) -> pa.NativeFile:
        """The file's text, as UTF-8."""
        return pa.transcoding_input_stream(self._bytes(), encoding, "utf-8")

    def _bytes(self) -> pa.NativeFile:
        suffix = Path(self.path.lower()).suffix
        if suffix == ".zip":
            archive = zipfile.ZipFile(self.filesystem.open_input_file(self.path))
            members = [name for name in archive.namelist() if not name.startswith("__MACOSX/") and name[-1] != "/"]
            if len(members) != 1:
                raise WhydriftError(f"{self.name} holds {len(members)} files. Zip each alone, or unpack it.")
            return pa.PythonFile(archive.open(members[0]), "r")
        compression = _COMPRESSIONS.get(suffix)
        if not self.extension and not self.is_compressed:  # as Firehose writes
            with self.filesystem.open_input_file(self.path) as file:
                compression = "gzip" if file.read(2) == b"\x1f\x8b" else None
        if not compression and suffix != ".xz":
            return self.filesystem.open_input_file(self.path)  # which can seek
        stream = self.filesystem.open_input_stream(self.path, compression=compression)
        return pa.PythonFile(lzma.LZMAFile(stream), "r") if suffix == ".xz" else stream

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that folders such as region=eu stand for."""
        pairs = (folder.split("=", 1) for folder in self.path.split("/")[:-1] if "=" in folder)
        return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def locate(source: Source, days: DayRange | None) -> list[File]:
    """The files in order of their paths. The days narrow only a path that holds {day}."""
    filesystem, root, parts = _split(source)
    start = filesystem.get_file_info(root)
    if start.type == fs.FileType.NotFound:
        raise absent(source)
    refuse_part_of_a_table(filesystem, root)
    if start.type == fs.FileType.Directory and (found := format_of(filesystem, root)):
        if parts or found == "Hudi":
            raise not_plain_files(found)
        return [File(filesystem, root, str(source), None, False, table_format=found)]
    return [
        File(
            filesystem,
            info.path,
            info.path[len(root) + 1 :] or info.base_name,
            day,
            in_folder,
            info.size,
            info.mtime_ns,
        )
        for info, day, in_folder in _walk(filesystem, start, parts, days, None)
    ]


def absent(source: Source) -> WhydriftError:
    relative = not re.match(r"[/~$]|\w+://", source.path or "")
    where = f" in {source.folder.absolute()}" if relative else ""
    return SettingsError(f"No data file is found at {source}{where}. Correct the path, or put the data there.")


def _split(source: Source) -> tuple[fs.FileSystem, str, list[str]]:
    """The file system, the path up to its first pattern, and the parts from there on."""
    path = expand(source.path or "")
    remote = "://" in path
    path, mark, options = path.partition("?") if remote and re.search(r"\?\w+=", path) else (path, "", "")
    if not remote:
        path = os.path.expanduser(path)  # noqa: PTH111 - pathlib would fail on a name such as ~old.csv
        if not (source.folder / path).exists():
            path = path.replace("\\", "/")
    parts = path.split("/")
    literal = not remote and (source.folder / path).exists()
    first = next((at for at, part in enumerate(parts) if _PATTERN.search(part) and not literal), len(parts))
    root, rest = "/".join(parts[:first]), [part for part in parts[first:] if part]
    if remote:
        filesystem, root = fs.FileSystem.from_uri(root.replace(" ", "%20") + mark + options)
        return filesystem, root.rstrip("/"), rest
    return fs.LocalFileSystem(), Path(source.folder, root).absolute().as_posix(), rest


def _walk(
    filesystem: fs.FileSystem, here: fs.FileInfo, parts: list[str], days: DayRange | None, day: date | None
) -> Iterator[tuple[fs.FileInfo, date | None, bool]]:
    if here.type != fs.FileType.Directory:
        if here.type == fs.FileType.File and not parts:
            yield here, day, False
        return
    part, rest = (parts[0], parts[1:]) if parts else ("*", [])
    if part == "**":
        yield from _walk(filesystem, here, rest, days, day)
        if not rest:
            return
    children = sorted(filesystem.get_file_info(fs.FileSelector(here.path)), key=lambda info: info.path)
    for found_format in filter(None, (format_marked_by(filesystem, child) for child in children)):
        raise not_plain_files(found_format)
    for child in children:
        name = child.base_name
        if name.startswith(_HIDDEN) and "=" not in name and not part.startswith(_HIDDEN):
            continue
        if part == "**":
            yield from _walk(filesystem, child, parts, days, day)
        elif fnmatchcase(name, part.replace("{day}", _ANY_DAY)):
            named = _day_in(name, part) if "{day}" in part else day
            if "{day}" not in part or (named and (days is None or named in days)):
                for info, found, in_folder in _walk(filesystem, child, rest, days, named):
                    yield info, found, in_folder or not parts


def _day_in(name: str, part: str) -> date | None:
    for text in re.findall(r"(?=(\d{4}-\d\d-\d\d))", name):
        if fnmatchcase(name, part.replace("{day}", text)):
            try:
                return date.fromisoformat(text)
            except ValueError:
                continue
    return None
