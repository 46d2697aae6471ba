"""The marks of a broken embedding or text, each as a share of the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.phrases import figure, percent
from whydrift.base.rows import Column, in_order, numbers
from whydrift.base.stored import Array
from whydrift.monitor.features import ASPECTS, NOT_NUMBERS, OTHER_DIMENSION, ZERO_VECTOR, aspect_name

_LEVELS = np.linspace(0.001, 0.999, 200)
NORM_MARGIN = 1.25
# Least shares, for the marks that honest change can also leave on some rows: a new subject, a popular item.
MOSTLY, CUT, SAME_LENGTH, SAME_VECTOR = 0.6, 0.1, 0.1, 0.3


@dataclass(frozen=True)
class Mark:
    kind: Literal["null", "stuck"]  # as a `Defect` has it: the rows say nothing, or all the same
    share: float
    evidence: str
    least: float = 0.0  # by which it must exceed the reference's worst day


@dataclass(frozen=True)
class Breakage:
    feature: str
    encoding: str
    dimension: int
    sizes: Array  # quantiles of the reference's norms or lengths
    most_novel: float

    @classmethod
    def fit(cls, feature: str, column: Column, rows: pa.Table) -> "Breakage":
        encoding = str(column.encoding)
        sizes, novelty = (known if len(known) else np.array([np.nan]) for known in _aspects(feature, encoding, rows))
        dimension = column.fitted["means"].shape[1] if encoding == "embedding" else 0
        return cls(feature, encoding, dimension, np.quantile(sizes, _LEVELS), float(np.quantile(novelty, 0.99)))

    def marks(self, rows: pa.Table) -> Iterator[Mark]:
        """Always the same ones in the same order, the most telling first."""
        name, (sizes, novelty) = self.feature, _aspects(self.feature, self.encoding, rows)
        empty, novel = rows[name].null_count / len(rows), np.count_nonzero(novelty > self.most_novel) / len(rows)
        yield Mark("null", empty, f"{name} is empty in {percent(empty)} of rows")
        if self.encoding == "embedding":
            yield from self._of_vectors(rows, sizes, novelty, novel)
        else:
            yield from self._of_texts(len(rows), sizes, novel)

    def _of_vectors(self, rows: pa.Table, norms: np.ndarray, novelty: np.ndarray, novel: float) -> Iterator[Mark]:
        name, groups = self.feature, rows[self.feature].cast(pa.string())
        for group, words in (
            (ZERO_VECTOR, "is all zeros"),
            (OTHER_DIMENSION, f"does not have its {self.dimension:,} dimensions"),
            (NOT_NUMBERS, "holds something other than finite numbers"),
        ):
            share = (pc.sum(pc.equal(groups, group)).as_py() or 0) / len(rows)
            yield Mark("null", share, f"{name} {words} in {percent(share)} of rows")
        share = _commonest(novelty)[1] / len(rows)
        yield Mark("stuck", share, f"{name} is one and the same vector in {percent(share)} of rows", SAME_VECTOR)
        odd = norms[(norms < self.sizes[0] / NORM_MARGIN) | (norms > self.sizes[-1] * NORM_MARGIN)]
        about = f"about {figure(odd[len(odd) // 2] if len(odd) else 0)} instead of {figure(np.median(self.sizes))}"
        yield Mark("null", share := len(odd) / len(rows), f"{name} has a norm of {about} in {percent(share)} of rows")
        evidence = f"{name} looks like the work of another encoder, far from the reference, in {percent(novel)} of rows"
        yield Mark("null", novel, evidence, MOSTLY)

    def _of_texts(self, rows: int, lengths: np.ndarray, novel: float) -> Iterator[Mark]:
        name, (length, count) = self.feature, _commonest(lengths)
        evidence = f"{name} looks cut or replaced: it has exactly {length:,.0f} characters in {percent(count / rows)}"
        yield Mark("stuck", count / rows, f"{evidence} of rows", SAME_LENGTH)
        evidence = f"{name} is in unfamiliar words, as of another language or encoding, in {percent(novel)} of rows"
        yield Mark("null", novel, evidence, MOSTLY)
        longest = lengths[int(0.99 * len(lengths))] if len(lengths) else np.inf
        lost = float((self.sizes > longest).mean())
        evidence = f"{name} looks cut at about {longest:,.0f} characters, which takes the end off {percent(lost)}"
        yield Mark("null", lost, f"{evidence} of rows", CUT)


def _aspects(feature: str, encoding: str, rows: pa.Table) -> list[np.ndarray]:
    """The known values of each, ascending. A zero vector has its own mark, so its norm is left out."""
    sizes, novelty = (numbers(rows, aspect_name(feature, aspect)) for aspect in ASPECTS[encoding])
    return [in_order(sizes[sizes > 0]), in_order(novelty)]


def _commonest(values: np.ndarray) -> tuple[float, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return (float(distinct[counts.argmax()]), int(counts.max())) if len(counts) else (0.0, 0)
