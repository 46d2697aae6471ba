"""Run in a process of its own, since importing Airflow fixes its settings. Writes what it sees as JSON."""

import json
import sys
from pathlib import Path


def describe(dags_folder):
    from airflow.dag_processing.dagbag import DagBag
    from airflow.serialization.serialized_objects import DagSerialization

    bag = DagBag(dags_folder)
    dags = {
        dag.dag_id: {
            "docs": dag.doc_md,
            "owner": dag.owner,
            "tags": sorted(dag.tags),
            "catchup": dag.catchup,
            "stored": json.dumps(DagSerialization.to_dict(dag)),
            "tasks": {
                task.task_id: {
                    "retries": task.retries,
                    "limited": bool(task.execution_timeout),
                    "docs": task.doc_md,
                    "after": sorted(task.upstream_task_ids),
                    "mode": getattr(task, "mode", None),
                }
                for task in dag.tasks
            },
        }
        for dag in bag.dags.values()
    }
    return {"errors": bag.import_errors, "dags": dags, "modules": sorted(sys.modules)}


def run(*nights):
    """Each night is `dag id/day`."""
    from airflow.models.asset import AssetEvent
    from airflow.utils.session import create_session

    from whydrift.airflow.factory import monitor_dags

    seen = []
    for dag_id, day in (night.split("/") for night in nights):
        dag = monitor_dags()[dag_id]
        for task in dag.tasks:
            task.retries = 0 if task.retry_delay else task.retries
        result = dag.test(run_conf={"day": day})
        with create_session() as session:
            events = [event.extra for event in session.query(AssetEvent).filter_by(source_run_id=result.run_id)]
        tasks = {task.task_id: task.state for task in result.get_task_instances()}
        tries = {task.task_id: task.try_number for task in result.get_task_instances()}
        seen.append({"state": result.state, "tasks": tasks, "tries": tries, "events": events})
    return seen


if __name__ == "__main__":
    out, function, *arguments = sys.argv[1:]
    Path(out).write_text(json.dumps({"describe": describe, "run": run}[function](*arguments)))
