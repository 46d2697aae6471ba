"""How a task fails: in bounded time, with its message first, and so that a person hears of it."""

import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from airflow.sdk import get_current_context
from airflow.sdk.exceptions import AirflowFailException

from whydrift.errors import SettingsError, WhydriftError
from whydrift.monitor.operations import OperationSettings

if TYPE_CHECKING:
    from whydrift.warehouse.failures import Failure

T = TypeVar("T")
logger = logging.getLogger(__name__)
_GRACE_MINUTES = 5  # so that our own limit comes first: Airflow's is a signal, which a hanging driver never sees


def task_settings(settings: OperationSettings) -> dict[str, Any]:
    schedule = settings.schedule
    return {
        "owner": settings.owner,
        "retries": schedule.retries,
        "retry_delay": timedelta(minutes=schedule.retry_minutes),
        "execution_timeout": timedelta(minutes=schedule.timeout_minutes + _GRACE_MINUTES),
        "on_failure_callback": _record_cause,
    }


def guarded(settings: OperationSettings, work: Callable[[], T]) -> T:
    try:
        return settings.schedule.in_time(work)
    except WhydriftError as error:
        logger.error("%s", error)
        if isinstance(error, SettingsError):
            raise AirflowFailException(str(error)) from None  # no retry would help
        raise


def _record_cause(context: Any) -> None:
    from whydrift.notifications.failures import cause_of

    if isinstance(error := context.get("exception"), BaseException):
        cause = str(error) if isinstance(error, AirflowFailException) else cause_of(error)
        context["ti"].xcom_push("failure", f"{context['ti'].task_id}: {cause}")


def recorded_cause() -> str:
    context = get_current_context()
    causes = (context["ti"].xcom_pull(name, key="failure") for name in context["dag"].task_ids)
    return next(filter(None, causes), "A task was stopped. See the run's log.")


def tell_failure(failure: "Failure", urls: Sequence[str]) -> None:
    """Ends by failing: the state of a run is that of its last tasks."""
    from whydrift.notifications.failures import notify_failure

    logger.error("%s", failure.cause)
    if not is_backfill():
        raise_any(notify_failure(failure, urls))
    raise AirflowFailException(failure.cause)


def raise_any(problems: list[str]) -> None:
    if problems:
        raise WhydriftError("\n".join(problems))


def is_backfill() -> bool:
    return get_current_context()["dag_run"].run_type == "backfill"
