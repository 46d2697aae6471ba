"""Scored logs to time: 40 numeric and 10 categorical features unless said otherwise, the categories as text."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

FIRST_DAY = date(2024, 1, 1)
CARDINALITIES = (2, 3, 4, 6, 8, 12, 20, 30, 50, 200)
CLASSES = ("a", "b", "c")
_ROWS_AT_ONCE = 250_000


def day_number(number: int) -> date:
    return FIRST_DAY + timedelta(number)


@dataclass(frozen=True)
class World:
    """The features are skewed, counted, tied and partly null, and neighbours are correlated."""

    features: int = 50
    task: str = "binary"
    regions: int = 0  # the values of a column to segment by

    @property
    def numeric(self) -> list[str]:
        return [f"x{at}" for at in range(self.features * 4 // 5)]

    @property
    def categorical(self) -> list[str]:
        return [f"c{at}" for at in range(self.features // 5)]

    @property
    def keys(self) -> dict[str, Any]:
        """Its part of a monitor file."""
        outputs = {
            "multiclass": {"prediction": {name: f"p_{name}" for name in CLASSES}, "target": "label"},
            "clustering": {"prediction": "score"},
            "projection": {},
        }.get(self.task, {"prediction": "score", "target": "label"})
        features = {"numeric": self.numeric, "categorical": self.categorical}
        segments = {"segments": ["region"]} if self.regions else {}
        return {"task": self.task, "timestamp": "scored_at", "id": "id", "features": features} | outputs | segments

    def day(self, number: int, rows: int, fault: bool = False) -> Iterator[pa.Table]:
        """With a fault, the outcome changes where x0 > 0.5 and c1 is its commonest value."""
        for start in range(0, rows, _ROWS_AT_ONCE):
            count, rng = min(_ROWS_AT_ONCE, rows - start), np.random.default_rng([number, start])
            seconds = (start + np.arange(count)) * 86_400 // rows
            times = np.datetime64(day_number(number), "us") + seconds.astype("timedelta64[s]")
            ids = number * 10**9 + start + np.arange(count)
            yield pa.table({"id": ids, "scored_at": times} | self._columns(rng, count, fault))

    def _columns(self, rng: np.random.Generator, rows: int, fault: bool) -> dict[str, Any]:
        latent = rng.standard_normal((len(self.numeric), rows))
        latent[1::2] = 0.6 * latent[:-1:2] + 0.8 * latent[1::2]
        columns: dict[str, Any] = {}
        for at, (name, values) in enumerate(zip(self.numeric, latent, strict=True)):
            shaped = {2: np.exp(values).round(2), 4: np.floor(np.exp(values)), 6: values.clip(0)}.get(at % 10, values)
            columns[name] = pa.array(shaped, mask=rng.random(rows) < 0.02 if at % 10 == 8 else None)
        codes = {}
        for at, name in enumerate(self.categorical):
            levels = CARDINALITIES[at % len(CARDINALITIES)]
            codes[name] = (rng.random(rows) ** 2 * levels).astype(int)
            columns[name] = pa.array([f"{name}_level_{level}" for level in range(levels)]).take(codes[name])
        if self.regions:
            columns["region"] = pa.array(rng.integers(self.regions, size=rows)).cast(pa.string())
        signal = np.linspace(0.9, 0.1, 8) @ latent[:8] / 1.5 + 0.5 * (codes["c0"] == 1) - 0.8
        truth = signal - 2.5 * (fault & (latent[0] > 0.5) & (codes["c1"] == 0))
        return columns | self._outputs(rng, signal, truth, latent)

    def _outputs(
        self, rng: np.random.Generator, signal: np.ndarray, truth: np.ndarray, latent: np.ndarray
    ) -> dict[str, Any]:
        if self.task == "regression":
            return {"score": signal, "label": truth + rng.standard_normal(len(truth))}
        if self.task == "clustering":
            return {"score": 2 * (latent[0] > 0) + (latent[2] > 0)}
        if self.task == "multiclass":
            odds = np.exp(np.outer([-1, 0, 1], signal))
            drawn = (np.outer([-1, 0, 1], truth) + rng.gumbel(size=odds.shape)).argmax(axis=0)
            scores = {f"p_{name}": row for name, row in zip(CLASSES, odds / odds.sum(axis=0), strict=True)}
            return scores | {"label": pa.array(CLASSES).take(drawn)}
        return {"score": 1 / (1 + np.exp(-signal)), "label": (rng.logistic(size=len(truth)) < truth).astype(int)}
