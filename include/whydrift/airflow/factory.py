"""One DAG for each monitor file."""

from pathlib import Path

import pendulum
from airflow.sdk import DAG, get_parsing_context, task

from whydrift.airflow.failing import task_settings, tell_failure
from whydrift.airflow.names import dag_id, monitors_folders
from whydrift.airflow.nightly import FIRST_DAY, nightly_dag, verbatim
from whydrift.base.days import yesterday
from whydrift.errors import WhydriftError
from whydrift.monitor import monitor_files
from whydrift.monitor.fleet import BrokenFile, load_monitors
from whydrift.monitor.operations import OperationSettings


def monitor_dags(folder: Path | None = None) -> dict[str, DAG]:
    """By DAG id. A file that cannot be used gets a DAG that says why, and takes nothing from the others."""
    folders = [folder] if folder else monitors_folders()
    if absent := [each for each in folders if not each.is_dir()]:
        raise WhydriftError(f"There is no folder {absent[0]}. Set WHYDRIFT_MONITORS to the folder of monitor files.")
    sound, broken = load_monitors(monitor_files(folders))
    wanted = get_parsing_context().dag_id  # a running task parses this again, and needs only its own DAG
    dags = [nightly_dag(monitor) for monitor in sound.values() if wanted in (None, dag_id(monitor.name))]
    return {dag.dag_id: dag for dag in (*dags, *map(_broken_dag, broken))}


def _broken_dag(broken: BrokenFile) -> DAG:
    """With the model's name it keeps the DAG's id, and so its history and its being unpaused."""
    id, problem, settings = dag_id(broken.model), broken.problem, OperationSettings()
    with DAG(
        id,
        dag_display_name=f"{id} (broken monitor file)",
        description=problem[:1000],
        doc_md=f"This model is not being monitored, because its monitor file is broken:\n\n{verbatim(problem)}\n",
        tags={"whydrift", "broken"},
        schedule=f"0 {settings.schedule.hour} * * *",
        start_date=pendulum.datetime(*FIRST_DAY),
        catchup=False,
        default_args=task_settings(settings),
    ) as dag:

        @task
        def fix_the_monitor_file() -> None:
            """Fails each night with the mistake and its fix."""
            from whydrift.notifications.failures import failure_of

            tell_failure(failure_of(broken, yesterday("UTC")), broken.notify)

        fix_the_monitor_file()
    return dag
