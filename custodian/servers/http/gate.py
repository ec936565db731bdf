"""What every request passes first: the token, the rate limit and the size limit."""

import math
import time
from collections import Counter
from contextvars import ContextVar
from http import HTTPStatus
from urllib.parse import unquote

import structlog
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from custodian.domain import errors
from custodian.runtime.process import Runtime
from custodian.servers.http.caller import Caller
from custodian.servers.http.tokens import TokenFile
from custodian.text.controls import strip_controls
from custodian.text.secrets.masking import mask
from custodian.transport import local_socket
from custodian.transport.http import MACHINE_HEADER

# It has no default, so code that is reached without a token fails.
CALLER: ContextVar[Caller] = ContextVar("caller")
OPENAPI_PATH = "/openapi.json"
# One token's requests, which may each wait for a receipt, leave connections and threads for the other tokens.
MOST_AT_ONCE = 24

_LONGEST_MACHINE = 100
_STATUSES = (
    (errors.NotFoundError, HTTPStatus.NOT_FOUND),
    (errors.RefusedError, HTTPStatus.FORBIDDEN),
    (errors.StoreError, HTTPStatus.SERVICE_UNAVAILABLE),
    (errors.ModelError, HTTPStatus.SERVICE_UNAVAILABLE),
)

log = structlog.get_logger()


class TurnedAwayError(errors.CustodianError):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def failure(error: Exception) -> Response:
    if isinstance(error, TurnedAwayError):
        return JSONResponse(local_socket.failure(error), error.status, error.headers)
    if isinstance(error, errors.CustodianError):
        status = next((status for kind, status in _STATUSES if isinstance(error, kind)), HTTPStatus.BAD_REQUEST)
        return JSONResponse(local_socket.failure(error) | {"error": strip_controls(str(error))}, status)
    log.error("a request failed", exc_info=error)
    plain = errors.CustodianError(f"The daemon failed with {type(error).__name__}. Its log says more.")
    return JSONResponse(local_socket.failure(plain), HTTPStatus.INTERNAL_SERVER_ERROR)


class Gate:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app, self._runtime = app, runtime
        self._tokens = TokenFile(runtime.home)
        self._allowances: dict[str, tuple[float, float]] = {}
        self._in_hand = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == OPENAPI_PATH:
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            caller = self._caller(request)
            # The body is read before any other refusal, since a sender that is cut off while it writes never sees the
            # reason.
            unread: list[Message] = [{"type": "http.request", "body": await self._body(request)}]
            self._count(caller.grant.agent)
        except errors.CustodianError as error:
            await failure(error)(scope, receive, send)
            return
        except ClientDisconnect:
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        before = CALLER.set(caller)
        self._in_hand[caller.grant.agent] += 1
        try:
            await self._app(scope, replay, send)
        finally:
            self._in_hand[caller.grant.agent] -= 1
            CALLER.reset(before)

    def _caller(self, request: Request) -> Caller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        grant = self._tokens.find(token.strip()) if scheme.lower() == "bearer" else None
        if grant is None:
            raise TurnedAwayError(
                HTTPStatus.UNAUTHORIZED,
                "The token is missing, unknown or revoked. The owner makes one with `custodian token add AGENT`.",
                {"WWW-Authenticate": "Bearer"},
            )
        named = " ".join(strip_controls(mask(unquote(request.headers.get(MACHINE_HEADER, "")))).split())
        return Caller(self._runtime, grant, named[:_LONGEST_MACHINE] or (request.client or ["unknown"])[0])

    def _count(self, agent: str) -> None:
        """Count a request against a bucket that holds a minute's requests and refills steadily."""
        if self._in_hand[agent] >= MOST_AT_ONCE:
            message = f"{agent} has {MOST_AT_ONCE} requests under way. Wait for one of them."
            raise TurnedAwayError(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": "1"})
        most, now = self._runtime.settings.http_requests_per_minute, time.monotonic()
        left, then = self._allowances.get(agent, (most, now))
        left = min(most, left + (now - then) * most / 60)
        if left < 1:
            seconds = math.ceil((1 - left) * 60 / most)
            message = f"{agent} is over {most} requests a minute (http_requests_per_minute). Wait {seconds} s."
            raise TurnedAwayError(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(seconds)})
        self._allowances[agent] = (left - 1, now)

    async def _body(self, request: Request) -> bytes:
        limit, body = self._runtime.settings.http_request_bytes, bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                message = f"The request is over {limit} bytes (http_request_bytes). Send it in parts."
                raise TurnedAwayError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        return bytes(body)
