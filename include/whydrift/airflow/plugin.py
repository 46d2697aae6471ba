"""The overview and the reports inside Airflow's UI, for those who may read a model's DAG."""

from collections.abc import Callable
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from airflow.plugins_manager import AirflowPlugin
from airflow.sdk import conf

from whydrift.airflow.names import dag_id
from whydrift.errors import WhydriftError

if TYPE_CHECKING:
    from fastapi import FastAPI, Response

    from whydrift.warehouse import Warehouse

PREFIX = "/whydrift"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'self'",  # the rest of the policy is in the page
    "X-Content-Type-Options": "nosniff",
}


@cache
def _routes() -> "FastAPI":
    from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag, requires_authenticated
    from fastapi import Depends, FastAPI, Request, Response
    from fastapi.responses import RedirectResponse

    from whydrift.report.pages import overview_page, warehouse_report

    # Airflow leaves a plugin's routes open, so the login is demanded of the whole app.
    app = FastAPI(openapi_url=None, dependencies=[Depends(requires_authenticated())])

    @app.get("/")
    def overview(user: GetUserDep, day: date | None = None) -> Response:
        query = f"?day={day}" if day else ""
        models = _readable_models(user)
        return _page(lambda warehouse: overview_page(warehouse, models, lambda name: _link(name) + query, day))

    @app.get("/models/{name}")
    def model(name: str, request: Request, user: GetUserDep, day: date | None = None) -> Response:
        requires_access_dag("GET", param_dag_id=dag_id(name))(request, user)
        return _page(lambda warehouse: warehouse_report(warehouse, [name], day, overview_link="../"))

    @app.get("/dags/{dag}")
    def from_dag(dag: str, user: GetUserDep) -> Response:
        """Airflow gives every DAG the tab. That of a DAG which monitors nothing leads to the overview."""
        links = (_link(name) for name in _readable_models(user) if dag_id(name) == dag)
        return RedirectResponse(f"../{next(links, '')}")

    return app


def _link(model: str) -> str:
    """Relative, so that it holds behind a proxy that serves Airflow under a path."""
    return f"models/{quote(model, safe='')}"


def _readable_models(user: Any) -> list[str]:
    """From the DAGs rather than the warehouse: a model that has never run is listed, and a retired one is not."""
    from airflow.api_fastapi.app import get_auth_manager
    from airflow.models.dag import DagModel, DagTag
    from airflow.utils.session import create_session
    from sqlalchemy import select

    with create_session() as session:
        ours = select(DagModel.dag_id).join(DagTag).where(DagTag.name == "whydrift", ~DagModel.is_stale)
        dags = set(session.scalars(ours))
    readable = dags & get_auth_manager().get_authorized_dag_ids(user=user)
    return [dag.removeprefix(dag_id("")) for dag in sorted(readable) if dag.startswith(dag_id(""))]


def _page(render: Callable[["Warehouse"], str]) -> "Response":
    from fastapi.responses import HTMLResponse

    from whydrift.report.pages import problem_page
    from whydrift.warehouse import open_warehouse

    try:
        return HTMLResponse(render(open_warehouse(create=False)), headers=HEADERS)
    except WhydriftError as error:
        return HTMLResponse(problem_page(str(error)), 503, HEADERS)


async def serve(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads every plugin, so nothing heavy is imported until a request comes."""
    await _routes()(scope, receive, send)


_ROOT = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/") + PREFIX


class WhydriftPlugin(AirflowPlugin):
    name = "whydrift"
    fastapi_apps = [{"name": "whydrift", "app": serve, "url_prefix": PREFIX}]
    external_views = [
        {"name": "whydrift", "href": f"{_ROOT}/", "url_route": "whydrift", "destination": "nav"},
        {"name": "whydrift", "href": f"{_ROOT}/dags/{{DAG_ID}}", "url_route": "whydrift-report", "destination": "dag"},
    ]
