"""The routes."""

import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from typing import Any

import anyio
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.hosts.bundle import bundle
from custodian.runtime.process import Runtime
from custodian.runtime.status import last_status
from custodian.servers.http.gate import CALLER, OPENAPI_PATH, Gate, TurnedAwayError, failure
from custodian.servers.http.openapi import LONGEST_WAIT_SECONDS, Answer, Health, document
from custodian.servers.mcp.server import build
from custodian.servers.mcp.tools import Agent
from custodian.transport.drop import await_receipt

_POLL_SECONDS = 0.02
_LOCAL_ORIGIN = r"https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?"

Endpoint = Callable[[Request], Awaitable[Response]]


def application(runtime: Runtime) -> ASGIApp:
    tools = _Mcp(runtime)
    endpoints: list[tuple[str, str, Endpoint]] = [
        ("POST", "/v1/submit", _submit),
        ("GET", "/v1/receipts/{file}", _receipt),
        ("POST", "/v1/search", _search),
        ("POST", "/v1/context", _reading(ops.context.name)),
        ("POST", "/v1/check", _reading(ops.check.name)),
        ("POST", "/v1/read/{operation}", _reading(None)),
        ("GET", "/v1/health", _health),
        ("GET", "/v1/token", _token),
        ("GET", "/v1/client", _client),
        ("GET", OPENAPI_PATH, _openapi),
    ]
    routes = [Route(path, _guarded(endpoint), methods=[method]) for method, path, endpoint in endpoints]
    # With no sessions there is nothing to push, so no stream is offered to GET.
    routes.append(Route("/mcp", tools, methods=["POST"]))
    return Gate(Starlette(routes=routes, lifespan=tools.running, exception_handlers={HTTPException: _lost}), runtime)


async def _submit(request: Request) -> Response:
    wait, body = _wait(request), await _json(request)
    file = await run_in_threadpool(CALLER.get().spool, body if isinstance(body, list) else [body])
    return await _answer(file, wait)


async def _receipt(request: Request) -> Response:
    return await _answer(request.path_params["file"], _wait(request))


async def _answer(file: str, wait: float) -> Response:
    """Wait for a receipt without a thread, so that any number of waiting senders cannot hold up a read."""
    caller, deadline = CALLER.get(), time.monotonic() + wait
    path = caller.receipt_path(file)
    while not (receipt := await_receipt(path, 0)):
        if time.monotonic() >= deadline or caller.runtime.stopping.is_set():
            return _reply(Answer(file=file, queued=True, results=[]).model_dump(), HTTPStatus.ACCEPTED)
        await anyio.sleep(_POLL_SECONDS)
    return _reply(Answer(file=file, queued=False, results=receipt.results).model_dump())


async def _search(request: Request) -> Response:
    search = ops.search_by_query.unchecked({"query": await _json(request)})
    return _reply((await run_in_threadpool(search.via, CALLER.get().read)).json)


def _reading(operation: str | None) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        if not isinstance(arguments := await _json(request), dict):
            raise CustodianError("The body must be a JSON object with the arguments.")
        name = operation or request.path_params["operation"]
        return _reply(await run_in_threadpool(CALLER.get().read, name, arguments))

    return endpoint


async def _health(_: Request) -> Response:
    caller = CALLER.get()
    status = last_status(caller.runtime.home)
    faults = status.faults if status else []
    # A fault may name a file or a record of any scope.
    shown = faults if caller.grant.scopes is None else []
    health = Health(ok=not faults, backlog=status.backlog if status else 0, faults=shown)
    return _reply(health.model_dump(mode="json"), HTTPStatus.OK if health.ok else HTTPStatus.SERVICE_UNAVAILABLE)


async def _token(_: Request) -> Response:
    return _reply(CALLER.get().grant.model_dump(mode="json"))


async def _client(_: Request) -> Response:
    return Response(await run_in_threadpool(bundle), media_type="application/zip")


async def _openapi(_: Request) -> Response:
    return _reply(await run_in_threadpool(document))


def _lost(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"{error.detail}. {OPENAPI_PATH} lists the paths and their methods."
    return failure(TurnedAwayError(error.status_code, message, dict(error.headers or {})))


def _guarded(endpoint: Endpoint) -> Endpoint:
    async def guarded(request: Request) -> Response:
        try:
            return await endpoint(request)
        except Exception as error:
            return failure(error)

    return guarded


async def _json(request: Request) -> Any:
    try:
        return json.loads(await request.body() or b"{}")
    except (ValueError, RecursionError) as error:
        raise CustodianError(f"The body is not JSON in UTF-8: {error}.") from error


def _wait(request: Request) -> float:
    given = request.query_params.get("wait", "0").lower()
    try:
        seconds = float({"true": LONGEST_WAIT_SECONDS, "false": 0}.get(given, given))
    except ValueError:
        seconds = -1
    if not seconds >= 0:
        raise CustodianError(f"wait must be a number of seconds, from 0 to {LONGEST_WAIT_SECONDS}.")
    return min(seconds, LONGEST_WAIT_SECONDS)


def _reply(value: Any, status: int = HTTPStatus.OK) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")


class _Mcp:
    """There are two MCP servers, so that a token for reading is not even shown the tools that write."""

    def __init__(self, runtime: Runtime) -> None:
        def agent(_: str | None) -> Agent:
            caller = CALLER.get()
            return Agent(caller, caller.grant.agent, caller.machine, session="mcp")

        self._apps = {
            read_only: build(agent, read_only=read_only).streamable_http_app(
                stateless_http=True,
                json_response=True,
                max_request_body_size=runtime.settings.http_request_bytes,
                # The SDK's check of Host would refuse every name that a proxy or a VPN gives this machine.
                transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
            )
            for read_only in (False, True)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = Request(scope).headers.get("origin")
        if origin is not None and not re.fullmatch(_LOCAL_ORIGIN, origin):
            refusal = TurnedAwayError(HTTPStatus.FORBIDDEN, "MCP is not served to a web page from another machine.")
            await failure(refusal)(scope, receive, send)
            return
        await self._apps[CALLER.get().grant.read_only](scope, receive, send)

    @asynccontextmanager
    async def running(self, _: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for app in self._apps.values():
                await stack.enter_async_context(app.router.lifespan_context(app))
            yield
