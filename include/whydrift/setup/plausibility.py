"""Signs in a sample of the reference that a monitor names the wrong task, score, target or features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whydrift.base.rows import categories, is_categorical, numbers
from whydrift.reference.design import Cases
from whydrift.setup.outputs import MOST_CLASSES, auc
from whydrift.tasks import Supervised
from whydrift.tasks.classification import Binary
from whydrift.tasks.predicted_class import PredictedClass
from whydrift.tasks.scale import Scale

ENOUGH_CASES = 200
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Sign:
    message: str
    is_error: bool = True


def implausible(task: Supervised, rows: pa.Table) -> list[Sign]:
    """The first kind of sign that shows, since one wrong key brings on the others."""
    signs = list(_decision_as_score(task, rows))
    if not signs and len(cases := Cases.of(task, rows)) >= ENOUGH_CASES and np.ptp(cases.labels):
        signs = next(filter(None, (list(check(task, cases)) for check in _CHECKS)), [])
    return signs + list(_read_on_another_scale(task))


def _decision_as_score(task: Supervised, rows: pa.Table) -> Iterator[Sign]:
    if task.monitor.task == "binary" and not task.monitor.confidence and len(rows) >= ENOUGH_CASES:
        scores = numbers(rows, name := task.monitor.prediction_columns[0])
        if set(np.unique(scores[np.isfinite(scores)]).tolist()) == {0, 1}:
            yield Sign(
                f"`{name}` is always 0 or 1, so it is a decision. Set `prediction` to the probability that it was made "
                "from. If the log has none, set `task: multiclass`, which takes a predicted class."
            )


def _classes_as_numbers(task: Supervised, cases: Cases) -> Iterator[Sign]:
    target, values, scores = task.monitor.target, np.unique(cases.labels), cases.scores[:, 0]
    if task.monitor.task != "regression":
        return
    if len(values) == 2:
        yield Sign(f"`{target}` has two values, so this is no regression. Set `task: binary`.")
    elif len(values) <= MOST_CLASSES and not (values % 1).any() and np.isin(scores, values).all():
        # A wrong count or rating is a near miss. A wrong class is as far off as any other.
        misses = np.abs(scores - cases.labels)
        by_chance = np.abs(scores - np.roll(cases.labels, 1))
        unordered = bool(misses.any() and misses[misses > 0].mean() > 0.85 * by_chance[by_chance > 0].mean())
        yield Sign(
            f"`{target}` and the prediction hold the same {len(values)} whole numbers, as class numbers do. "
            "For classes, set `task: multiclass`.",
            unordered,
        )
    elif (
        np.mean((cases.scores.mean(axis=1) - cases.labels) ** 2) > 2 * cases.labels.var() and not task.monitor.quantiles
    ):
        yield Sign(
            f"The prediction is much further from `{target}` than the mean of `{target}` is. Check `task`, "
            "`prediction` and `target`, and that both are in one unit."
        )


def _ranks_wrongly(task: Supervised, cases: Cases) -> Iterator[Sign]:
    target = task.monitor.target
    if isinstance(task, PredictedClass):  # its columns are not those of its scores
        if not (cases.scores.argmax(axis=1) == cases.labels).any():
            yield Sign(f"`{task.monitor.prediction}` never equals `{target}`. Both must hold classes, spelt alike.")
        return
    for name, scores, outcomes in zip(task.monitor.prediction_columns, cases.scores.T, cases.outcomes.T, strict=False):
        if "classes" not in task.abilities or not 0 < (positives := outcomes.sum()) < len(outcomes):
            continue
        area, chance = auc(scores, outcomes), np.sqrt((1 / positives + 1 / (len(outcomes) - positives)) / 12)
        if area < 0.5 - 4 * chance:
            yield Sign(
                f"`{name}` has an AUC of {area:.2f} in the reference, so it is high where `{target}` is not what it "
                "should predict. Check `positive`, and that `prediction` is the chance of that outcome."
            )
        elif area == 1 and 1 / chance > 10 and task.monitor.task == "binary":
            yield Sign(
                f"`{target}` follows `{name}` in every row, as a decision made from it would. Set `target` to what "
                "really happened, and choose a reference that the model was not trained on."
            )


def _ranks_backwards(task: Supervised, cases: Cases) -> Iterator[Sign]:
    agreement = (cases.scores * cases.outcomes).mean()
    if task.monitor.query and agreement < -4 / len(cases) ** 0.5:
        yield Sign(
            f"The reference's lists put the items with a high `{task.monitor.target}` last. Give a score, which is "
            "highest first, as `prediction`, and a rank, which is lowest first, as `position`."
        )


def _read_on_another_scale(task: Supervised) -> Iterator[Sign]:
    if isinstance(task, Binary) and task.scale != Scale():
        name = task.monitor.prediction_columns[0]
        reversed_ = f" If it is meant to rise with `{task.monitor.target}`, check `positive`."
        yield Sign(f"`{name}` is read as {task.scale.words}.{reversed_ if task.scale.slope < 0 else ''}", False)


def _leaks(task: Supervised, cases: Cases) -> Iterator[Sign]:
    """A model would have made use of an input that tells the target so much better than its own score does."""
    monitor, missed = task.monitor, _unexplained(cases.scores, cases)
    for name in monitor.stored_features:
        coded = categories(cases.table, name)[0] if is_categorical(cases.table, name) else numbers(cases.table, name)
        if name != monitor.target and _unexplained(coded[:, None], cases) < min(0.1, missed / 4 - 0.01):
            yield Sign(
                f"`{name}` gives `{monitor.target}` away, far better than the model predicts it, so it is probably "
                "known only after the outcome. Remove it from `features`."
            )


def _unexplained(inputs: np.ndarray, cases: Cases) -> float:
    """The share of the outcomes' variance that a small tree misses, on rows that it has not seen."""
    from sklearn.tree import DecisionTreeRegressor

    inputs, held_out = inputs.astype(float).clip(-_LARGEST_SINGLE / 1e9, _LARGEST_SINGLE / 1e9), cases.folds(2) == 0
    if held_out.all() or not (variance := cases.outcomes[held_out].var(axis=0).sum() if held_out.any() else 0):
        return 1.0
    tree = DecisionTreeRegressor(max_leaf_nodes=32, min_samples_leaf=5, random_state=0)
    told = tree.fit(inputs[~held_out], cases.outcomes[~held_out]).predict(inputs[held_out])
    return float(((told.reshape(len(told), -1) - cases.outcomes[held_out]) ** 2).mean(axis=0).sum() / variance)


_CHECKS: tuple[Callable[[Supervised, Cases], Iterator[Sign]], ...] = (
    _classes_as_numbers,
    _ranks_wrongly,
    _ranks_backwards,
    _leaks,
)
