"""The usual log, with one thing added or stored in another way."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.speed.data import World

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Variant(World):
    features: int = 10

    def day(self, number: int, rows: int, fault: bool = False) -> Iterator[pa.Table]:
        rng = np.random.default_rng([number, rows])
        for table in super().day(number, rows, fault):
            for start in range(0, len(table), _ROWS_AT_ONCE):
                yield self.changed(table[start : start + _ROWS_AT_ONCE], rng)

    def changed(self, table: pa.Table, rng: np.random.Generator) -> pa.Table:
        raise NotImplementedError

    def with_feature(self, kind: str, name: str) -> dict[str, Any]:
        keys = super().keys
        return keys | {"features": keys["features"] | {kind: [name]}}


@dataclass(frozen=True)
class Weighted(Variant):
    name: str = "weighted"

    @property
    def keys(self) -> dict[str, Any]:
        return super().keys | {"weight": "weight"}

    def changed(self, table: pa.Table, rng: np.random.Generator) -> pa.Table:
        return table.append_column("weight", pa.array(rng.lognormal(size=len(table))))


@dataclass(frozen=True)
class Ranked(Variant):
    task: str = "ranking"
    items: int = 20

    @property
    def keys(self) -> dict[str, Any]:
        return super().keys | {"query": "query"}

    def changed(self, table: pa.Table, rng: np.random.Generator) -> pa.Table:
        return table.append_column("query", pc.divide(table["id"], self.items))


@dataclass(frozen=True)
class ManyClasses(Variant):
    features: int = 50
    task: str = "multiclass"
    classes: int = 50

    @property
    def keys(self) -> dict[str, Any]:
        return super().keys | {"prediction": {f"k{at}": f"p{at}" for at in range(self.classes)}}

    def changed(self, table: pa.Table, rng: np.random.Generator) -> pa.Table:
        inputs = np.column_stack([table[name] for name in ("x0", "x1", "x3", "x5", "x7")])
        margins = inputs @ np.random.default_rng(0).standard_normal((5, self.classes))
        chances = np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True)
        labels = [f"k{at}" for at in (margins + rng.gumbel(size=margins.shape)).argmax(axis=1)]
        kept = {name: table[name] for name in ("id", "scored_at", *self.numeric, *self.categorical)}
        return pa.table(kept | {f"p{at}": column for at, column in enumerate(chances.T)} | {"label": labels})


@dataclass(frozen=True)
class WithText(Variant):
    """30 words of 20,000, by Zipf's law."""

    name: str = "text"

    @property
    def keys(self) -> dict[str, Any]:
        return self.with_feature("text", "text")

    def changed(self, table: pa.Table, rng: np.random.Generator) -> pa.Table:
        ranks = (20_000 ** rng.random(30 * len(table))).astype(int)
        words = pa.array([f"word{rank}" for rank in range(20_000)]).take(ranks)
        texts = pc.binary_join(pa.ListArray.from_arrays(np.arange(len(table) + 1) * 30, words), " ")
        return table.append_column("text", texts)


@dataclass(frozen=True)
class WithEmbedding(Variant):
    """Twenty clusters, with noise along every axis."""

    dimensions: int = 384

    @property
    def keys(self) -> dict[str, Any]:
        return self.with_feature("embedding", "embedding")

    def changed(self, table: pa.Table, rng: np.random.Generator) -> pa.Table:
        centres = np.random.default_rng(0).random((20, self.dimensions), np.float32) - 1
        vectors = centres[rng.integers(20, size=len(table))] + rng.random((len(table), self.dimensions), np.float32)
        return table.append_column("embedding", pa.FixedSizeListArray.from_arrays(vectors.ravel(), self.dimensions))


@dataclass(frozen=True)
class Nested(Variant):
    """The features are inside a column of JSON text."""

    name: str = "nested"

    @property
    def keys(self) -> dict[str, Any]:
        keys = super().keys
        paths = {kind: [f"request.user.{name}" for name in names] for kind, names in keys["features"].items()}
        return keys | {"features": paths}

    def changed(self, table: pa.Table, rng: np.random.Generator) -> pa.Table:
        names = self.numeric + self.categorical
        requests = [json.dumps({"user": row}) for row in table.select(names).to_pylist()]
        return table.drop_columns(names).append_column("request", pa.array(requests))
