"""Classifiers that log only the class that they chose, and perhaps their confidence in it.

The diagnosis needs a chance for each class. The chosen one gets the confidence, or without one, the share of the
reference's rows in which that choice was right. The others share the rest evenly, so the loss tells only hit from miss.
"""

import re
from collections import Counter
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa

from whydrift.base.caching import cached_property
from whydrift.base.rows import CATEGORICAL, Column, categories, numbers
from whydrift.monitor import Monitor, limits
from whydrift.tasks.base import Fitted
from whydrift.tasks.class_metrics import LOG_LOSS, MULTICLASS
from whydrift.tasks.classification import Binary, Multiclass
from whydrift.tasks.totals import Totals

# Two more classes, for those that the reference lacks: a label is the first only where the model chose it too.
_NEW = ("(new)", "(new, missed)")
_SUREST, _MOST_CELLS = 0.999, 2**22


def _plain(name: str) -> str:
    """Two columns may store one class as 1 and 1.0, or as Cat and cat."""
    name = re.sub(r"^(-?\d+)\.0$", r"\1", name.strip().casefold())
    return {"true": "1", "false": "0"}.get(name, name)


class PredictedClass(Multiclass):
    prediction_column = target_column = CATEGORICAL
    loss_name = "implied_log_loss"
    own_metrics = (
        *(metric for metric in MULTICLASS if metric.name not in ("auc", "log_loss")),
        replace(LOG_LOSS, name=loss_name, words="implied log loss"),
    )

    @classmethod
    def suits(cls, monitor: Monitor) -> bool:
        return monitor.task == "multiclass" and isinstance(monitor.prediction, str)

    @property
    def columns(self) -> dict[str, Column]:
        return super().columns | dict.fromkeys(self.monitor.prediction_columns[1:], Column("probability"))

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """Those that the monitor names, and those of the reference."""
        costs = self.monitor.cost.matrix if self.monitor.cost else {}
        named = [name.partition(":")[2] for name in self.monitor.named_metrics if ":" in name]
        named += [*costs, *(guess for row in costs.values() for guess in row)]
        names = {_plain(name): name for name in [*map(str, self.fitted.get("classes", ())), *named]}
        return *names.values(), *_NEW

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        counts: Counter[str] = Counter()
        for column in filter(None, (self.monitor.prediction_columns[0], self.monitor.target)):
            counts.update(reference[column].drop_null().to_pylist())
        fitted = {
            "classes": np.array(sorted(sorted(counts, key=lambda name: (-counts[name], name))[: limits.CLASSES]), str)
        }
        task = self.knowing(fitted)
        guesses, labels = task._guesses(reference), task.labels(reference)
        known = ~np.isnan(guesses + labels)
        rows, hits = (
            np.bincount(guesses[known].astype(int), each, len(task.class_names))
            for each in (None, (guesses == labels)[known])
        )
        overall = (hits.sum() + 4) / (rows.sum() + 5)  # a rare class leans on this, which is 0.8 with no labels
        return fitted | {"precisions": (hits + 10 * overall) / (rows + 10)}

    def _names(self, rows: pa.Table, column: str) -> tuple[np.ndarray, list[str]]:
        codes, names = categories(rows, column)
        return codes, list(map(_plain, names.to_pylist()))

    def _positions(self, codes: np.ndarray, names: list[str]) -> np.ndarray:
        known = {_plain(name): at for at, name in enumerate(self.class_names)}
        return np.array([*(known.get(name, known[_NEW[0]]) for name in names), np.nan])[codes]

    def _guesses(self, rows: pa.Table) -> np.ndarray:
        return self._positions(*self._names(rows, self.monitor.prediction_columns[0]))

    def labels(self, rows: pa.Table) -> np.ndarray:
        if not self.monitor.target:
            return np.full(len(rows), np.nan)
        codes, names = self._names(rows, self.monitor.target)
        if (new := (labels := self._positions(codes, names)) == len(self.class_names) - len(_NEW)).any():
            guesses, guessed = self._names(rows, self.monitor.prediction_columns[0])
            labels[new] += np.array(names)[codes[new]] != np.array([*guessed, ""])[guesses[new]]
        return labels

    def scores(self, rows: pa.Table) -> np.ndarray:
        guesses, classes = self._guesses(rows), len(self.class_names)
        chosen = np.nan_to_num(guesses).astype(np.intp)
        given = numbers(rows, self.monitor.confidence) if self.monitor.confidence else np.full(len(rows), np.nan)
        # Above an even share, so that the chosen class stays the likeliest.
        chance = np.where(np.isnan(given), self.fitted["precisions"][chosen], given).clip(1.01 / classes, _SUREST)
        scores = np.where(np.isnan(guesses), np.nan, (1 - chance) / (classes - 1))[:, None].repeat(classes, axis=1)
        scores[np.arange(len(rows)), chosen] = chance
        return scores

    def tally(self, rows: pa.Table, fitted: Fitted, resolution: int) -> Totals:
        """A part at a time: a batch is sized for the log's one column, and not for one a class."""
        step, tally = _MOST_CELLS // len(self.class_names), super().tally
        parts = (tally(rows[start : start + step], fitted, resolution) for start in range(0, len(rows), step))
        return reduce(Totals.merge, parts, Totals())


class PredictedOutcome(Binary):
    """Of two classes, the confidence in one gives the chance of the other."""

    @classmethod
    def suits(cls, monitor: Monitor) -> bool:
        return monitor.task == "binary" and bool(monitor.confidence)

    @property
    def columns(self) -> dict[str, Column]:
        guess, confidence = self.monitor.prediction_columns
        return super().columns | {guess: self.target_column, confidence: Column("probability")}

    def fit(self, reference: pa.Table) -> dict[str, np.ndarray]:
        return {}

    def scores(self, rows: pa.Table) -> np.ndarray:
        guess, confidence = (numbers(rows, name) for name in self.monitor.prediction_columns)
        return (guess * confidence + (1 - guess) * (1 - confidence))[:, None]
