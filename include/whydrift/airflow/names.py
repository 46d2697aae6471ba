"""What Airflow calls a model's DAG, tasks and asset, and where it finds the monitor files."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:  # importing Airflow makes a home folder for it, which a caller outside it would not want
    from airflow.sdk import Asset

    from whydrift.analyses.analysis import Stage

# In the order of the stages. The last two share what they fit.
STAGES_BY_TASK: dict[str, tuple["Stage", ...]] = {
    "psi": ("psi",),
    "summary_statistics": ("summary_statistics",),
    "error_model": ("performance", "error_model"),
}


def monitors_folders() -> list[Path]:
    from airflow.sdk import conf

    beside_dags = Path(conf.get("core", "dags_folder")).parent / "include" / "monitors"
    named = os.environ.get("WHYDRIFT_MONITORS", "").split(os.pathsep)
    return [Path(folder) for folder in named if folder] or [beside_dags]


def monitors_folder() -> Path:
    """The first, where there are several."""
    return monitors_folders()[0]


def dag_id(model: str) -> str:
    """A valid name is kept as it is. Only that of a broken file can need mending."""
    return "whydrift_" + re.sub(r"[^\w.-]|\.(?=\.)", "_", model)[:200]


def retraining_asset(model: str) -> "Asset":
    """Gets one event for each of the model's retraining requests. Schedule the DAG that retrains it on this."""
    from airflow.sdk import Asset

    return Asset(f"whydrift_retrain_{quote(model)}", group="whydrift")
