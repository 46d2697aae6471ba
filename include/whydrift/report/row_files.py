"""Write users' rows to a file, a batch at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from whydrift.errors import WhydriftError

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # how a cell starts that a spreadsheet would run


def write_rows(tables: Iterator[pa.Table], file: Path) -> int:
    """Returns their number. The file is whole, or else as it was."""
    if (suffix := file.suffix.lower()) not in (".parquet", ".csv"):
        raise WhydriftError(f"{file} does not say which format to write. End its name in .parquet or .csv.")
    tables = map(_as_no_formula, tables) if suffix == ".csv" else tables
    if (first := next(tables, None)) is None:
        raise WhydriftError("The source has no rows for that day. Check that it still keeps them.")
    file.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with TemporaryDirectory(prefix=".", dir=file.parent) as folder:
        (draft := Path(folder, "rows")).touch(0o600)
        with (CSVWriter if suffix == ".csv" else ParquetWriter)(str(draft), first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                count += len(table)
        draft.replace(file)
    return count


def _as_no_formula(table: pa.Table) -> pa.Table:
    columns = [
        pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
        if column.type == pa.string()
        else column
        for column in table.columns
    ]
    return pa.table(columns, [re.sub(_FORMULA, r"'\1", name) for name in table.column_names])
