"""The overview and the reports inside Airflow's UI, for those who may read a model's DAG."""

from typing import Any
from urllib.parse import urlsplit

from airflow.plugins_manager import AirflowPlugin
from airflow.sdk import conf

PREFIX = "/whydrift"


async def serve(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads every plugin, so nothing heavy is imported until a request comes."""
    from whydrift.airflow.routes import app

    await app(scope, receive, send)


_ROOT = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/") + PREFIX


class WhydriftPlugin(AirflowPlugin):
    name = "whydrift"
    fastapi_apps = [{"name": "whydrift", "app": serve, "url_prefix": PREFIX}]
    external_views = [
        {"name": "whydrift", "href": f"{_ROOT}/", "url_route": "whydrift", "destination": "nav"},
        {"name": "whydrift", "href": f"{_ROOT}/dags/{{DAG_ID}}", "url_route": "whydrift-report", "destination": "dag"},
    ]
