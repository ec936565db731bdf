"""Limits how many connections a listening socket has open, and how long it waits for a caller who says nothing."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# With every server switched on and full, the process stays below the usual limit of 1,024 open files.
MOST_CONNECTIONS = 128
IDLE_SECONDS = 30.0
# When there is no room, a caller who has been silent for this long makes way for the next.
_CROWDED_IDLE_SECONDS = 0.25
_FULL_REST_SECONDS = 0.002


class Connections:
    """A connection is idle whenever the server waits for the caller. One that is being served is never ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle_since: dict[socket.socket, float | None] = {}

    def make_room(self) -> None:
        """Call it before each accept. While there is no room it raises, and callers wait in the system's queue."""
        if len(self._idle_since) >= MOST_CONNECTIONS:
            self.end_idle(_CROWDED_IDLE_SECONDS)
        if len(self._idle_since) >= MOST_CONNECTIONS:
            time.sleep(_FULL_REST_SECONDS)
            raise BlockingIOError

    def add(self, connection: socket.socket) -> None:
        with self._lock:
            self._idle_since[connection] = time.monotonic()

    def mark(self, connection: socket.socket, *, idle: bool) -> None:
        with self._lock:
            if connection in self._idle_since:
                self._idle_since[connection] = time.monotonic() if idle else None

    @contextmanager
    def serving(self, connection: socket.socket) -> Iterator[None]:
        self.mark(connection, idle=False)
        try:
            yield
        finally:
            self.mark(connection, idle=True)

    def end_idle(self, seconds: float | None = None) -> None:
        """End the idle connections. Whoever reads from one then sees its end, and closes it."""
        cutoff = time.monotonic() - (IDLE_SECONDS if seconds is None else seconds)
        with self._lock:
            self._idle_since = {one: since for one, since in self._idle_since.items() if one.fileno() >= 0}
            for connection, since in self._idle_since.items():
                if since is not None and since < cutoff:
                    with suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)
