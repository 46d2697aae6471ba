"""PSI by itself. It uses the bins and the sum of a nightly run, and loads no machine-learning library."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whydrift.analyses.drift import Psi
from whydrift.api.frames import Frame, as_frame, frame_monitor, is_column, labels_of
from whydrift.base.rows import CATEGORICAL, Column
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.scan.bins import fit_bins
from whydrift.scan.columns import tally_column
from whydrift.sources import infer_frame_columns, open_frame, spell_frame_columns


def psi(
    reference: Any,
    current: Any,
    bins: int | Sequence[float] = 10,
    *,
    special: Sequence[float | str] = (),
    categorical: bool = False,
) -> float | pd.Series:
    """The population stability index: Σ (new − ref) · ln(new / ref) over the shares of the reference's bins.

    Two series, arrays or lists give a float. Two data frames give a Series with the reference's columns, and NaN
    for one that `current` lacks. Below 0.10 is stable, and from 0.25 is major.

    `bins` is a number of quantiles, or the edges between the bins. Each `special` code has a bin of its own, as
    nulls do. `categorical` reads numbers as codes.

    >>> round(psi([0] * 95 + [1] * 5, [0] * 50 + [1] * 50), 3)
    1.325
    """
    if is_column(reference) != is_column(current):
        raise WhydriftError("One of `reference` and `current` is a table. Pass two columns, or two tables.")
    binning = {"edges": np.asarray(bins).tolist()} if is_column(bins) else {}
    settings = binning | {"special": np.asarray(special, object).tolist()}
    count = None if binning else bins
    if is_column(reference):
        reference, current = (pd.DataFrame({"values": pd.Series(data)}) for data in (reference, current))
        return float(_by_column(reference, current, count, settings, categorical).iloc[0])
    return _by_column(reference, current, count, settings, categorical)


def _by_column(reference: Any, current: Any, bins: Any, settings: dict[str, Any], categorical: bool) -> pd.Series:
    before, after = as_frame(reference, "reference"), as_frame(current, "current")
    names = [str(label) for label in labels_of(before)]
    monitor = frame_monitor(features=names, bins=bins, columns=dict.fromkeys(names, settings))
    kinds = dict.fromkeys(names, CATEGORICAL) if categorical else infer_frame_columns(before, names)
    columns = spell_frame_columns(before, kinds)
    (old, _), (new, absent) = _typed(monitor, columns, before), _typed(monitor, columns, after)

    def of(name: str) -> float:
        return max(of_column(each) for each, column in columns.items() if name in (each, column.aspect_of))

    def of_column(name: str) -> float:
        fitted = fit_bins(old, name, monitor.settings_for(name), monitor.bins)
        return Psi.of(tally_column(old, name, fitted).counts, tally_column(new, name, fitted).counts).value

    return pd.Series([np.nan if name in absent else of(name) for name in names], labels_of(before), name="psi")


def _typed(monitor: Monitor, columns: Mapping[str, Column], frame: Frame) -> tuple[pa.Table, set[str]]:
    """The rows, and the columns that the frame lacks."""
    feed = open_frame(monitor, columns, frame)
    parts = [rows for batch in feed.batches() for rows in feed.decode(batch).values()]
    absent = {problem.column for rows in parts for problem in rows.problems if problem.kind == "missing"}
    return pa.concat_tables([rows.table for rows in parts]), absent
