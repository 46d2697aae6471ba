"""One DAG for each monitor file."""

from pathlib import Path

import pendulum
from airflow.sdk import DAG, get_parsing_context, task

from whydrift.airflow.names import dag_id, monitors_folder
from whydrift.airflow.nightly import FIRST_DAY, nightly_dag, tell_failure, verbatim
from whydrift.base.days import yesterday
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, load_monitor, monitor_files
from whydrift.monitor.operations import OperationSettings, Schedule
from whydrift.monitor.parsing import parse_yaml


def monitor_dags(folder: Path | None = None) -> dict[str, DAG]:
    """By DAG id. A file that cannot be used gets a DAG that says why, and takes nothing from the others."""
    folder = folder or monitors_folder()
    if not folder.is_dir():
        raise WhydriftError(f"There is no folder {folder}. Set WHYDRIFT_MONITORS to the folder of monitor files.")
    monitors: dict[str, tuple[Path, Monitor]] = {}
    broken: dict[Path, str] = {}
    for file in monitor_files([folder]):
        try:
            monitor = load_monitor(file)
        except WhydriftError as error:
            broken[file] = str(error)
            continue
        first, _ = monitors.setdefault(dag_id(monitor.name), (file, monitor))
        if first != file:
            broken[file] = f"{file.name} and {first.name} would share a DAG. Give each a `name` of its own."

    wanted = get_parsing_context().dag_id  # a running task parses this again, and needs only its own DAG
    dags = {id: nightly_dag(monitor) for id, (_, monitor) in monitors.items() if wanted in (None, id)}
    taken = set(monitors)
    for file, problem in broken.items():
        model, settings = _salvage(file)
        id = dag_id(model) if dag_id(model) not in taken else dag_id(f"broken_{file.name}")
        taken.add(id)
        dags[id] = _broken_dag(id, model, settings, problem)
    return dags


def _salvage(file: Path) -> tuple[str, OperationSettings]:
    """The name keeps the DAG's id, and so its history and its being unpaused. The recipients hear of the fault."""
    try:
        keys = parse_yaml(file.read_bytes())
        return str(keys.get("name") or file.stem), OperationSettings(notify=keys.get("notify") or ())
    except (OSError, ValueError, AttributeError, WhydriftError):
        return file.stem, OperationSettings()


def _broken_dag(id: str, model: str, settings: OperationSettings, problem: str) -> DAG:
    with DAG(
        id,
        dag_display_name=f"{id} (broken monitor file)",
        description=problem[:1000],
        doc_md=f"This model is not being monitored, because its monitor file is broken:\n\n{verbatim(problem)}\n",
        tags={"whydrift", "broken"},
        schedule=f"0 {Schedule().hour} * * *",
        start_date=pendulum.datetime(*FIRST_DAY),
        catchup=False,
        default_args={"owner": settings.owner, "retries": settings.schedule.retries},
    ) as dag:

        @task
        def fix_the_monitor_file() -> None:
            """Fails each night with the mistake and its fix."""
            tell_failure(model, settings.notify, yesterday("UTC"), problem)

        fix_the_monitor_file()
    return dag
