"""The routes, and the checks that every request passes first: its host, its origin, its login and its form token."""

import ipaddress
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import structlog
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError, NotFoundError, RefusedError
from custodian.domain.submission import MAX_TEXT_BYTES
from custodian.servers.web import browsing, changing, entities, health, reviewing
from custodian.servers.web.login import SESSION
from custodian.servers.web.visit import Site, Visit, go
from custodian.store.database import DatabaseError

log = structlog.get_logger()

Page = Callable[[Visit], Response]

_STATIC = Path(__file__).with_name("static")
# This leaves room for the largest text when it is percent-encoded.
_FORM_BYTES = 4 * MAX_TEXT_BYTES
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # A purge cannot reach a browser's cache.
    "Cache-Control": "no-store",
}
_LOCAL_PATH = re.compile(r"/(?!/)[\w\-./~?=&%+]*", re.ASCII)


def application(site: Site) -> Starlette:
    public: dict[str, Page] = {
        "GET /login": _login_form,
        "POST /login": _log_in,
        "GET /style.css": lambda _: Response(site.templates.get_template("site.css").render(), media_type="text/css"),
        "GET /keys.js": lambda _: Response((_STATIC / "keys.js").read_bytes(), media_type="text/javascript"),
        "GET /drafts.js": lambda _: Response((_STATIC / "drafts.js").read_bytes(), media_type="text/javascript"),
        "GET /icon.svg": lambda _: Response((_STATIC / "icon.svg").read_bytes(), media_type="image/svg+xml"),
    }
    private: dict[str, Page] = {
        "GET /": lambda _: go("/review"),
        "POST /logout": _log_out,
        "GET /review": reviewing.queue,
        "GET /review/{id}": reviewing.item,
        "POST /review": reviewing.answer,
        "POST /take-back": reviewing.take_back,
        "GET /search": browsing.search,
        "GET /records": browsing.records,
        "GET /records/{id}": browsing.record,
        "GET /folders": browsing.folders,
        "GET /journal": browsing.journal,
        "GET /log": browsing.log,
        "GET /log/{id}": browsing.decision,
        "GET /entities": entities.listing,
        "GET /entities/{id}": entities.entity,
        "GET /entities/{id}/correct": entities.correction_form,
        "POST /entities/{id}": entities.correct,
        "GET /add": changing.add_form,
        "POST /add": changing.add,
        "POST /records/{id}": changing.change,
        "GET /purge/{id}": changing.purge_form,
        "POST /purge/{id}": changing.purge,
        "GET /clear": changing.clear_form,
        "POST /clear": changing.clear,
        "POST /undo": changing.undo,
        "GET /health": health.overview,
        "POST /health": health.check,
        "POST /roll-back": health.roll_back,
        "GET /{rest:path}": _no_such_page,
    }
    return Starlette(routes=[_route(site, name, page, name in public) for name, page in (public | private).items()])


def _route(site: Site, name: str, page: Page, public: bool) -> Route:
    async def endpoint(request: Request) -> Response:
        response = _refusal(request, site.runtime.settings) or await _admitted(site, request, page, public)
        response.headers.update(_HEADERS)
        return response

    method, path = name.split()
    return Route(path, endpoint, methods=[method])


def _refusal(request: Request, settings: Settings) -> Response | None:
    host = request.headers.get("host", "")
    if not _is_own_host(host, settings):
        return PlainTextResponse("These pages do not answer to that host name. Set ui_url if it is yours.", 400)
    if request.method != "POST":
        return None
    if request.headers.get("origin", settings.ui_url) not in (f"http://{host}", f"https://{host}", settings.ui_url):
        return PlainTextResponse("A form from another site cannot change this memory.", 403)
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or int(length) > _FORM_BYTES:
        return PlainTextResponse("The form is too large, or does not give its length. A text may hold 1 MiB.", 413)
    return None


def _is_own_host(host: str, settings: Settings) -> bool:
    """Another site can point its own name at this machine, and would then count as the same origin."""
    try:
        name = urlsplit(f"//{host}").hostname
        if name and name in ("localhost", settings.ui_host.lower(), urlsplit(settings.ui_url).hostname):
            return True
        return ipaddress.ip_address(name or "").is_loopback or ipaddress.ip_address(settings.ui_host).is_unspecified
    except ValueError:
        return False


async def _admitted(site: Site, request: Request, page: Page, public: bool) -> Response:
    session, posted = request.cookies.get(site.login.cookie, ""), request.method == "POST"
    if not site.login.admits(session):
        session = ""
    if not session and not public:
        if "authorization" in request.headers:
            return PlainTextResponse("Only the owner may do this, and no token will do. Log in at /login.", 401)
        if posted:
            came_from = request.headers.get("referer", "").removeprefix(request.headers.get("origin", ""))
            return Visit(site, request, "", FormData()).bare("login", 401, next=came_from, why="ended")
        return go("/login", next=request.url.path + (f"?{request.url.query}" if request.url.query else ""))
    form = await request.form(max_files=0, max_part_size=_FORM_BYTES) if posted else FormData()
    visit = Visit(site, request, session, form)
    if posted and not public and not site.login.sent_by_own_page(session, visit.field("token")):
        return PlainTextResponse("This form did not come from your present login. Load its page again.", 403)
    return await run_in_threadpool(_shown, page, visit)


def _shown(page: Page, visit: Visit) -> Response:
    try:
        return page(visit)
    except CustodianError as error:
        status = 404 if isinstance(error, NotFoundError) else 409 if isinstance(error, RefusedError) else 400
        message = str(error)
    except DatabaseError as error:
        status, message = 500, f"The database failed: {error}. The health page says what to do."
    except Exception as error:
        log.exception("a page failed", page=page.__name__)
        status, message = 500, f"This page failed with {type(error).__name__}. The log says more."
    try:
        return visit.page("error", status, message=message) if visit.session else PlainTextResponse(message, status)
    except (CustodianError, DatabaseError):
        return visit.bare("error", status, message=message)


def _login_form(visit: Visit) -> Response:
    return visit.bare("login", next=visit.query.get("next", "/"), why=None)


def _log_in(visit: Visit) -> Response:
    login, wanted = visit.site.login, visit.field("next")
    if not (session := login.begin(visit.field("key"))):
        return visit.bare("login", 401, next=wanted, why="refused")
    response = go(wanted if _LOCAL_PATH.fullmatch(wanted) else "/")
    secure = visit.request.headers.get("origin", "").startswith("https:")
    # The cookie is lax, so that a link in the morning message arrives logged in. No GET changes anything.
    response.set_cookie(login.cookie, session, int(SESSION.total_seconds()), secure=secure, httponly=True)
    return response


def _log_out(visit: Visit) -> Response:
    visit.site.login.end(visit.session)
    response = go("/login")
    response.delete_cookie(visit.site.login.cookie)
    return response


def _no_such_page(visit: Visit) -> Response:
    raise NotFoundError("There is no page at this address.")
