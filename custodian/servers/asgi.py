"""Serving an ASGI application: the agents' HTTP and the owner's pages do it in the same way."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from custodian.domain.errors import RefusedError
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.servers.connections import Connections

# At boot the address, such as a VPN's, may not exist yet.
_RETRY_SECONDS = 5
_GRACE_SECONDS = 2
_LOOK_SECONDS = 0.01


def configure(application: ASGIApp, **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        application,
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        # Another loop would accept connections without asking the `Listener`.
        loop="asyncio",
        timeout_graceful_shutdown=_GRACE_SECONDS,
        **options,
    )


class Listener(socket.socket):
    """A socket that limits its connections from the moment of accepting.

    Uvicorn's limits begin only with a whole request.
    """

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self.connections = Connections()
        self._by_caller = WeakValueDictionary[tuple[str, int], socket.socket]()

    def accept(self) -> tuple[socket.socket, Any]:
        self.connections.make_room()
        connection, address = super().accept()
        self.connections.add(connection)
        self._by_caller[address[:2]] = connection
        return connection, address

    def watching(self, application: ASGIApp) -> ASGIApp:
        """Wrap the application, so that its connection counts as idle while it waits for a body or for the caller to
        take a reply.
        """

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            if not (connection := self._by_caller.get(scope.get("client") or ("", 0))):
                await application(scope, receive, send)
                return
            body_is_due = True

            async def receiving() -> Message:
                nonlocal body_is_due
                self.connections.mark(connection, idle=body_is_due)
                message = await receive()
                body_is_due = message.get("more_body", False)
                self.connections.mark(connection, idle=False)
                return message

            async def sending(message: Message) -> None:
                self.connections.mark(connection, idle=True)
                await send(message)
                self.connections.mark(connection, idle=False)

            with self.connections.serving(connection):
                await application(scope, receiving, sending)

        return watched


def listen(host: str, port: int, settings: str) -> Listener:
    """`settings` names what the owner can change if the address cannot be had."""
    try:
        opened = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise RefusedError(f"Nothing can listen on {host}:{port}: {cause}. Change {settings}.") from error
    # Connections inherit this. Without it a reply's second packet waits 40 ms for an acknowledgement.
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Listener(opened)


class Server(uvicorn.Server):
    """A server that runs until a signal comes or, in a thread, until `until` is set."""

    def __init__(self, config: uvicorn.Config, until: threading.Event) -> None:
        super().__init__(config)
        self._until = until
        self._listeners: list[Listener] = []

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._listeners = [one for one in sockets or () if isinstance(one, Listener)]
        for listener in self._listeners:
            self.config.loaded_app = listener.watching(self.config.loaded_app)
        await super().startup(sockets)

    async def on_tick(self, counter: int) -> bool:
        for listener in self._listeners:
            listener.connections.end_idle()
        return self._until.is_set() or await super().on_tick(counter)


@contextmanager
def in_a_thread(
    runtime: Runtime, task: str, serve: Callable[[Callable[[], None], threading.Event], None]
) -> Iterator[None]:
    """Keep `serve(listening, until)` running. It calls `listening` once it has its address."""
    bound, ended = threading.Event(), threading.Event()

    def listening() -> None:
        runtime.faults.pop(task, None)
        bound.set()

    with repeating(runtime, task, _RETRY_SECONDS, lambda: serve(listening, ended)):
        try:
            # The address is bound before the daemon says that it is ready, so that no caller who comes then is refused.
            while not (bound.wait(_LOOK_SECONDS) or task in runtime.faults or runtime.stopping.is_set()):
                pass
            yield
        finally:
            ended.set()
