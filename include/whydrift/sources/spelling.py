"""Learn how the reference spells its categories, so that every day is read in that spelling.

Storage turns 5.0 into 5 and True into 1. Neither is drift, and results should show the values that the user knows.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from whydrift.base.days import DayRange
from whydrift.base.rows import Column, whole
from whydrift.monitor import Monitor, Source
from whydrift.sources.batches import Batch, ReadRequest
from whydrift.sources.encoders import FittingSample
from whydrift.sources.feed import stored_values
from whydrift.sources.frames import FrameReader
from whydrift.sources.negatives import open_ended, reference_labels, with_negatives
from whydrift.sources.shapes import require_plain
from whydrift.sources.values import VERBATIM, WITH_POINT, is_word, matches, to_categories


@dataclass
class _Forms:
    name: str
    plain: bool = False  # 5
    pointed: bool = False  # 5.0
    exact: bool = False  # both as text in one file, where they can only be different codes; or text with padding
    flags: set[str] = field(default_factory=set)

    def add(self, stored: pa.Array) -> None:
        require_plain(self.name, stored)
        encoded = to_categories(stored, VERBATIM)
        text = encoded.dictionary.take(encoded.indices.unique().drop_null())
        kind = stored.type.value_type if pa.types.is_dictionary(stored.type) else stored.type
        plain, pointed = (bool(matches(text, rf"^(0|-?[1-9]\d*){end}$").any()) for end in ("", r"\.0"))
        if pa.types.is_floating(kind):
            plain, pointed = False, plain
        self.plain, self.pointed = self.plain or plain, self.pointed or pointed
        self.exact = self.exact or (plain and pointed) or bool(matches(text, r"^ +\S|\S +$").any())
        flags = text.filter(is_word(text, ("true", "false"))).to_pylist()
        self.flags.update(map(str.title, flags) if pa.types.is_boolean(kind) else flags)

    @property
    def spelling(self) -> tuple[str, ...]:
        if self.exact:
            return VERBATIM
        if self.plain:
            return ()
        if self.pointed:
            return WITH_POINT
        if self.flags:
            word = min(self.flags)
            case = str.upper if word.isupper() else str.lower if word.islower() else str.title
            return case("false"), case("true")
        return ()


def _categorical(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {name: column for name, column in columns.items() if column.kind == "categorical"}


def _spell(pieces: Iterable[Batch], columns: Mapping[str, Column]) -> dict[str, Column]:
    samples = {name: FittingSample(name, column) for name, column in columns.items() if column.encoding}
    forms = {name: _Forms(name) for name in _categorical(columns) if name not in samples}
    learners: dict[str, _Forms | FittingSample] = {**forms, **samples}
    for piece in pieces if learners else ():
        for name in learners.keys() & set(piece.table.column_names):
            learners[name].add(whole(piece.table[name]))
    learnt = {**columns, **{name: replace(columns[name], choices=found.spelling) for name, found in forms.items()}}
    for sample in samples.values():
        learnt |= sample.columns()
    return learnt


def spell_columns(
    monitor: Monitor, columns: Mapping[str, Column], days: DayRange | None, source: Source | None = None
) -> dict[str, Column]:
    """The same columns, with the spellings and the negative labels that these rows use, and their encoders fitted."""
    spelt = _spell(stored_values(monitor, _categorical(columns), days, source), columns)
    for name in open_ended(columns):
        spelt[name] = with_negatives(columns[name], reference_labels(monitor, name, days, source))
    return spelt


def spell_frame_columns(data: Any, columns: Mapping[str, Column]) -> dict[str, Column]:
    spelt = _spell(FrameReader(data).read(ReadRequest(tuple(_categorical(columns)))), columns)
    for name in open_ended(columns):
        tables = (batch.table for batch in FrameReader(data).read(ReadRequest((name,))))
        spelt[name] = with_negatives(
            columns[name], (whole(table[name]) for table in tables if name in table.schema.names)
        )
    return spelt
