"""The nightly DAG of one monitor. Each task imports what it needs when it runs, which keeps parsing light."""

import logging
import os
import textwrap
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import pendulum
from airflow.sdk import (
    DAG,
    CronDataIntervalTimetable,
    Metadata,
    Param,
    TriggerRule,
    conf,
    get_current_context,
    get_parsing_context,
    task,
)
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from whydrift.airflow.failing import guarded, is_backfill, raise_any, recorded_cause, task_settings, tell_failure
from whydrift.airflow.names import STAGES_BY_TASK, dag_id, retraining_asset
from whydrift.airflow.timing import day_of_run
from whydrift.base.links import BASE_URL_VARIABLE, report_path
from whydrift.base.starting import quick_imports, tune_process
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor

if TYPE_CHECKING:
    from whydrift.airflow.steps import Steps

logger = logging.getLogger(__name__)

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
        requested, confirmed = _add_request(monitor)
        notified, failed = _add_notifications(monitor)
        requested >> confirmed >> failed
        # All directly, so that those with nothing to do are skipped at once, and not one in each turn of the scheduler.
        published >> [requested, confirmed, notified, failed]
    return dag


def _add_stages(monitor: Monitor) -> Any:
    # A worker parses the file again for one DAG, in a process that is the task's own. `dag.test()` is in its caller's.
    steps = partial(_steps, monitor, is_own_process=get_parsing_context().dag_id is not None)

    @task.sensor(mode="reschedule", poke_interval=60 * monitor.schedule.check_minutes)
    def pull() -> bool:
        """Waits for the day's first rows, without holding a worker. Then scans the day, and fits a new reference."""
        return guarded(monitor, lambda: steps().pull())

    @task
    def analyse(name: str) -> None:
        """Analyses the scan."""
        guarded(monitor, lambda: steps().analyse(name))

    @task.branch
    def publish() -> list[str]:
        """Judges again the days that gained rows or labels, writes the day in one transaction, and logs the verdict."""

        def work() -> tuple[bool, list[str]]:
            revisited = (own := steps()).publish(nightly=not is_backfill())
            return (False, []) if is_backfill() else own.follow_up(revisited)

        is_requested, with_news = guarded(monitor, work)
        get_current_context()["ti"].xcom_push("with_news", with_news)
        return [name for name, is_due in (("request_retraining", is_requested), ("notify", with_news)) if is_due]

    return pull() >> [analyse.override(task_id=name)(name) for name in STAGES_BY_TASK] >> publish()


def _add_request(monitor: Monitor) -> tuple[Any, Any]:
    asset = retraining_asset(monitor.name)

    @task(outlets=[asset])
    def request_retraining() -> Iterator[Metadata]:
        """Emits the asset event of the request that is due. Skipped when there is none."""
        from whydrift.retraining import requesting
        from whydrift.warehouse import open_warehouse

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

    return request_retraining(), confirm_event()


def _add_notifications(monitor: Monitor) -> tuple[Any, Any]:
    @task
    def notify() -> None:
        """Delivers the messages that wait: tonight's, and any that failed before. Skipped when there are none."""
        from whydrift.notifications.outbox import deliver
        from whydrift.warehouse import open_warehouse

        names = get_current_context()["ti"].xcom_pull("publish", key="with_news")
        raise_any(deliver(open_warehouse(), dict.fromkeys(names, monitor.notify)))

    @task(trigger_rule=TriggerRule.ONE_FAILED)
    def notify_failure() -> None:
        """Tells of a run that failed for good, and fails so that the run does."""
        from whydrift.warehouse.failures import Failure

        tell_failure(Failure(monitor.name, _day(monitor), "run", recorded_cause()), monitor.notify)

    return notify(), notify_failure()


def _day(monitor: Monitor) -> date:
    context = get_current_context()
    run = context["dag_run"]
    try:
        return day_of_run(monitor.timezone, context["params"]["day"], run.logical_date, run.run_after)
    except WhydriftError as error:
        raise AirflowFailException(str(error)) from None  # no retry would help


def _steps(monitor: Monitor, is_own_process: bool) -> "Steps":
    if is_own_process:
        tune_process()
    with quick_imports() if is_own_process else nullcontext():
        from whydrift.airflow.steps import Steps

    os.environ.setdefault(BASE_URL_VARIABLE, conf.get("api", "base_url", fallback=""))
    context = get_current_context()
    return Steps(monitor, _day(monitor), context["run_id"], replacing=is_backfill() or bool(context["params"]["day"]))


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
