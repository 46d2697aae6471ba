"""Whatever holds the user's rows, as a frame that the sources can read."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, make_monitor

Frame: TypeAlias = pd.DataFrame | pa.Table

NO_TIME = "(no time)"


def as_frame(data: Any, role: str) -> Frame:
    """A pandas or Arrow table as it is; any other data frame through Arrow; a dict or 2-D array through pandas."""
    if not isinstance(data, Frame):
        try:
            data = pa.table(data) if hasattr(data, "__arrow_c_stream__") and not is_column(data) else pd.DataFrame(data)
        except (TypeError, ValueError):
            raise WhydriftError(
                f"`{role}` is a {type(data).__name__} that is not a table. Pass a data frame."
            ) from None
    if not len(data):
        raise WhydriftError(f"`{role}` has no rows. Pass at least one.")
    return data


def is_column(data: Any) -> bool:
    return len(data.shape) == 1 if hasattr(data, "shape") else np.asarray(data, dtype=object).ndim == 1


def labels_of(frame: Frame) -> list[Any]:
    return list(frame.column_names if isinstance(frame, pa.Table) else frame.columns)


def frame_monitor(**keys: Any) -> Monitor:
    """A monitor needs a source and a time, which frames do without. With no task, it has features alone."""
    unused = {"name": "comparison", "source": "frame", "reference": "frame", "timestamp": NO_TIME}
    return make_monitor(unused | {"task": "projection"} | {key: each for key, each in keys.items() if each is not None})
