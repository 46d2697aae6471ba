"""The losses by which two models are compared, on a data frame of labelled rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whydrift.errors import WhydriftError
from whydrift.monitor.judging import Cost
from whydrift.sources.batches import from_objects
from whydrift.sources.values import category_names
from whydrift.tasks.money import cost_metric
from whydrift.tasks.ranking import ndcg_by_row
from whydrift.tasks.scale import Scale

Scores = str | Mapping[object, str]  # a column, or a column for each class or quantile
_SCALE_ROWS = 50_000


@dataclass(frozen=True)
class Scored:
    """One model's output beside the labels."""

    rows: pd.DataFrame
    target: str
    scores: Scores
    queries: np.ndarray  # a number for each row, which the rows of one query share
    scale: Scale | None = None  # of a binary model's score

    def values(self, least: float = -np.inf, most: float = np.inf) -> np.ndarray:
        columns = [self.scores] if isinstance(self.scores, str) else list(self.scores.values())
        values = self.rows[columns].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
        values = self.scale.chances(values) if self.scale else values
        if not np.isfinite(values).all() or ((values < least) | (values > most)).any():
            raise WhydriftError(
                f"{', '.join(columns)} must hold a score for every labelled row: a probability is from 0 to 1."
            )
        return values

    @property
    def labels(self) -> np.ndarray:
        return self.rows[self.target].to_numpy(float)

    @property
    def errors(self) -> np.ndarray:
        return self.labels - self.values()[:, 0]


@dataclass(frozen=True)
class Loss:
    words: str
    of: Callable[[Scored], np.ndarray]  # NaN for a row that has none


def on_their_scales(old: Scored, new: Scored, weights: np.ndarray) -> tuple[Scored, Scored]:
    """Binary scores are read as a monitor reads them, so two scorecards are compared by how well they rank."""
    if not weights.any():
        return old, new
    count = min(round(weights.sum() / weights[weights > 0].min()), max(_SCALE_ROWS, len(weights)))
    drawn = weights.cumsum().searchsorted((np.arange(count) + 0.5) * weights.sum() / count)
    labels = _classes(old, [0, 1])[drawn]
    first, second = (Scale.fit(each.values()[drawn, 0], labels, drawn) for each in (old, new))
    if first.is_probability and second.is_probability and first != second:  # one is inverted, which must count
        return old, new
    if first.slope * second.slope < 0:
        raise WhydriftError(
            f"{old.scores} is {first.words}, and {new.scores} is {second.words}. If that is meant, negate one of them."
        )
    return replace(old, scale=first), replace(new, scale=second)


def _classes(scored: Scored, classes: list) -> np.ndarray:
    """Each label's position among them."""
    labels = scored.rows[scored.target]
    truth = labels.astype(object).map({name: position for position, name in enumerate(classes)}.get)
    if truth.isna().any():
        raise WhydriftError(
            f"{scored.target} holds {labels[truth.isna()].iloc[0]!r}. Write each label as one of {classes}."
        )
    return truth.to_numpy(int)


def _log_loss(scored: Scored) -> np.ndarray:
    values = scored.values(0, 1)
    classes, chances = (
        ([0, 1], np.hstack([1 - values, values])) if isinstance(scored.scores, str) else (list(scored.scores), values)
    )
    return -np.log(chances[np.arange(len(values)), _classes(scored, classes)].clip(np.finfo(float).eps))


def cost_loss(cost: Cost, threshold: float) -> Loss:
    def of(scored: Scored) -> np.ndarray:
        values, is_binary = scored.values(0, 1), isinstance(scored.scores, str)
        classes: list = [0, 1] if is_binary else list(scored.scores)
        decided = values[:, 0] >= threshold if is_binary else values.argmax(axis=1)
        terms = cost_metric(cost.prices(list(map(str, classes))), np.asarray).terms
        assert terms
        amounts = (pd.to_numeric(scored.rows[name], errors="coerce").astype(float).to_numpy() for name in terms.columns)
        costs = terms.of_rows(_classes(scored, classes), decided, *amounts)[0]
        if not np.isfinite(costs).all():
            raise WhydriftError(f"{', '.join(terms.columns)} must hold an amount for every row that costs one.")
        return costs

    return Loss("cost for each row", of)


def _misses(scored: Scored) -> np.ndarray:
    guessed, true = (category_names(from_objects(scored.rows[name])) for name in (scored.scores, scored.target))
    if guessed.null_count:
        raise WhydriftError(f"{scored.scores} must hold a class for every labelled row.")
    return (np.array(guessed) != np.array(true)).astype(float)


def _pinball(scored: Scored) -> np.ndarray:
    levels = pd.to_numeric(list(scored.scores), errors="coerce")
    if not ((levels > 0) & (levels < 1)).all():
        raise WhydriftError("Give each quantile as a number between 0 and 1, such as {0.1: 'p10', 0.9: 'p90'}.")
    errors = scored.labels[:, None] - scored.values()
    return np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1)


def _relative_error(scored: Scored) -> np.ndarray:
    return np.abs(scored.errors / np.where(scored.labels == 0, np.nan, scored.labels))


def _ndcg_shortfall(scored: Scored) -> np.ndarray:
    return 1 - ndcg_by_row(scored.queries, scored.values()[:, 0], scored.labels, 10)


_LOG_LOSS = {"log_loss": Loss("log loss", _log_loss)}
_ABSOLUTE = Loss("absolute error", lambda scored: np.abs(scored.errors))
# By task and by whether a model has several columns. The first of each is the default.
LOSSES: dict[tuple[str, bool], dict[str, Loss]] = {
    ("binary", False): _LOG_LOSS,
    ("multiclass", True): _LOG_LOSS,
    ("multiclass", False): {"accuracy": Loss("error rate", _misses)},
    ("regression", False): {
        "mse": Loss("squared error", lambda scored: scored.errors**2),
        "mae": _ABSOLUTE,
        "wape": Loss("WAPE", lambda scored: _ABSOLUTE.of(scored) / np.abs(scored.labels).mean()),
        "mape": Loss("MAPE", _relative_error),
    },
    ("regression", True): {"pinball_loss": Loss("pinball loss", _pinball)},
    ("ranking", False): {"ndcg@10": Loss("shortfall of NDCG@10 from 1", _ndcg_shortfall)},
}


def loss_for(task: str, metric: str | None, cost: Cost | None, threshold: float, *models: Scores) -> Loss:
    shapes = {not isinstance(scores, str) for scores in models}
    if len(shapes) > 1 or not (losses := LOSSES.get((task, shapes.pop()))):
        raise WhydriftError(
            "Give both models one column, for the task binary, regression, ranking or multiclass (the predicted "
            "class); or a mapping, for multiclass {class: column} or regression {quantile: column}."
        )
    if cost:
        if losses is not _LOG_LOSS or bool(cost.matrix) != (task == "multiclass"):
            raise WhydriftError(
                "`cost`: give a binary task false_negative and false_positive, and class probabilities a matrix."
            )
        losses = {"cost": cost_loss(cost, threshold)} | losses
    if metric and metric not in losses:
        raise WhydriftError(f"These models cannot be compared by {metric!r}. Use one of {', '.join(losses)}.")
    return losses[metric or next(iter(losses))]
