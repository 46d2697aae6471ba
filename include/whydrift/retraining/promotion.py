"""Whether a candidate should replace the serving model, judged on rows that neither was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats

from whydrift.base.findings import Row
from whydrift.errors import WhydriftError
from whydrift.retraining.weights import Segments, in_segments

Scores = str | Mapping[object, str]  # a column, or for multiclass a column for each class
TaskName = Literal["binary", "multiclass", "regression"]

FEWEST_ROWS = 30


@dataclass(frozen=True)
class ModelComparison:
    """`table` has a row for `all`, `target` and each group: the mean losses, and their change with a 95% interval."""

    promote: bool
    summary: str
    table: pd.DataFrame


def compare_models(
    rows: pd.DataFrame,
    *,
    task: TaskName,
    target: str,
    serving: Scores,
    candidate: Scores,
    segments: Segments = (),
    by: Sequence[str] = (),
    tolerance: float = 0.02,
) -> ModelComparison:
    """Compare the log loss, or for regression the squared error, row by row. Rows with no label are left out.

    The segments gain if the whole interval of their change is below zero; with no segments, all rows must. The whole
    does not lose if its change is at most zero, and its interval ends below `tolerance` times the serving loss.
    `by` names columns whose groups are shown too.
    """
    scores = [name for each in (serving, candidate) for name in ([each] if isinstance(each, str) else each.values())]
    if missing := [name for name in (target, *scores, *by) if name not in rows]:
        raise WhydriftError(f"The rows have no column {missing[0]!r}. Add it, or correct its name.")
    rows = rows[rows[target].notna()]
    old, new = (_losses(rows, task, target, each) for each in (serving, candidate))
    everything = np.ones(len(rows), bool)
    groups = {"all": everything, "target": in_segments(rows, segments) if segments else everything}
    for name in by:
        values = rows[name].astype(object).fillna("(null)").astype(str)
        groups |= {f"{name}={value}": (values == value).to_numpy() for value in sorted(values.unique())}
    table = pd.DataFrame([{"segment": name} | _paired(old[inside], new[inside]) for name, inside in groups.items()])
    whole, aimed = table.iloc[0], table.iloc[1]

    promote, metric = False, "squared error" if task == "regression" else "log loss"
    if aimed.row_count < FEWEST_ROWS:
        summary = f"Keep the serving model: {aimed.row_count} labelled rows in the target are too few to judge."
        return ModelComparison(promote, summary, table)
    if not aimed.upper < 0:
        decision = "Keep the serving model: the target does not clearly gain."
    elif not (whole.change <= 0 and whole.upper <= tolerance * whole.serving):
        decision = "Keep the serving model: the target gains, but the whole may lose."
    else:
        promote, decision = True, "Promote the candidate."
    return ModelComparison(
        promote, f"{decision} The {metric} goes {_told(aimed)} in the target, and {_told(whole)} overall.", table
    )


def _losses(rows: pd.DataFrame, task: TaskName, target: str, scores: Scores) -> np.ndarray:
    if task not in ("binary", "multiclass", "regression") or isinstance(scores, str) == (task == "multiclass"):
        raise WhydriftError(
            "Use the task binary or regression with one column of scores, or multiclass with {class: column}."
        )
    columns = [scores] if isinstance(scores, str) else list(scores.values())
    values = rows[columns].to_numpy(float, na_value=np.nan)
    if not np.isfinite(values).all() or (task != "regression" and ((values < 0) | (values > 1)).any()):
        raise WhydriftError(f"{', '.join(columns)} must hold a score for every labelled row: for a class, from 0 to 1.")
    if task == "regression":
        return (values[:, 0] - rows[target].to_numpy(float)) ** 2
    classes, labels = [0, 1] if isinstance(scores, str) else list(scores), rows[target]
    truth = labels.astype(object).map({name: position for position, name in enumerate(classes)}.get)
    if truth.isna().any():
        raise WhydriftError(f"{target} holds {labels[truth.isna()].iloc[0]!r}. Write each label as one of {classes}.")
    chances = np.hstack([1 - values, values]) if task == "binary" else values
    return -np.log(chances[np.arange(len(rows)), truth.to_numpy(int)].clip(np.finfo(float).eps))


def _paired(old: np.ndarray, new: np.ndarray) -> Row:
    """Student's interval for the mean of the differences."""
    count, row = len(old), dict.fromkeys(("serving", "candidate", "change", "lower", "upper"), np.nan)
    if count:
        row |= {"serving": old.mean(), "candidate": new.mean(), "change": (new - old).mean()}
    if count > 1:
        margin = stats.t.ppf(0.975, count - 1) * (new - old).std(ddof=1) / np.sqrt(count)
        row |= {"lower": row["change"] - margin, "upper": row["change"] + margin}
    return {"row_count": count} | row


def _told(row: pd.Series) -> str:
    interval = f"{row.lower:+.3g} to {row.upper:+.3g}"
    return f"from {row.serving:.3g} to {row.candidate:.3g} (change {interval}, {row.row_count:,} rows)"
