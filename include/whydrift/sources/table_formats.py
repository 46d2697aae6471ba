"""Tell a folder of plain files from a Delta, Iceberg or Hudi table, whose folder also keeps replaced rows."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pyarrow import fs

from whydrift.errors import SettingsError, WhydriftError

MARKS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata": "Iceberg"}  # a folder that each kind of table holds
_ICEBERG_METADATA = re.compile(r"v?(\d+)\b.*\.metadata\.json(\.gz)?")


def format_marked_by(filesystem: fs.FileSystem, mark: fs.FileInfo) -> str | None:
    if mark.type != fs.FileType.Directory or mark.base_name not in MARKS:
        return None
    return MARKS[mark.base_name] if mark.base_name != "metadata" or iceberg_versions(filesystem, mark.path) else None


def format_of(filesystem: fs.FileSystem, folder: str) -> str | None:
    marks = filesystem.get_file_info([f"{folder.rstrip('/')}/{name}" for name in MARKS])
    return next(filter(None, (format_marked_by(filesystem, mark) for mark in marks)), None)


def iceberg_versions(filesystem: fs.FileSystem, folder: str) -> list[tuple[int, str]]:
    """The number and the name of each metadata file, oldest first."""
    names = (_ICEBERG_METADATA.fullmatch(info.base_name) for info in filesystem.get_file_info(fs.FileSelector(folder)))
    return sorted((int(name[1]), name[0]) for name in names if name)


def refuse_part_of_a_table(filesystem: fs.FileSystem, path: str) -> None:
    real = Path(path).resolve().as_posix() if isinstance(filesystem, fs.LocalFileSystem) else path
    for folder in filter(lambda parent: parent.name, PurePosixPath(real).parents):
        with suppress(OSError):  # a store may give access to the path alone
            if found := format_of(filesystem, str(folder)):
                raise not_plain_files(found)


def not_plain_files(table_format: str) -> WhydriftError:
    fix = "Set `path` to the table's own folder, with no pattern"
    if table_format == "Hudi":
        fix = "Read it as a `spark_table`, or through a SQL engine such as Trino"
    table = f"{'an' if table_format == 'Iceberg' else 'a'} {table_format} table"
    return SettingsError(f"The path takes in files of {table}, which also keeps replaced rows. {fix}.")
