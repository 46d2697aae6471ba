"""The nightly DAG of one monitor. Each task imports what it needs when it runs, which keeps parsing light."""

import logging
import os
import textwrap
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import pendulum
from airflow.sdk import DAG, CronDataIntervalTimetable, Metadata, Param, TriggerRule, conf, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from whydrift.airflow.failing import guarded, is_backfill, raise_any, recorded_cause, task_settings, tell_failure
from whydrift.airflow.names import dag_id, retraining_asset
from whydrift.airflow.timing import day_of_run, deadline
from whydrift.base.links import BASE_URL_VARIABLE, report_path
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor

if TYPE_CHECKING:
    from whydrift.airflow.steps import Steps
    from whydrift.analyses.analysis import Stage

logger = logging.getLogger(__name__)

SIDE_BY_SIDE: tuple["Stage", ...] = ("psi", "summary_statistics", "performance")
FIRST_DAY = (2000, 1, 1)  # a backfill cannot begin before the DAG's start date


def nightly_dag(monitor: Monitor) -> DAG:
    schedule = monitor.schedule
    day = Param(None, type=["null", "string"], format="date", description="The day to judge. Default: yesterday.")
    with DAG(
        dag_id(monitor.name),
        description="Did the model get worse, why, and what to do",
        doc_md=_docs(monitor),
        tags={"whydrift", monitor.task, *monitor.tags},
        # With this timetable the logical date lies in the day that is judged.
        schedule=CronDataIntervalTimetable(f"0 {schedule.hour} * * *", monitor.timezone) if schedule.nightly else None,
        start_date=pendulum.datetime(*FIRST_DAY, tz=monitor.timezone),
        catchup=False,
        max_active_runs=4,
        params={"day": day},
        default_args=task_settings(monitor),
    ) as dag:
        published = _add_stages(monitor)
        confirmed = _add_request(monitor, published)
        _add_notifications(monitor, published, confirmed)
    return dag


def _add_stages(monitor: Monitor) -> Any:
    @task.sensor(mode="reschedule", poke_interval=60 * monitor.schedule.check_minutes)
    def wait_for_data() -> bool:
        """Waits for the day's first rows, without holding a worker. After the deadline the verdict is `no_data`."""
        day = _day(monitor)
        if datetime.now(UTC) >= (until := deadline(monitor, day)):
            return True
        from whydrift.sources import has_rows

        logger.info("Looking for rows of %s, until %s.", day, until)
        return guarded(monitor, lambda: has_rows(monitor, day))

    @task
    def pull() -> None:
        """Scans the day once, and fits the reference on first use."""
        guarded(monitor, lambda: _steps(monitor).pull())

    @task
    def analyse(stage: "Stage") -> None:
        """Analyses the scan."""
        guarded(monitor, lambda: _steps(monitor).analyse(stage))

    @task
    def publish() -> list[str]:
        """Judges again the days that gained rows or labels, writes the day in one transaction, and logs the verdict."""
        return [str(day) for day in guarded(monitor, lambda: _steps(monitor).publish(nightly=not is_backfill()))]

    side_by_side = [analyse.override(task_id=stage)(stage) for stage in SIDE_BY_SIDE]
    error_model = analyse.override(task_id="error_model")("error_model")
    return wait_for_data() >> pull() >> side_by_side >> error_model >> publish()


def _add_request(monitor: Monitor, published: Any) -> Any:
    asset = retraining_asset(monitor.name)

    @task(outlets=[asset])
    def request_retraining() -> Iterator[Metadata]:
        """Writes a request if one is due, and emits its asset event. Skipped when there is none."""
        from whydrift.retraining import requesting
        from whydrift.warehouse import open_warehouse

        _skip_backfill()
        if not (request := requesting.request_retraining(monitor, open_warehouse(), _day(monitor))):
            raise AirflowSkipException("No retraining is due.")  # a task that succeeds always emits an event
        logger.info("Requested retraining: %s", request.reason)
        get_current_context()["ti"].xcom_push("request_day", str(request.day))
        yield Metadata(asset, request.as_json())

    @task
    def confirm_event() -> None:
        """Airflow stores the event with the success of the task before. Until then, every night offers it again."""
        from whydrift.retraining.requests import mark_announced
        from whydrift.warehouse import open_warehouse

        day = get_current_context()["ti"].xcom_pull("request_retraining", key="request_day")
        mark_announced(open_warehouse(), monitor.name, date.fromisoformat(day))

    return published >> request_retraining() >> confirm_event()


def _add_notifications(monitor: Monitor, published: Any, confirmed: Any) -> None:
    @task
    def notify(revisited: list[str] | None) -> None:
        """Tells of an incident that opened, changed or was resolved, and tries again what was not delivered."""
        from whydrift.notifications import news
        from whydrift.warehouse import open_warehouse

        _skip_backfill()
        _link_to_this_airflow()
        raise_any(news.notify(monitor, open_warehouse(), [date.fromisoformat(day) for day in revisited or ()]))

    @task(trigger_rule=TriggerRule.ONE_FAILED)
    def notify_failure() -> None:
        """Tells of a run that failed for good, and fails so that the run does."""
        from whydrift.warehouse.failures import Failure

        tell_failure(Failure(monitor.name, _day(monitor), "run", recorded_cause()), monitor.notify)

    notify(published)
    confirmed >> notify_failure()


def _day(monitor: Monitor) -> date:
    context = get_current_context()
    run = context["dag_run"]
    try:
        return day_of_run(monitor.timezone, context["params"]["day"], run.logical_date, run.run_after)
    except WhydriftError as error:
        raise AirflowFailException(str(error)) from None  # no retry would help


def _steps(monitor: Monitor) -> "Steps":
    from whydrift.airflow.steps import Steps

    _link_to_this_airflow()
    context = get_current_context()
    return Steps(monitor, _day(monitor), context["run_id"], replacing=is_backfill() or bool(context["params"]["day"]))


def _link_to_this_airflow() -> None:
    os.environ.setdefault(BASE_URL_VARIABLE, conf.get("api", "base_url", fallback=""))


def _skip_backfill() -> None:
    if is_backfill():
        raise AirflowSkipException("A backfill neither requests retraining nor notifies.")


def verbatim(text: str) -> str:
    """A Markdown block that shows the text as it is."""
    return textwrap.indent(text, "    ")


def _docs(monitor: Monitor) -> str:
    prefix = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")
    schedule = monitor.schedule
    when = f"at {schedule.hour:02}:00 {monitor.timezone}" if schedule.nightly else "when triggered"
    facts = (
        f"Model:    {monitor.name} ({monitor.task})\n"
        f"Source:   {monitor.source}\n"
        f"Runs:     {when}\n"
        f"Requests: events on the asset {retraining_asset(monitor.name).name}"
    )
    return (
        f"Judges one day of the model's log. **[Open the report]({prefix}{report_path(monitor.name)})**\n\n"
        f"{verbatim(facts)}\n\n"
        "The log of `publish` gives the verdict. To judge another day, trigger the DAG with `day`. "
        "A backfill judges its logical dates, and neither requests retraining nor notifies.\n"
    )
