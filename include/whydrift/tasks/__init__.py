"""What differs between kinds of model. Everything else asks a `Task`, and never which kind it is."""

from whydrift.monitor import Monitor
from whydrift.tasks.base import Ability, Supervised, Task
from whydrift.tasks.classification import Binary, Multiclass
from whydrift.tasks.clustering import Clustering
from whydrift.tasks.intervals import Figure
from whydrift.tasks.metric import ANY, Metric
from whydrift.tasks.projection import Projection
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

__all__ = ["Ability", "Figure", "Metric", "Supervised", "Task", "Totals", "metric_named", "task_of"]


def task_of(monitor: Monitor) -> Task:
    return TASKS[monitor.task](monitor)


def metric_named(name: str) -> Metric:
    """For the words and the direction of a stored figure, where no monitor is at hand."""
    known = (metric for task in TASKS.values() for metric in task.own_metrics if metric.name == name)
    return next(known, Metric(name, name.replace("_", " "), None, ANY, lambda totals: Figure()))
