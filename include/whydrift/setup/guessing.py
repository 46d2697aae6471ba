"""Guess the part that each column of a log plays. The draft shows every guess for the user to confirm."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.errors import WhydriftError
from whydrift.setup.profile import Profile
from whydrift.sources.values import category_names

_TIME = {"ts", "timestamp", "time", "datetime", "date", "day", "at", "dt", "ds"}
_SCORING_TIME = {"ts", "timestamp", "scored", "predicted", "prediction", "inference", "event"}
_PREDICTION = {"prediction", "predicted", "pred", "preds", "yhat", "hat", "proba", "prob", "probability", "cluster"}
_MAYBE_PREDICTION = {"score", "p", "forecast", "estimate", "output"}
_TARGET = {"target", "label", "actual", "truth", "true", "outcome"}
_ID = {"id", "uuid", "guid", "key"}


@dataclass(frozen=True)
class Output:
    task: str
    prediction: str | dict[str, str] | None
    target: str | None = None
    positive: str | None = None


def is_time(column: Profile, timestamp_format: str | None) -> bool:
    """Many numbers could be times, so those need a name that says so."""
    if pa.types.is_timestamp(column.stored.type) or pa.types.is_date(column.stored.type):
        return True
    bare_numbers = all(
        re.fullmatch(r"[\d.e+-]*\d", str(v)) and str(v).count("-") < 2 for v in column.stored[:20].drop_null()
    )
    return (not bare_numbers or bool(column.words & _TIME)) and column.holds_times(timestamp_format)


def guess_timestamp(columns: Sequence[Profile], timestamp_format: str | None) -> str:
    if not (times := [column for column in columns if is_time(column, timestamp_format)]):
        raise WhydriftError("No column holds times. Add the time at which each row was scored, or give --timestamp.")
    return max(times, key=lambda column: (bool(column.words & _SCORING_TIME), column.words <= _TIME)).name


def guess_id(columns: Sequence[Profile]) -> str | None:
    return next((column.name for column in columns if column.words & _ID and column.is_unique), None)


def is_output(column: Profile) -> bool:
    return bool(column.words & _PREDICTION - {"prob", "probability"}) or column.words <= _PREDICTION | _MAYBE_PREDICTION


def guess_output(
    columns: Sequence[Profile], task: str | None, prediction: Profile | None, target: Profile | None
) -> Output:
    """Fills in whichever of the task, the prediction and the target the user did not give."""
    given = target.name if target else None
    if task == "projection":
        return Output(task, None, given)
    others = [column for column in columns if column is not target]
    if not prediction and task in (None, "multiclass"):
        scores = next(_class_scores(others), None)
        if scores and (task or len(scores) > 2 or "1" not in scores):
            return _multiclass(scores, others, target)
        prediction = scores["1"] if scores else None
    if task == "multiclass":
        raise WhydriftError("No columns of class probabilities are found. Log one a class, such as p_cat and p_dog.")
    prediction = prediction or _likeliest_prediction(others)
    candidates = (
        [target] if target else [column for column in others if column is not prediction and not is_output(column)]
    )
    candidates = [
        column for column in candidates if column.words <= _TARGET | {"y", "ground"} and column.words != {"y"}
    ] or candidates
    if task == "clustering" or (not task and ("cluster" in prediction.words or not prediction.is_numeric)):
        return Output("clustering", prediction.name, given)
    stated = len(candidates) == 1 and bool(target or candidates[0].words & _TARGET)
    continuous = stated and len(candidates[0].values) > 2
    if task == "binary" or (not task and prediction.is_probability and not continuous):
        return Output("binary", prediction.name, *_best_fit(prediction, list(_as_outcomes(candidates)), stated, given))
    numeric = [(column.name, None, column.numbers) for column in candidates if column.is_numeric]
    return Output("regression", prediction.name, *_best_fit(prediction, numeric, stated, given))


def _likeliest_prediction(columns: Sequence[Profile]) -> Profile:
    if not (named := [column for column in columns if column.words & (_PREDICTION | _MAYBE_PREDICTION)]):
        raise WhydriftError("No column is named like a model's output. Name it with --prediction.")
    # A score says more than the decision made from it. Logs tend to put outputs after inputs.
    return max(
        reversed(named),
        key=lambda column: (is_output(column), column.is_numeric and not column.is_whole, column.is_probability),
    )


def _class_scores(columns: Sequence[Profile]) -> Iterator[dict[str, Profile]]:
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


def _multiclass(scores: dict[str, Profile], columns: Sequence[Profile], target: Profile | None) -> Output:
    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", category_names(pa.array([text]))[0].as_py() or text).lower()

    classes = {plain(name): name for name in scores}
    few = (column for column in columns if not is_output(column) and 1 < len(column.values) <= len(scores))
    fitting = [column for column in few if set(map(plain, column.values)) <= classes.keys()]
    target = target or max(fitting, key=lambda column: (bool(column.words & _TARGET), len(column.values)), default=None)
    spelt = {plain(value): value for value in target.values[:10_000]} if target else {}
    prediction = {spelt.get(plain(name), name): column.name for name, column in scores.items()}
    return Output("multiclass", prediction, target.name if target else None)


Candidate = tuple[str, str | None, np.ndarray]  # a column, its positive value if it needs one, and its outcomes


def _as_outcomes(columns: Sequence[Profile]) -> Iterator[Candidate]:
    for column in columns:
        if len(column.known) and np.isin(column.known, (0, 1)).all() and len(column.values) <= len(set(column.known)):
            yield column.name, None, column.numbers
        elif len(column.values) == 2:
            for value in column.values:
                outcomes = pc.equal(column.categories, value).cast(pa.float64())
                yield column.name, value, outcomes.to_numpy(zero_copy_only=False)


def _best_fit(
    prediction: Profile, candidates: Sequence[Candidate], stated: bool, given: str | None
) -> tuple[str | None, str | None]:
    """The target is the column whose mean is closest to the prediction, in each tenth of the predictions.

    Correlation would not do: the model's strongest input follows the prediction more closely than the target does.
    """
    errors = [_miscalibration(prediction.numbers, outcomes) for _, _, outcomes in candidates]
    if errors and (stated or min(errors) < 0.8):
        return candidates[int(np.argmin(errors))][:2]
    return given, None


def _miscalibration(predicted: np.ndarray, outcomes: np.ndarray) -> float:
    """0 for a perfect fit, and about 1 for a column that has the right mean and no tie to the prediction."""
    known = np.isfinite(predicted) & np.isfinite(outcomes)
    predicted, outcomes = predicted[known], outcomes[known]
    if len(predicted) < 10 or not predicted.var():
        return np.inf
    tenths = np.array_split((outcomes - predicted)[np.argsort(predicted, kind="stable")], 10)
    return float(np.mean([tenth.mean() ** 2 for tenth in tenths]) / predicted.var())
