"""The daemon's two local sockets: one for reads, and one that only its own Unix user can open."""

import json
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import structlog

from custodian.domain.errors import CustodianError
from custodian.files import identity
from custodian.operations import dispatch
from custodian.runtime.process import Runtime
from custodian.servers.connections import Connections
from custodian.transport import local_socket

# These leave room for the largest text when it is escaped. The owner's imports send many at once.
_READ_REQUEST_BYTES = 8 << 20
_OWNER_REQUEST_BYTES = 1 << 30

log = structlog.get_logger()

Responder = Callable[[dict[str, Any]], Any]


@contextmanager
def serving(runtime: Runtime) -> Iterator[None]:
    def read(request: dict[str, Any]) -> Any:
        agent, machine = request.get("agent"), str(request.get("machine", ""))
        name, arguments = request["operation"], request["arguments"]
        return dispatch.read(runtime, name, arguments, agent=str(agent) if agent else None, machine=machine)

    def act(request: dict[str, Any]) -> Any:
        return dispatch.act(runtime, request["operation"], request["arguments"])

    home = runtime.home
    with (
        _Server(home.read_socket, 0o660, _READ_REQUEST_BYTES, read).running(),
        _Server(home.owner_socket, 0o600, _OWNER_REQUEST_BYTES, act).running(),
    ):
        yield


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, path: Path, mode: int, limit: int, answer: Responder) -> None:
        self.path, self.limit, self.answer = path, limit, answer
        self.connections = Connections()
        path.unlink(missing_ok=True)
        with local_socket.address(path) as short:
            super().__init__(short, _Handler, bind_and_activate=False)
            self.server_bind()
        # Nobody can connect before it listens, so there is no moment with looser permissions.
        path.chmod(mode)
        self._file = identity(path)
        self.server_activate()

    def get_request(self) -> tuple[socket.socket, Any]:
        self.connections.make_room()
        connection, address = super().get_request()
        self.connections.add(connection)
        return connection, address

    def service_actions(self) -> None:
        self.connections.end_idle()

    @contextmanager
    def running(self) -> Iterator[None]:
        threading.Thread(target=self.serve_forever, args=[0.1], name=self.path.name, daemon=True).start()
        try:
            yield
        finally:
            # If run/ was removed, the name may by now be another daemon's.
            if identity(self.path) == self._file:
                self.path.unlink(missing_ok=True)
            self.shutdown()
            self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    server: _Server

    def handle(self) -> None:
        try:
            if line := self.rfile.readline(self.server.limit):
                with self.server.connections.serving(self.connection):
                    reply = json.dumps(self._reply(line)).encode() + b"\n"
                self.wfile.write(reply)
        except OSError as error:
            log.debug("a caller left before its answer", error=str(error))

    def _reply(self, line: bytes) -> dict[str, Any]:
        try:
            return {"result": self.server.answer(_request(line))}
        except CustodianError as error:
            return local_socket.failure(error)
        except Exception as error:
            log.exception("an operation failed")
            return local_socket.failure(
                CustodianError(f"The daemon failed with {type(error).__name__}. Its log says more.")
            )


def _request(line: bytes) -> dict[str, Any]:
    try:
        request = json.loads(line)
        return {**request, "operation": str(request["operation"]), "arguments": dict(request["arguments"])}
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise CustodianError("The request is too long, or not one line of JSON with an operation.") from error
