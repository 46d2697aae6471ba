"""The first rows of a log, as a draft sees them."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import CATEGORICAL, NUMERIC, whole
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources import infer_frame_columns, read_table, spell_frame_columns
from whydrift.sources.times import AmbiguousDate, Clock
from whydrift.sources.values import read_column, to_numbers

_ROWS = 100_000


@dataclass(frozen=True)
class Profile:
    """One column."""

    name: str
    stored: pa.Array

    @cached_property
    def words(self) -> frozenset[str]:
        """Of its name, whether that is in snake_case or camelCase."""
        return frozenset(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower()) or [self.name])

    @cached_property
    def is_numeric(self) -> bool:
        declared_categorical = pa.types.is_dictionary(self.stored.type)
        return not declared_categorical and infer_frame_columns(self._table, [self.name])[self.name] == NUMERIC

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


def profile_log(source: Source) -> dict[str, Profile]:
    table = read_table(source, _ROWS)
    if not len(table):
        raise WhydriftError(f"{source} has no rows. Give a log of the model's inputs, its output and the time of each.")
    return {name: Profile(name, whole(table[name])) for name in table.column_names}
