"""What the plugin serves, and to whom."""

from datetime import date
from typing import Annotated, Any
from urllib.parse import quote, urlencode, urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag, requires_authenticated
from airflow.models.dag import DagModel, DagTag
from airflow.sdk import conf
from airflow.utils.session import create_session
from fastapi import Depends, FastAPI, Form, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import select

from whydrift.airflow.names import dag_id
from whydrift.errors import WhydriftError
from whydrift.report.pages import message_page, model_page, overview_page
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.acknowledgements import acknowledge

BASE_URL = urlsplit(conf.get("api", "base_url", fallback=""))
ROOT = BASE_URL.path.rstrip("/")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'self'",  # the rest of the policy is in the page
    "Referrer-Policy": "same-origin",  # under a stricter one, a form would not name its origin
    "X-Content-Type-Options": "nosniff",
}

# Airflow leaves a plugin's routes open, so the login is demanded of the whole app.
app = FastAPI(openapi_url=None, dependencies=[Depends(requires_authenticated())])


@app.get("/")
def overview(user: GetUserDep, day: date | None = None) -> Response:
    models = _readable_models(user)
    page = overview_page(open_warehouse(create=False), models, day, _mistakes(models), _link)
    return HTMLResponse(page, headers=HEADERS)


@app.get("/models/{name}")
def model(name: str, request: Request, user: GetUserDep, day: date | None = None) -> Response:
    if not _may("GET", name, request, user):
        raise HTTPException(403, f"Ask for the right to read the DAG {dag_id(name)}.")
    action = f"../{_link(name)}/acknowledgements" if _may("PUT", name, request, user) else None
    page = model_page(open_warehouse(create=False), name, day, _mistakes([name]), overview_link="../", action=action)
    return HTMLResponse(page, headers=HEADERS)


@app.post("/models/{name}/acknowledgements")
def acknowledgements(
    name: str,
    request: Request,
    user: GetUserDep,
    incident: Annotated[date, Form()],
    note: Annotated[str, Form()] = "",
    until: Annotated[date | None, Form()] = None,
    false_alarm: Annotated[bool, Form()] = False,
) -> Response:
    if not _is_from_own_page(request):
        raise HTTPException(403, "The request came from another site. Use the buttons on the model's page.")
    if not _may("PUT", name, request, user):
        raise HTTPException(403, f"Ask for the right to edit the DAG {dag_id(name)}.")
    warehouse, by = open_warehouse(create=False), user.get_name()
    try:
        acknowledge(warehouse, name, by=by, note=note, until=until, incident_day=incident, false_alarm=false_alarm)
    except WhydriftError as error:
        return _message(400, "Nothing was changed", str(error))
    return RedirectResponse(f"../../{_link(name)}", 303)


@app.get("/dags/{dag}")
def from_dag(dag: str, user: GetUserDep) -> Response:
    """Airflow gives every DAG the tab. That of a DAG which monitors nothing leads to the overview."""
    links = (_link(name) for name in _readable_models(user) if dag_id(name) == dag)
    return RedirectResponse(f"../{next(links, '')}")


@app.exception_handler(HTTPException)
def refused(request: Request, error: HTTPException) -> Response:
    # Airflow answers 403 to a token that it cannot read, such as one from before its key changed.
    is_logged_out = error.status_code == 401 or error.detail == "Invalid JWT token"
    if is_logged_out and request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        back = quote(request.url.path) + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"{ROOT}/api/v2/auth/login?{urlencode({'next': back})}")
    if is_logged_out:
        return _message(error.status_code, "You are not logged in", "Log in to Airflow, and try again.")
    return _message(error.status_code, "This is not allowed", error.detail)


@app.exception_handler(RequestValidationError)
def not_understood(request: Request, error: RequestValidationError) -> Response:
    fault = error.errors()[0]
    fix = "Write a day as YYYY-MM-DD, such as 2024-01-31." if fault["type"].startswith("date") else f"{fault['msg']}."
    return _message(422, f"The value of “{fault['loc'][-1]}” was not understood", fix)


@app.exception_handler(WhydriftError)
def unavailable(request: Request, error: WhydriftError) -> Response:
    return _message(503, "No results can be shown", str(error))


def _message(status: int, title: str, text: str) -> Response:
    return HTMLResponse(message_page(title, text, f"{ROOT}/whydrift/"), status, HEADERS)


def _is_from_own_page(request: Request) -> bool:
    """A browser sends the login's cookie whichever site's form is posted, but no site can forge these headers.

    `Sec-Fetch-Site` is sent only over HTTPS and to the local machine.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin", "").partition("://")[2]
    return bool(origin) and origin in (request.headers.get("host"), BASE_URL.netloc)


def _may(method: Any, model: str, request: Request, user: Any) -> bool:
    try:
        requires_access_dag(method, param_dag_id=dag_id(model))(request, user)
    except HTTPException:
        return False
    return True


def _link(model: str) -> str:
    """Relative, so that it holds behind a proxy that serves Airflow under a path."""
    return f"models/{quote(model, safe='')}"


def _mistakes(models: list[str]) -> dict[str, str]:
    """The DAG of a broken monitor file says so as soon as it is parsed, hours before its night fails."""
    with create_session() as session:
        # By its name, since a sound monitor may have any tag.
        shown_as: Any = DagModel.dag_display_name
        broken = shown_as.endswith("(broken monitor file)"), ~DagModel.is_stale
        mistakes = dict(session.execute(select(DagModel.dag_id, DagModel.description).where(*broken)).all())
    return {name: mistakes[dag_id(name)] or "" for name in models if dag_id(name) in mistakes}


def _readable_models(user: Any) -> list[str]:
    """From the DAGs rather than the warehouse: a model that has never run is listed, and a retired one is not."""
    with create_session() as session:
        ours = select(DagModel.dag_id).join(DagTag).where(DagTag.name == "whydrift", ~DagModel.is_stale)
        dags = set(session.scalars(ours))
    readable = dags & get_auth_manager().get_authorized_dag_ids(user=user)
    return [dag.removeprefix(dag_id("")) for dag in sorted(readable) if dag.startswith(dag_id(""))]
