"""Puts whydrift's overview and reports in Airflow's UI, under /whydrift/."""

from whydrift.airflow.plugin import WhydriftPlugin

__all__ = ["WhydriftPlugin"]
