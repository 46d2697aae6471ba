"""Read a source of files, in whatever mix of formats."""

import codecs
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import Batch, Reader, ReadRequest
from whydrift.sources.csv import read_csv
from whydrift.sources.dating import file_days
from whydrift.sources.jsonl import read_jsonl
from whydrift.sources.lakehouse import read_delta, read_iceberg
from whydrift.sources.locating import File, absent, locate
from whydrift.sources.nesting import unnesting
from whydrift.sources.parquet import read_parquet, split_parquet

_READERS: dict[str, Callable[[File, Source, ReadRequest], Iterator[pa.Table]]] = {
    "parquet": read_parquet,
    "csv": read_csv,
    "jsonl": read_jsonl,
    "Delta": read_delta,
    "Iceberg": read_iceberg,
}
_FORMATS = {
    **dict.fromkeys(("parquet", "parq", "pq"), "parquet"),
    **dict.fromkeys(("csv", "tsv", "psv", "tab", "txt"), "csv"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
}
# In a folder, these are data although no format is known by them: 000_part, part.c000, log.csv.1, part.orc.
_OTHER_PARTS = re.compile(r"|orc|avro|snappy|deflate|(?!md5|sha\d|h5|mp\d).*\d.*")


@dataclass(frozen=True)
class FileReader(Reader):
    source: Source
    share: File | None = None  # if given, all that this reader reads
    may_be_empty: bool = False  # whether a folder with no file in it yet is in order

    @unnesting
    def read(self, request: ReadRequest) -> Iterator[Batch]:
        for file in [self.share] if self.share else self._files(request):
            # Any row of a {day} file may count on that day, whatever its time.
            within = replace(request, window=None) if file.day else request
            partitions = file.partitions
            constants = request.match(list(partitions))
            with self._explained(file.name):
                for table in _READERS[self._format(file)](file, self.source, within):
                    for name in [name for name in constants if name not in table.column_names]:
                        value = pa.scalar(partitions[constants[name]], pa.string())
                        table = table.append_column(name, pa.repeat(value, len(table)))
                    yield Batch(table, file.day, origin=file.name)

    def split(self, request: ReadRequest) -> list["FileReader"]:
        """Readers that give the same rows between them, and can be sent to other machines."""
        shares = []
        for file in self._files(request):
            with self._explained(file.name):
                shares += split_parquet(file) if self._format(file) == "parquet" else [file]
        return [FileReader(self.source, share) for share in shares]

    def _files(self, request: ReadRequest) -> list[File]:
        window = request.window
        with self._explained(str(self.source)):
            files = locate(self.source, file_days(window.days, window.clock.timezone) if window else None)
        files = [file for file in files if not file.in_folder or self._is_data(file)]
        for file in files:
            # Even with no rows, a compressed file has a few bytes, and a CSV file among others has its header.
            among_others = len(files) > 1 and not self.may_be_empty and _FORMATS.get(file.extension) == "csv"
            if file.size == 0 and (file.is_compressed or among_others):
                raise WhydriftError(f"{file.name} has no bytes, so its rows may be lost. Write it again, or delete it.")
        if not (files or self.may_be_empty or "{day}" in (self.source.path or "")):
            raise absent(self.source)
        return files

    def _is_data(self, file: File) -> bool:
        """A folder may also hold notes, checksums, and the empty files that stand for folders in an object store."""
        if file.size == 0 and not file.extension and not file.is_compressed:
            return False
        known = file.extension in _FORMATS and file.extension != "txt"
        return bool(known or self.source.format or _OTHER_PARTS.fullmatch(file.extension))

    def _format(self, file: File) -> str:
        if known := file.table_format or self.source.format or _FORMATS.get(file.extension):
            return known
        with file.stream("utf-8") as stream:
            start = stream.read(100).removeprefix(codecs.BOM_UTF8)
        if start.startswith(b"PAR1"):
            return "parquet"
        if re.match(rb'\s*(\[\s*)?\{\s*"', start):
            return "jsonl"
        raise WhydriftError(
            f"The format of {file.name} is not clear. Save it as Parquet, CSV or JSON Lines, or set the source's "
            "format to parquet, csv or jsonl. If it is no data, leave it out with a path such as logs/*.csv."
        )

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            raise WhydriftError(f"{name} holds JSON that is nested hundreds of levels deep. Flatten it.") from None
        except (
            OSError,
            EOFError,
            ValueError,
            pa.ArrowException,
            lzma.LZMAError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
                raise WhydriftError(
                    f"{name} is not {self.source.encoding} text. Set the source's encoding, such as cp1252 or utf-16."
                ) from None
            raise WhydriftError(
                f"Cannot read {name}: {self.source.cause(error)}. "
                "Check that it can be reached, and is not truncated or still being written."
            ) from None
