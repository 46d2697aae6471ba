"""Whether a candidate should replace the serving model, judged on rows that neither was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import ValidationError
from scipy import stats

from whydrift.base.findings import Row
from whydrift.errors import WhydriftError
from whydrift.monitor.judging import Cost
from whydrift.retraining.losses import Scored, Scores, loss_for, on_their_scales
from whydrift.retraining.weights import Segments, in_segments

TaskName = Literal["binary", "multiclass", "regression", "ranking"]

FEWEST_TARGETED = 30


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
    metric: str | None = None,
    query: str | None = None,
    weight: str | None = None,
    cost: str | Mapping[str, Any] | None = None,
    threshold: float = 0.5,
) -> ModelComparison:
    """Compare a loss row by row, or for a ranker `query` by query. Rows with no label are left out.

    The segments gain if the whole interval of their change is below zero; with no segments, all rows must. The whole
    does not lose if its change is at most zero, and its interval ends below `tolerance` times the serving loss.
    `by` names columns whose groups are shown too. `weight` names a column of weights; a query has its first row's.
    `cost` and `threshold` are as in a monitor file.
    """
    try:
        prices = None if cost is None else Cost.model_validate(cost)
    except ValidationError as error:
        raise WhydriftError(f"`cost`: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    if not 0 < threshold < 1:
        raise WhydriftError(f"`threshold` is {threshold}. Give it as a chance, between 0 and 1, for points too.")
    scores = [name for each in (serving, candidate) for name in ([each] if isinstance(each, str) else each.values())]
    needed = target, *scores, *by, query, weight, *(prices.columns if prices else ())
    if missing := [name for name in needed if name and name not in rows]:
        raise WhydriftError(f"The rows have no column {missing[0]!r}. Add it, or correct its name.")
    if (task == "ranking") != bool(query):
        raise WhydriftError(
            "Give `query`, the column that the items of one list share, for a ranker and no other task."
        )
    loss, unit = loss_for(task, metric, prices, threshold, serving, candidate), "queries" if query else "rows"
    queries = pd.factorize(rows[query])[0] if query else np.arange(len(rows))
    weights = pd.to_numeric(rows[weight], errors="coerce").to_numpy(float) if weight else np.ones(len(rows))
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise WhydriftError(f"{weight} must hold a weight for every row: a number, 0 or more.")
    labelled = ~np.isin(queries, [-1, *queries[rows[target].isna()]])
    rows, queries, weights = rows[labelled], queries[labelled], weights[labelled]
    models = Scored(rows, target, serving, queries), Scored(rows, target, candidate, queries)
    old, new = map(loss.of, on_their_scales(*models, weights) if task == "binary" else models)

    def counted(inside: np.ndarray) -> np.ndarray:
        """One row of each query that has a loss and a row inside."""
        positions = np.flatnonzero(inside & ~np.isnan(old) & (weights > 0))
        return positions[np.unique(queries[positions], return_index=True)[1]]

    everything = np.ones(len(rows), bool)
    groups = {"all": everything, "target": in_segments(rows, segments) if segments else everything}
    for name in by:
        values = rows[name].astype(object).fillna("(null)").astype(str)
        groups |= {f"{name}={value}": (values == value).to_numpy() for value in sorted(values.unique())}
    pairs = {name: counted(inside) for name, inside in groups.items()}
    table = pd.DataFrame([{"segment": name} | _paired(old[own], new[own], weights[own]) for name, own in pairs.items()])
    whole, aimed = table.iloc[0], table.iloc[1]

    promote = False
    if aimed.row_count < FEWEST_TARGETED:
        summary = f"Keep the serving model: {aimed.row_count} labelled {unit} in the target are too few to judge."
        return ModelComparison(promote, summary, table)
    if not aimed.upper < 0:
        decision = "Keep the serving model: the target does not clearly gain."
    elif not (whole.change <= 0 and whole.upper <= tolerance * abs(whole.serving)):
        decision = "Keep the serving model: the target gains, but the whole may lose."
    else:
        promote, decision = True, "Promote the candidate."
    figures = f"The {loss.words} goes {_told(aimed, unit)} in the target, and {_told(whole, unit)} overall."
    return ModelComparison(promote, f"{decision} {figures}", table)


def _paired(old: np.ndarray, new: np.ndarray, weights: np.ndarray) -> Row:
    """Student's interval for the mean of the differences, on the effective sample size."""
    count, row = len(old), dict.fromkeys(("serving", "candidate", "change", "lower", "upper"), np.nan)
    shares = weights / weights.sum()
    if count:
        row |= {"serving": shares @ old, "candidate": shares @ new, "change": shares @ (new - old)}
    if count > 1:
        effective, scatter = 1 / (shares @ shares), shares**2 @ (new - old - row["change"]) ** 2
        margin = stats.t.ppf(0.975, effective - 1) * np.sqrt(scatter * effective / (effective - 1))
        row |= {"lower": row["change"] - margin, "upper": row["change"] + margin}
    return {"row_count": count} | row


def _told(row: pd.Series, unit: str) -> str:
    interval = f"{row.lower:+.3g} to {row.upper:+.3g}"
    return f"from {row.serving:.3g} to {row.candidate:.3g} (change {interval}, {row.row_count:,} {unit})"
