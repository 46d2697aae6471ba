"""The Python functions that a retraining job calls. `warehouse` is a SQLAlchemy URL, by default WHYDRIFT_WAREHOUSE."""

from datetime import date
from pathlib import Path

from whydrift.api.nights import as_day, day_range
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, load_monitor
from whydrift.pipeline.rebaseline import Rebaseline, start_reference
from whydrift.retraining.requests import Request, RequestState, read_requests, set_state, take
from whydrift.warehouse import open_warehouse


def retrain_requests(model: str, *, warehouse: str | None = None) -> list[Request]:
    """The model's requests, oldest first."""
    with open_warehouse(warehouse).reading() as connection:
        return read_requests(connection, model)


def take_request(model: str, *, by: str, warehouse: str | None = None) -> Request | None:
    """Mark the waiting request as `running` and return it, or None if none waits.

    `by` names the job, such as an Airflow run id. It gets the same request again until it has promoted or rejected.
    """
    return take(open_warehouse(warehouse), model, by)


def update_request(request: Request, state: RequestState, note: str = "", *, warehouse: str | None = None) -> None:
    """Record how the job ended: `promoted`, `rejected` or `failed`. `requested` offers the request again."""
    set_state(open_warehouse(warehouse), request.model, request.day, state, note)


def rebaseline(
    monitor: str | Path | Monitor,
    day: date | str,
    *,
    start: date | str | None = None,
    end: date | str | None = None,
    warehouse: str | None = None,
) -> Rebaseline:
    """Judge the model against a new reference from `day` on. Earlier days keep the reference that judged them.

    The reference is the log from `start` to `end`. By default it is one to four sound weeks from `day` on, or, if the
    log has no rows from then on yet, those before it since the last change.
    """
    if (start is None) != (end is None):
        raise WhydriftError("Give both the start and the end of the new reference, or neither.")
    loaded = monitor if isinstance(monitor, Monitor) else load_monitor(monitor)
    chosen = day_range(start, end) if start and end else None
    return start_reference(loaded, open_warehouse(warehouse), as_day(day), chosen)
