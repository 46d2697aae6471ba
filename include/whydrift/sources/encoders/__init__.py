"""Embeddings and texts as a few ordinary columns, by encoders that the reference fixes.

A model fits the rows that it has seen better than new ones, which would make every day look novel. So a value's hash
puts it in one of two halves, and its novelty is measured by what was learnt from the other half.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from whydrift.base.cores import in_threads
from whydrift.base.rows import Column
from whydrift.monitor.features import ASPECTS, aspect_name
from whydrift.sources.encoders.embedding import EmbeddingEncoder
from whydrift.sources.encoders.text import TextEncoder

_ENCODERS: dict[str | None, type[EmbeddingEncoder | TextEncoder]] = {"embedding": EmbeddingEncoder, "text": TextEncoder}


def _blocks(stored: pa.Array, rows: int) -> list[pa.Array]:
    """So that the working memory does not follow the batch."""
    return [stored[start : start + rows] for start in range(0, max(len(stored), 1), rows)]


def encode(name: str, column: Column, stored: pa.Array) -> dict[str, pa.Array]:
    """The feature's cluster or topic under its own name, and its aspects under theirs."""
    encoder = _ENCODERS[column.encoding](**column.fitted)
    encoded = in_threads(encoder.encode, _blocks(stored, encoder.block_rows))
    groups, *aspects = map(np.concatenate, zip(*encoded, strict=True))
    names = pa.array(encoder.group_names, pa.string()).take(pa.array(groups, mask=groups < 0)).dictionary_encode()
    # The last digits of a product of matrices depend on the rows that share its block.
    numbers = (pa.array(values.astype(np.float32).astype(float)) for values in aspects)
    return {name: names} | dict(zip(_aspect_names(name, column), numbers, strict=True))


def _aspect_names(name: str, column: Column) -> list[str]:
    return [aspect_name(name, aspect) for aspect in ASPECTS[str(column.encoding)]]


@dataclass
class FittingSample:
    """The distinct values with the lowest hashes: the same in any order of the rows, and bounded."""

    name: str
    column: Column
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    values: list = field(default_factory=list)

    def add(self, stored: pa.Array) -> None:
        encoder = _ENCODERS[self.column.encoding]
        for block in _blocks(stored, encoder.block_rows):
            keys, values = encoder.usable(self.name, block)
            values = self.values + values
            self.keys, kept = np.unique(np.concatenate([self.keys, keys]), return_index=True)
            size = encoder.sample_size([values[at] for at in kept[:100]])
            self.keys, self.values = self.keys[:size], [values[at] for at in kept[:size]]

    def columns(self) -> dict[str, Column]:
        fitted = vars(_ENCODERS[self.column.encoding].fit(self.name, self.values))
        aspects = dict.fromkeys(_aspect_names(self.name, self.column), Column("numeric", aspect_of=self.name))
        return {self.name: replace(self.column, fitted=fitted)} | aspects
