"""Weights for retraining, so that a suffering segment is not drowned by the majority."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from whydrift.base.rows import CATEGORICAL, NUMERIC, Column
from whydrift.errors import WhydriftError
from whydrift.sources.batches import ReadRequest, from_objects
from whydrift.sources.values import read_column

Segments = Sequence[Sequence[Mapping[str, Any]]]


def in_segments(rows: pd.DataFrame, segments: Segments) -> np.ndarray:
    """Which rows lie in any of the segments. A segment is a list of conditions, as in a request, all of which hold."""
    inside = np.zeros(len(rows), bool)
    for conditions in segments:
        inside |= np.logical_and.reduce([_holds(rows, condition) for condition in conditions])
    return inside


def _holds(rows: pd.DataFrame, condition: Mapping[str, Any]) -> np.ndarray:
    name, op, value = condition["column"], condition["op"], condition.get("value")
    if feature := condition.get("derived_from"):
        raise WhydriftError(f"Rows do not hold the topic or the cluster of {feature!r}. Leave that segment out.")
    if not (found := ReadRequest((name,)).match([str(column) for column in rows.columns])):
        raise WhydriftError(f"The segment is defined by {name!r}, which the rows lack. Add that column.")
    stored = rows.rename(columns=str)[found[name]]
    if op in ("<=", ">"):
        numbers = _read(stored, NUMERIC).to_numpy(float)
        return numbers <= value if op == "<=" else numbers > value
    names = _read(stored, CATEGORICAL)
    if op in ("in", "not in"):
        # Read as the log was, so that the 3.0 of a data frame is the "3" of a condition.
        listed = names.isin(_read(pd.Series(value, dtype=object), CATEGORICAL).dropna()).to_numpy()
        return listed if op == "in" else ~listed
    if op in ("is null", "is not null"):
        return names.isna().to_numpy() == (op == "is null")
    raise WhydriftError(f"{op!r} is not an operator. Use one of <=, >, in, not in, is null, is not null.")


def _read(values: pd.Series, column: Column) -> pd.Series:
    return read_column(from_objects(values), column).values.to_pandas()


def segment_weights(
    rows: pd.DataFrame, segments: Segments, *, outdated: ArrayLike | None = None, share: float = 0.25, most: float = 20
) -> np.ndarray:
    """A weight for each row, with mean 1, that gives the segments at least `share` of the total.

    With n rows inside and m outside, a row inside weighs share / (1 − share) · m / n times one outside: never less
    than it, and never over `most` times as much, or the model would learn a few rows by heart.

    `outdated` marks the rows from before a concept change. Those inside the segments weigh nothing, since their labels
    follow a rule that no longer holds.
    """
    if not (0 < share < 1 and most >= 1):
        raise WhydriftError(f"`share` is {share} and `most` is {most}. Use a share between 0 and 1, and most from 1.")
    inside = in_segments(rows, segments)
    current = inside if outdated is None else inside & ~np.asarray(outdated, bool)
    if not len(rows) or (segments and not current.any()):
        raise WhydriftError("No current training row lies in the segments. Train on rows from after the change too.")
    weights = (~inside).astype(float)
    weights[current] = np.clip(share / (1 - share) * weights.sum() / max(current.sum(), 1), 1, most)
    return weights / weights.mean()
