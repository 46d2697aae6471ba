"""### Retrain the demo's model

An example to copy. It runs once for each retraining request of the model `flights`.

1. `train_candidate` trains on the request's window, with the suffering segment weighted up.
2. `compare` scores both models on later, held-out days. It goes on only if that segment gains and the whole does not
   lose.
3. `promote` serves the new model and starts a new reference.

The DAG exists only where the demo does: `make airflow`.
"""

from airflow.sdk import dag, task
from airflow.sdk.exceptions import AirflowSkipException

import whydrift
from whydrift.airflow.names import monitors_folder, retraining_asset

MODEL = "flights"
FOLDER = monitors_folder().parent


def request_of(run_id):
    """Every task and every retry of a run gets the same request."""
    if not (request := whydrift.take_request(MODEL, by=run_id)):
        raise AirflowSkipException("No request is waiting.")
    return request


def record_failure(context):
    if request := whydrift.take_request(MODEL, by=context["run_id"]):
        whydrift.update_request(request, "failed", f"The task {context['ti'].task_id} failed.")


@dag(
    schedule=[retraining_asset(MODEL)],
    description="Retrain the demo's model, and promote it if it is better",
    doc_md=__doc__,
    tags=["whydrift", "example"],
    catchup=False,
    max_active_runs=1,
    default_args={"owner": "whydrift", "retries": 1, "on_failure_callback": record_failure},
)
def retrain_flights():
    @task
    def train_candidate(run_id=None):
        """Takes the request and trains a candidate."""
        from whydrift.demo import retraining

        retraining.train_candidate(FOLDER, request_of(run_id))

    @task
    def compare(run_id=None):
        """Rejects the candidate unless it is better."""
        from whydrift.demo import retraining

        comparison = retraining.compare(FOLDER, request := request_of(run_id))
        if not comparison.promote:
            whydrift.update_request(request, "rejected", comparison.summary)
            raise AirflowSkipException(comparison.summary)
        return comparison.summary

    @task
    def promote(summary, run_id=None):
        """Serves the candidate and starts a new reference."""
        from whydrift.demo import retraining

        retraining.promote(FOLDER, request := request_of(run_id))
        whydrift.update_request(request, "promoted", summary)

    compared = compare()
    train_candidate() >> compared
    promote(compared)


if (FOLDER / "model.txt").exists() and (monitors_folder() / f"{MODEL}.yaml").exists():
    retrain_flights()
