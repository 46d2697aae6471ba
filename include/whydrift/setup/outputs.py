"""Guess a model's task, its prediction and its target, from the names and the values of columns."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.errors import WhydriftError
from whydrift.setup.profile import ColumnProfile
from whydrift.sources.values import category_names

MOST_CLASSES = 20  # whole numbers with no more values than this may be classes or clusters
_PREDICTION = {"prediction", "predicted", "pred", "preds", "yhat", "hat", "proba", "prob", "probability", "cluster"}
_MAYBE_PREDICTION = {"score", "p", "forecast", "estimate", "output"}
_SCORECARD = {"points", "scorecard", "odds", "logit", "pd"}  # more often inputs, so they count only for want of others
_EVENTS = {"fraud", "chargeback", "default", "defaulted", "churn", "churned", "bad", "clicked", "converted"}
_DECISION = {"decision", "action", "approved", "declined", "blocked", "flagged", "alert"}
TARGET = {"target", "label", "actual", "truth", "true", "outcome"}
_REQUEST, _RESPONSE = (
    re.compile(rf"({plain}|captureData\.endpoint{captured})(\..+)?")
    for plain, captured in (("request", "Input"), ("response", "Output"))
)
_POOR_FIT, _NO_FIT = 0.2, 0.8  # of `_miscalibration`


@dataclass
class Output:
    task: str
    prediction: str | dict[str, str] | None = None
    target: str | None = None
    positive: str | None = None
    doubts: dict[str, str] = field(default_factory=dict)  # by key


def names_of(given: Any) -> list[str]:
    """The columns in a key's value, whether it is one name, a list or a mapping."""
    if isinstance(given, Mapping | list | tuple):
        return list(map(str, given.values() if isinstance(given, Mapping) else given))
    return [] if given is None else [str(given)]


def is_output(column: ColumnProfile) -> bool:
    named = column.words & _PREDICTION - {"prob", "probability"} or column.words <= _PREDICTION | _MAYBE_PREDICTION
    return bool(_RESPONSE.fullmatch(column.name) or (named and not _REQUEST.fullmatch(column.name)))


def is_decision(column: ColumnProfile, score: ColumnProfile) -> bool:
    """Whether each of its few values goes with its own range of the score.

    A strong input can part the scores too, but it leaves a gap between them, where a threshold cuts through a crowd.
    """
    if len(column.stored[:200].unique()) > 6 or not (1 < len(column.values) <= 5 and score.is_continuous):
        return False
    codes = column.categories.indices.fill_null(-1).to_numpy()
    known = (codes >= 0) & np.isfinite(score.numbers)
    codes, scores = codes[known][order := np.argsort(score.numbers[known], kind="stable")], score.numbers[known][order]
    if len(scores) < 100 or len(counts := np.unique(codes, return_counts=True)[1]) < 2:
        return False
    places = np.bincount(codes, np.arange(len(codes)))[codes] / np.bincount(codes)[codes]
    overridden = np.count_nonzero(places != np.sort(places))
    if column.words & (_DECISION | _PREDICTION):  # people and rules may overrule some decisions
        return bool(overridden < 0.25 * (len(codes) - counts.max()))
    cuts = np.flatnonzero(np.diff(codes))
    around = scores[(cuts + 20).clip(max=len(scores) - 1)] - scores[(cuts - 20).clip(0)]
    return not overridden and bool((np.diff(scores)[cuts] < around / 2).all())


def auc(scores: np.ndarray, outcomes: np.ndarray) -> float:
    """Of the rows that have both. A half where they lack one of the two outcomes."""
    known = np.isfinite(scores) & np.isfinite(outcomes)
    positives, negatives = scores[known & (outcomes == 1)], np.sort(scores[known & (outcomes == 0)])
    below = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
    return float(below.mean() / len(negatives) / 2) if len(positives) and len(negatives) else 0.5


def task_for(
    prediction: ColumnProfile, target: ColumnProfile | None, task: str | None, has_positive: bool = False
) -> Output:
    """The task of a known prediction and target, unless it is given, and the label that a binary score predicts."""
    output = Output(task or "regression", prediction.name, target.name if target else None)
    outcomes = len(target.values) if target else 0
    if task:
        pass
    elif "cluster" in prediction.words and not prediction.is_continuous:
        output.task = "clustering"
    elif not prediction.is_numeric:
        output.task, output.doubts["task"] = "clustering", f"`{prediction.name}` holds names: of clusters, or classes."
    elif has_positive or outcomes == 2 or (prediction.is_probability and outcomes < 2):
        output.task = "binary"
    elif prediction.is_whole and len(prediction.values) <= MOST_CLASSES:
        output.doubts["task"] = f"`{prediction.name}` holds a few whole numbers: counts, classes or clusters."
    elif target and not target.is_numeric:
        output.doubts["task"] = f"`{target.name}` holds {outcomes} names, and there is one score for all."
    if output.task == "binary" and prediction.is_whole and len(prediction.values) == 2:
        output.doubts["prediction"] = f"`{prediction.name}` is a decision. Name the probability that it was made from."
    if output.task == "binary" and target and not has_positive and len(both := list(_as_outcomes([target]))) == 2:
        _, output.positive, labels = max(both, key=lambda each: auc(prediction.numbers, each[2]))
        if not prediction.is_probability or _miscalibration(prediction.numbers, labels) > _NO_FIT:
            output.doubts["positive"] = f"{output.positive!r} goes with high scores, but may not be the event to catch."
    return output


def guess_output(
    columns: Sequence[ColumnProfile], task: str | None, prediction: ColumnProfile | None, target: ColumnProfile | None
) -> Output:
    """Fills in whichever of the task, the prediction and the target the user did not give, from the other columns."""
    if task == "projection":
        return Output(task)
    columns, doubts = [column for column in columns if not _REQUEST.fullmatch(column.name)], dict[str, str]()
    if not prediction and task in (None, "multiclass"):
        scores = next(class_scores(columns), None)
        if scores and (task or len(scores) > 2 or "1" not in scores):
            return _multiclass(scores, columns, target)
        prediction = scores["1"] if scores else None
    if task == "multiclass":
        raise WhydriftError(
            "No columns of class probabilities are found, such as p_cat and p_dog. "
            "Log them, or name the predicted class with --prediction."
        )
    prediction = prediction or _likeliest_prediction(columns, doubts)
    if not target and task_for(prediction, None, task).task != "clustering":
        others = [column for column in columns if column is not prediction and not is_output(column)]
        target = likeliest_target(prediction, others, task, doubts)
    output = task_for(prediction, target, task)
    output.doubts |= doubts
    return output


def _likeliest_prediction(columns: Sequence[ColumnProfile], doubts: dict[str, str]) -> ColumnProfile:
    def rank(column: ColumnProfile) -> tuple[bool, ...]:
        return is_output(column), column.is_continuous, column.is_probability

    named = [column for column in columns if is_output(column) or column.words & (_PREDICTION | _MAYBE_PREDICTION)]
    if not (named := named or [column for column in columns if column.words & _SCORECARD and column.is_numeric]):
        raise WhydriftError("No column is named like a model's output. Name it with --prediction.")
    best, *others = sorted(named, key=rank)[::-1]  # logs tend to put outputs after inputs
    # A score says more than the decision made from it, whatever their names.
    if score := next((column for column in reversed(columns) if is_decision(best, column)), None):
        return score
    if others and (rank(others[0]) == rank(best) or not best.is_continuous and others[0].is_probability):
        doubts["prediction"] = f"`{others[0].name}` could be the model's output too."
    elif not (is_output(best) or best.is_probability):
        doubts["prediction"] = f"`{best.name}` is the nearest thing to an output, and may be an input."
    return best


def likeliest_target(
    prediction: ColumnProfile, columns: Sequence[ColumnProfile], task: str | None, doubts: dict[str, str]
) -> ColumnProfile | None:
    """One that is named so, or else the column whose mean is closest to the prediction, in each tenth of them.

    Correlation would not do: the model's strongest input follows the prediction more closely than the target does.
    """
    named = [column for column in columns if column.words <= TARGET | {"y", "ground"} and column.words != {"y"}]
    if len(named) == 1:
        if is_decision(named[0], prediction):
            doubts["target"] = f"`{named[0].name}` follows the score as a decision does. Name what really happened."
        return named[0]
    by_name = {column.name: column for column in named or columns if not is_decision(column, prediction)}
    two_valued = [] if task == "regression" else list(_as_outcomes(list(by_name.values())))
    as_chance = task == "binary" or (not task and prediction.is_probability)
    numeric = [(name, None, column.numbers) for name, column in by_name.items() if column.is_numeric]
    errors: dict[str, float] = {}
    for name, _, outcomes in two_valued if as_chance else numeric:
        errors[name] = min(errors.get(name, np.inf), _miscalibration(prediction.numbers, outcomes))
    if fitting := sorted((name for name in errors if errors[name] < _NO_FIT), key=errors.__getitem__):
        if fitting[1:]:
            doubts["target"] = f"`{fitting[1]}` agrees with the prediction too."
        elif errors[fitting[0]] > _POOR_FIT:
            doubts["target"] = f"`{fitting[0]}` agrees with the prediction only roughly, and may be an input."
        return by_name[fitting[0]]
    # Points and log odds have no mean to agree with, a score may run the other way, and negatives may be sampled.
    strength = {name: abs(auc(prediction.numbers, outcomes) - 0.5) for name, _, outcomes in two_valued}
    if (closest := max(strength, key=strength.__getitem__, default=None)) and strength[closest] > 0.1:
        doubts["target"] = f"`{closest}` goes with the prediction, as a target would, but so would an input."
        is_points = not prediction.is_probability and (task or prediction.words & {"score", *_SCORECARD})
        words = by_name[closest].words
        if is_points or (words & _EVENTS and words <= _EVENTS | {"is", "was", "flag"}):
            return by_name[closest]
    return None


def class_scores(columns: Sequence[ColumnProfile]) -> Iterator[dict[str, ColumnProfile]]:
    """Probabilities that add up to 1, by class: neighbouring columns whose names share a start or an end."""
    scores = [column for column in columns if column.is_probability and not column.is_whole]
    for start in range(len(scores) - 1):
        total = np.zeros(len(scores[start].numbers))
        for stop in range(start + 1, len(scores) + 1):
            total = total + scores[stop - 1].numbers
            if stop - start > 1 and np.mean(np.abs(total - 1) < 0.02) > 0.9:
                yield dict(
                    zip(_differences([column.name for column in scores[start:stop]]), scores[start:stop], strict=True)
                )
            if np.mean(total > 0.98) > 0.5:
                break


def _differences(names: list[str]) -> list[str]:
    """What is left without the words that all the names start or end with."""
    for _ in ("start", "end"):
        shared = re.sub(r"[^\W_]*$", "", os.path.commonprefix(names))
        names = [(name.removeprefix(shared) or name)[::-1] for name in names]
    return names


def _multiclass(
    scores: dict[str, ColumnProfile], columns: Sequence[ColumnProfile], target: ColumnProfile | None
) -> Output:
    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", category_names(pa.array([text]))[0].as_py() or text).lower()

    classes = {plain(name): name for name in scores}
    few = (column for column in columns if not is_output(column) and 1 < len(column.values) <= len(scores))
    fitting = [column for column in few if set(map(plain, column.values)) <= classes.keys()]
    target = target or max(fitting, key=lambda column: (bool(column.words & TARGET), len(column.values)), default=None)
    spelt = {plain(value): value for value in target.values[:10_000]} if target else {}
    prediction = {spelt.get(plain(name), name): column.name for name, column in scores.items()}
    doubts = {"target": f"{len(fitting)} columns hold the classes."} if len(fitting) > 1 else {}
    return Output("multiclass", prediction, target.name if target else None, None, doubts)


Candidate = tuple[str, str | None, np.ndarray]  # a column, its positive value if it needs one, and its outcomes


def _as_outcomes(columns: Sequence[ColumnProfile]) -> Iterator[Candidate]:
    for column in columns:
        if len(column.known) and np.isin(column.known, (0, 1)).all() and len(column.values) <= len(set(column.known)):
            yield column.name, None, column.numbers
        elif len(column.values) == 2:
            for value in column.values:
                outcomes = pc.equal(column.categories, value).cast(pa.float64())
                yield column.name, value, outcomes.to_numpy(zero_copy_only=False)


def _miscalibration(predicted: np.ndarray, outcomes: np.ndarray) -> float:
    """0 for a perfect fit, and about 1 for a column that has the right mean and no tie to the prediction."""
    known = np.isfinite(predicted) & np.isfinite(outcomes)
    predicted, outcomes = predicted[known], outcomes[known]
    if len(predicted) < 10 or not predicted.var():
        return np.inf
    tenths = np.array_split((outcomes - predicted)[np.argsort(predicted, kind="stable")], 10)
    return float(np.mean([tenth.mean() ** 2 for tenth in tenths]) / predicted.var())
