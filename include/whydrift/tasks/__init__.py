"""What differs between kinds of model. Everything else asks a `Task`, and never which kind it is."""

import numpy as np

from whydrift.monitor import Monitor
from whydrift.tasks.base import Ability, Supervised, Task
from whydrift.tasks.class_metrics import of_named_class
from whydrift.tasks.classification import Binary, Multiclass
from whydrift.tasks.clustering import Clustering
from whydrift.tasks.custom import installed_metric
from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import ANY, Metric
from whydrift.tasks.money import cost_metric
from whydrift.tasks.predicted_class import PredictedClass, PredictedOutcome
from whydrift.tasks.projection import Projection
from whydrift.tasks.quantiles import Quantiles
from whydrift.tasks.ranking import Ranking
from whydrift.tasks.regression import Regression
from whydrift.tasks.totals import Totals

TASKS: dict[str, type[Task]] = {
    "binary": Binary,
    "multiclass": Multiclass,
    "regression": Regression,
    "ranking": Ranking,
    "clustering": Clustering,
    "projection": Projection,
}
# Each takes the place of its task where it `suits`.
VARIANTS: tuple[type[Task], ...] = (PredictedClass, PredictedOutcome, Quantiles)

__all__ = ["Ability", "Figure", "Metric", "Supervised", "Task", "Totals", "metric_named", "task_of"]


def task_of(monitor: Monitor) -> Task:
    return next((kind for kind in VARIANTS if kind.suits(monitor)), TASKS[monitor.task])(monitor)


def metric_named(name: str) -> Metric:
    """For the words and the direction of a stored figure, where no monitor is at hand."""
    known = next(filter(None, (task.metric_named(name) for task in (*TASKS.values(), *VARIANTS))), None)
    known = known or of_named_class(name, 0) or (cost_metric({}, np.asarray) if name == "cost" else None)
    return known or installed_metric(name) or (Metric(name, name.replace("_", " "), None, ANY, lambda totals: Figure()))
