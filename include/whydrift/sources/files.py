"""Read a source of files, in whatever mix of formats."""

import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import Batch, ReadRequest
from whydrift.sources.csv import read_csv
from whydrift.sources.dating import file_days
from whydrift.sources.jsonl import read_jsonl
from whydrift.sources.locating import File, absent, locate
from whydrift.sources.nesting import unnesting
from whydrift.sources.parquet import read_parquet, split_parquet

_READERS: dict[str, Callable[[File, Source, ReadRequest], Iterator[pa.Table]]] = {
    "parquet": read_parquet,
    "csv": read_csv,
    "jsonl": read_jsonl,
}
_FORMATS = {
    **dict.fromkeys(("parquet", "parq", "pq"), "parquet"),
    **dict.fromkeys(("csv", "tsv", "psv", "tab", "txt"), "csv"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
}


@dataclass(frozen=True)
class FileReader:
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

    def count(self) -> int:
        return sum(len(batch.table) for batch in self.read(ReadRequest(())))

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
        # A folder may also hold notes and checksums.
        files = [
            file
            for file in files
            if not file.in_folder or self.source.format or (file.extension in _FORMATS and file.extension != "txt")
        ]
        if not (files or self.may_be_empty or "{day}" in (self.source.path or "")):
            raise absent(self.source)
        return files

    def _format(self, file: File) -> str:
        if not (known := self.source.format or _FORMATS.get(file.extension)):
            raise WhydriftError(
                f"The name of {file.name} does not show its format. Save it as Parquet, CSV or JSON Lines, "
                "or set the source's format to parquet, csv or jsonl."
            )
        return known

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
