"""Tell numbers from categories by their values, since the stored type depends on the format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from whydrift.base.days import DayRange
from whydrift.base.rows import CATEGORICAL, NUMERIC, Column, whole
from whydrift.monitor import Monitor, Source
from whydrift.sources.batches import Batch, ReadRequest
from whydrift.sources.feed import stored_values
from whydrift.sources.frames import FrameReader
from whydrift.sources.shapes import encoding_of
from whydrift.sources.values import is_word, matches, to_numbers, to_text

_STRAY_SHARE = 0.05  # of text among numbers: up to this it is dirt, to be reported
_CODE = r"^0\d+$|^\d{16,}$"  # a leading zero, or more digits than a float keeps
_WORDS = ("yes", "no", "t", "f", "y", "n")  # a number where one is declared, but no evidence of one


@dataclass
class _Evidence:
    name: str
    encoded: Column | None = None
    numbers: int = 0
    words: int = 0
    codes: bool = False

    def add(self, stored: pa.Array) -> None:
        if self.encoded is None and not self.numbers + self.words:
            self.encoded = encoding_of(self.name, stored)
        if self.encoded or pa.types.is_nested(stored.type):
            return
        typed = to_numbers(stored)
        values = typed.values.to_numpy()
        known = ~np.isnan(values)
        words = 0 if typed.unreadable is None else int(typed.unreadable.sum())
        if pa.types.is_integer(stored.type):
            self.codes |= bool((values >= 1e15).any())
        elif not pa.types.is_primitive(stored.type) and known.any():
            text = to_text(stored.filter(known & (values == np.floor(values))))  # codes and words read as whole numbers
            self.codes |= bool(matches(text.unique(), _CODE).any())
            spelt = int(is_word(text, _WORDS).sum())
            self.numbers, words = self.numbers - spelt, words + spelt
        self.numbers += int(known.sum())
        self.words += words

    @property
    def column(self) -> Column:
        if self.encoded:
            return self.encoded
        return CATEGORICAL if self.codes or self.words > _STRAY_SHARE * (self.numbers + self.words) else NUMERIC


def _infer(batches: Iterable[Batch], names: Sequence[str]) -> dict[str, Column]:
    evidence = {name: _Evidence(name) for name in names}
    for batch in batches:
        for name in evidence.keys() & set(batch.table.column_names):
            evidence[name].add(whole(batch.table[name]))
    return {name: found.column for name, found in evidence.items()}


def infer_columns(
    monitor: Monitor, names: Iterable[str], days: DayRange | None, source: Source | None = None
) -> dict[str, Column]:
    wanted = tuple(names)
    return _infer(stored_values(monitor, wanted, days, source), wanted) if wanted else {}


def infer_frame_columns(data: Any, names: Iterable[str]) -> dict[str, Column]:
    wanted = tuple(names)
    return _infer(FrameReader(data).read(ReadRequest(wanted)), wanted)
