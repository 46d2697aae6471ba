"""The state of many models, one line each."""

from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from whydrift.report.status import Status
from whydrift.report.text.cells import table
from whydrift.report.text.verdicts import action_and_cause

_GAPS_SHOWN = 3


def overview(statuses: Sequence[Status]) -> Table:
    rows = [
        (each.model, *((v.day, action_and_cause(v.action, v.cause)) if (v := each.verdict) else (None, None)))
        + (Text("\n".join(_notes(each)), "yellow"),)
        for each in statuses
    ]
    return table("", ["Model", "Latest day", "Verdict", "Notes"], rows, unbroken=(1, 2))


def _notes(status: Status) -> Iterator[str]:
    if status.days_behind is None:
        yield "no results yet"
    elif status.stale:
        yield f"stale: {status.days_behind:,} days behind"
    for incident in status.open_incidents:
        yield f"incident open since {incident.day}"
    for request in status.open_requests:
        yield f"retraining {request.state}, for {request.day}"
    for gap in status.gaps[-_GAPS_SHOWN:]:
        yield f"not run: {gap}"
    if earlier := status.gaps[:-_GAPS_SHOWN]:
        yield f"not run: {sum(map(len, earlier)):,} earlier days"
