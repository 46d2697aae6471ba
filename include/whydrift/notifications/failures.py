"""A night that failed is recorded and told, and the next good one says that it is over."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from sqlalchemy import Connection

from whydrift.base.time_limits import within
from whydrift.errors import WhydriftError
from whydrift.monitor.fleet import BrokenFile
from whydrift.notifications.delivery import Message, send
from whydrift.notifications.outbox import deliver, enqueue, messages_to
from whydrift.warehouse import Warehouse, open_warehouse
from whydrift.warehouse.acknowledgements import latest_day
from whydrift.warehouse.failures import Failure, clear_failures, open_failures, record_failure

WAREHOUSE_SECONDS = 60


def cause_of(error: BaseException) -> str:
    """Only our own messages are known to hold no secret."""
    return str(error) if isinstance(error, WhydriftError) else f"Unexpected {type(error).__name__}. See the run's log."


def failure_of(broken: BrokenFile, day: date) -> Failure:
    return Failure(broken.model, day, "monitor_file", broken.problem, str(broken.file))


def notify_failure(failure: Failure, urls: Sequence[str], warehouse_url: str | None = None) -> list[str]:
    """Record a night that failed for good, and tell of it once. Returns what went wrong with the deliveries."""
    model, day = failure.model, failure.day
    title, body = f"whydrift: {model} is not being monitored", f"The run for {day} failed. {failure.cause}"

    def record() -> Warehouse:
        warehouse = open_warehouse(warehouse_url)
        with warehouse.writing(model) as connection:
            record_failure(connection, failure)
            for url in urls:
                if not (alarm := _open_alarm(connection, model, url)) or alarm.day != day:
                    enqueue(connection, model, url, Message(day, "failed", None, title, body))
        return warehouse

    try:
        return deliver(within(WAREHOUSE_SECONDS, record, "The warehouse hangs."), {model: urls})
    except WhydriftError:  # the warehouse, and so the outbox, may be what failed
        # No later night will know of this alarm. With a title of its own, it hides no later one while it stays open.
        body += "\nThis could not be recorded, so no message will say when it is over."
        message = Message(day, "failed", None, f"whydrift: {model} was not monitored on {day}", body)
        return [f"{model}: The failure could not be told. {problem}" for url in urls if (problem := send(url, message))]


def enqueue_recovery(connection: Connection, model: str, urls: Sequence[str]) -> None:
    clear_failures(connection, model)
    for url in urls:
        if alarm := _open_alarm(connection, model, url):
            body = f"Monitoring works again, after the run for {alarm.day} failed."
            day = latest_day(connection, model) or alarm.day
            enqueue(connection, model, url, Message(day, "recovered", None, alarm.title, body))


def former_names(connection: Connection, file: Path) -> list[str]:
    """A broken file may have gone by a name that is no model's. That ends when it runs, or has left the folder."""
    broken = {model: Path(each.file) for model, each in open_failures(connection).items() if each.file}
    return [
        model
        for model, its in broken.items()
        if (its == file or (its.parent == file.parent and not its.exists())) and not latest_day(connection, model)
    ]


def _open_alarm(connection: Connection, model: str, url: str) -> Message | None:
    told = [message for message in messages_to(connection, model, url) if message.kind in ("failed", "recovered")]
    return told[-1] if told and told[-1].is_alarm else None
