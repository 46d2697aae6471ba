"""The first rows of a log, as a draft sees them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import CATEGORICAL, whole
from whydrift.errors import WhydriftError
from whydrift.monitor.section import suggestion
from whydrift.sources import infer_frame_columns, spell_frame_columns
from whydrift.sources.batches import Reader, ReadRequest, first_rows
from whydrift.sources.times import AmbiguousDate, Clock
from whydrift.sources.values import read_column, stack, to_numbers

_ROWS, _BYTES = 100_000, 2**27


@dataclass(frozen=True)
class ColumnProfile:
    """One column."""

    name: str
    stored: pa.Array

    @cached_property
    def words(self) -> frozenset[str]:
        """Of its name, or the last name in its path, whether that is in snake_case or camelCase."""
        name = re.sub(r"(\.\d+|\[\d+\])+$", "", self.name).rpartition(".")[2]
        return frozenset(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [self.name])

    @cached_property
    def kind(self) -> str | None:
        """Its list under `features`. None for a type that cannot be monitored."""
        try:
            column = infer_frame_columns(self._table, [self.name])[self.name]
        except WhydriftError:
            return None
        if pa.types.is_nested(self.stored.type) and not column.encoding:  # null throughout
            return None
        kind = column.encoding or column.kind
        return "categorical" if kind == "numeric" and pa.types.is_dictionary(self.stored.type) else kind

    @property
    def is_flat(self) -> bool:
        return self.kind in ("numeric", "categorical")

    @property
    def is_numeric(self) -> bool:
        return self.kind == "numeric"

    @property
    def is_continuous(self) -> bool:
        return self.is_numeric and (not self.is_whole or len(np.unique(self.known)) > 20)

    @cached_property
    def numbers(self) -> np.ndarray:
        return to_numbers(self.stored).values.to_numpy()

    @cached_property
    def known(self) -> np.ndarray:
        return self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def categories(self) -> pa.DictionaryArray:
        column = spell_frame_columns(self._table, {self.name: CATEGORICAL})[self.name]
        return read_column(self.stored, column).values

    @cached_property
    def values(self) -> list[str]:
        return sorted(self.categories.dictionary.take(self.categories.indices.unique().drop_null()).to_pylist())

    @property
    def is_whole(self) -> bool:
        return bool((self.known == np.floor(self.known)).all())

    @property
    def is_probability(self) -> bool:
        # A few bad scores do not change what the column is.
        return self.is_numeric and int(((self.known >= 0) & (self.known <= 1)).sum()) > 0.99 * len(self.known)

    @property
    def is_unique(self) -> bool:
        return (not self.is_numeric or self.is_whole) and len(self.values) > 0.99 * len(self.stored)

    def holds_times(self, timestamp_format: str | None) -> bool:
        try:
            return (
                Clock(self.name, "UTC", timestamp_format).read(self.stored[:1000]).null_count
                < min(len(self.stored), 1000) / 2
            )
        except AmbiguousDate:
            return True

    @property
    def _table(self) -> pa.Table:
        return pa.table({self.name: self.stored})


def profile_columns(
    reader: Reader, named: Sequence[str], origin: str, all_columns: bool = True
) -> dict[str, ColumnProfile]:
    """The named columns, under the user's spelling, and with `all_columns` every other leaf."""
    table = _first_rows(reader, None if all_columns else tuple(named))
    columns = {name: whole(table[name]) for name in table.column_names}
    for name, stored in ReadRequest(tuple(named)).match(list(columns)).items():
        columns[name] = columns.pop(stored)
    if all_columns and (paths := tuple(name for name in named if name not in columns)):  # into a list, perhaps
        inner = _first_rows(reader, paths)
        columns |= {name: whole(inner[name][: len(table)]) for name in inner.column_names}
    if not len(table) and all_columns:
        raise WhydriftError(f"{origin} has no rows. Give a log of the model's inputs, its output and the time of each.")
    if absent := [name for name in named if name not in columns]:
        stored = _first_rows(reader, None).column_names
        raise WhydriftError(f"{origin} has no column `{absent[0]}`; {suggestion(absent[0], stored)}")
    return {name: ColumnProfile(name, values) for name, values in columns.items()}


def _first_rows(reader: Reader, names: tuple[str, ...] | None) -> pa.Table:
    tables: list[pa.Table] = []
    for batch in first_rows(reader.read(ReadRequest(names)), _ROWS):
        tables.append(batch.table)
        if sum(table.nbytes for table in tables) > _BYTES:
            break
    return stack(tables)
