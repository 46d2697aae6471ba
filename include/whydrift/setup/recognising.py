"""Recognise the models whose output is more than a score: rankers, quantile forecasts and predicted classes."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow.compute as pc

from whydrift.errors import WhydriftError
from whydrift.setup.outputs import TARGET, class_scores, is_output, likeliest_target
from whydrift.setup.profile import ColumnProfile
from whydrift.sources.values import category_names

Keys = dict[str, Any]  # of a monitor file

_QUERY, _LIST = {"query", "search", "qid", "srch"}, {"request", "list", "slate", "session", "impression"}
_POSITION = {"position", "pos", "rank", "slot"}
_GRADE = {"relevance", "rel", "grade", "gain"}
_CLICK = {"click", "clicked", "clicks", "purchased", "booked", "converted"}
_CLASS, _CONFIDENCE = {"class", "label", "category", "intent"}, {"confidence", "conf", "certainty"}
_QUANTILE = re.compile(r"(?i)(?:.*[_\W])?(?:p|q|quantile)[_\W]?(?:(\d\d?)|0[._](\d+))")


def recognise(columns: Sequence[ColumnProfile], given: Mapping[str, Any], search: bool, doubts: dict[str, str]) -> Keys:
    """`columns` are those that have no role yet, and the given prediction and target. Empty for any other model."""
    if "query" in given:
        given = {"task": "ranking", **given}
    log = _Log({column.name: column for column in columns}, given, search, doubts)
    return log.ranker() or log.quantiles() or log.predicted_class()


class _Log:
    def __init__(
        self, columns: dict[str, ColumnProfile], given: Mapping[str, Any], search: bool, doubts: dict[str, str]
    ):
        self.given, self.search, self.doubts, self.task = given, search, doubts, given.get("task")
        self.prediction, self.target = (columns.pop(str(given.get(key)), None) for key in ("prediction", "target"))
        self.free = list(columns.values())

    def _named(self, words: set[str]) -> list[ColumnProfile]:
        return [column for column in self.free if column.words & words and not is_output(column)]

    def ranker(self) -> Keys:
        if self.task != "ranking" and (self.task or not self.search):
            return {}
        words = _QUERY | _LIST if self.task else _QUERY
        named = [column for column in self._named(words) if column.words <= words | {"id", "uuid", "key"}]
        lists = [c for c in named if c.is_whole and 20 <= len(c.values) <= len(c.stored) / 2]
        query = self.given.get("query") or max(lists, key=lambda c: len(c.values), default=None)
        position = next((c for c in self._named(_POSITION) if c.words <= _POSITION | {"served", "display"}), None)
        targets = [c for words in (_GRADE, TARGET, _CLICK) for c in self._named(words) if c.words <= words | TARGET]
        target = self.target or next(iter(targets), None)
        # A click model logs the search too, and is a classifier unless its order or a grade is logged.
        if not self.task and not (query and (position or (target and target.words & _GRADE))):
            return {}
        if not query:
            raise WhydriftError(
                "`query`: this is required, and no column is named like one, such as query_id or search_id. "
                "Rename the column that the items of one list share, or set the key."
            )
        keys = {"task": "ranking", "query": getattr(query, "name", query)}
        if self.search:
            score = self.prediction or next((c for c in self.free[::-1] if is_output(c) and c.is_continuous), None)
            keys |= _names(prediction=score, position=position, target=target)
            if not self.task and score and score.is_probability:
                self.doubts["task"] = (
                    f"If `{score.name}` must be a right chance, and not only in order, this is binary."
                )
        return keys

    def quantiles(self) -> Keys:
        if isinstance(given := self.given.get("prediction"), Mapping):
            return {"task": "regression"} if all(re.fullmatch(r"0?\.\d+", str(level)) for level in given) else {}
        if not self.search or self.prediction or self.task not in (None, "regression"):
            return {}
        named = ((_QUANTILE.fullmatch(column.name), column) for column in self.free if column.is_numeric)
        found = dict(
            sorted((int(at[1]) / 100 if at[1] else float(f"0.{at[2]}"), column.name) for at, column in named if at)
        )
        columns = [column for name in found.values() for column in self.free if column.name == name]
        others = [column for column in self.free if column.name not in found.values()]
        in_order = all(np.mean(low.numbers > high.numbers) < 0.1 for low, high in pairwise(columns))
        # Percentiles of some other figure can be inputs.
        if len(found) < 2 or 0 in found or not in_order or any(is_output(column) for column in others):
            return {}
        target = self.target or likeliest_target(columns[len(columns) // 2], others, "regression", self.doubts)
        return {"task": "regression", "prediction": found, **_names(target=target)}

    def predicted_class(self) -> Keys:
        if self.task not in (None, "multiclass") or "positive" in self.given:
            return {}
        outputs = [column for column in self.free if is_output(column)] if self.search else []
        classes = [c for c in outputs if not c.is_continuous and "cluster" not in c.words]
        if self.search and not self.prediction and next(class_scores(self.free), None):
            return {}
        if (
            not (guess := self.prediction or next(iter(classes), None))
            or guess.is_continuous
            or "cluster" in guess.words
        ):
            return {}
        chances = [column for column in self.free if column.is_probability and column.is_continuous]
        confidence = next((column for column in chances if column.words & _CONFIDENCE), None)
        scores = [column for column in outputs if column.is_continuous and column is not confidence]
        if len(guess.values) > 2:
            confidence = confidence or next((column for column in scores if column.is_probability), None)
        elif scores and not self.task:  # the score behind a decision says more
            return {}
        others = [column for column in self.free if column is not guess and not is_output(column)]
        target = self.target or (_agreeing(guess, others) if self.search else None)
        # Numbers may be counts or ratings, and names those of clusters.
        said = self.task or confidence or guess.words & _CLASS
        if not (said or (not guess.is_numeric and target and _agreeing(guess, [target]))):
            return {}
        return {"task": "multiclass", **_names(prediction=guess, confidence=confidence, target=target)}


def _names(**columns: ColumnProfile | None) -> Keys:
    return {key: column.name for key, column in columns.items() if column}


def _agreeing(guess: ColumnProfile, columns: Sequence[ColumnProfile]) -> ColumnProfile | None:
    """The column that most often holds the predicted class, beyond what it does by chance."""

    def agreement(column: ColumnProfile) -> float:
        own = category_names(column.stored)
        real, by_chance = (pc.mean(pc.equal(own, names)).as_py() or 0 for names in (guessed, guessed[::-1]))
        return real - by_chance

    guessed = category_names(guess.stored)
    best = max((column for column in columns if not column.is_continuous), key=agreement, default=None)
    return best if best and agreement(best) > 0.05 else None
