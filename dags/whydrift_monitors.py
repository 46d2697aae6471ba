"""One Airflow DAG for each monitor file in include/monitors, or in the folder that WHYDRIFT_MONITORS names."""

from whydrift.airflow.factory import monitor_dags

globals().update(monitor_dags())
