"""What differs between kinds of model. Everything else asks a `Task`, and never which kind it is."""

from whydrift.monitor import Monitor
from whydrift.tasks.base import Metric, Supervised, Task, Totals
from whydrift.tasks.classification import Binary, Multiclass
from whydrift.tasks.clustering import Clustering
from whydrift.tasks.projection import Projection
from whydrift.tasks.regression import Regression

TASKS: dict[str, type[Task]] = {
    "binary": Binary,
    "multiclass": Multiclass,
    "regression": Regression,
    "clustering": Clustering,
    "projection": Projection,
}

__all__ = ["Metric", "Totals", "Supervised", "Task", "task_of"]


def task_of(monitor: Monitor) -> Task:
    return TASKS[monitor.task](monitor)
