"""A home on this machine: through its daemon when one runs, else in this process."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from custodian.config.home import Home
from custodian.domain.errors import UnreachableError
from custodian.store.lock import daemon_runs, holder
from custodian.transport import local_socket
from custodian.transport.drop import await_receipt, drop

if TYPE_CHECKING:
    from custodian.domain.receipt import Receipt
    from custodian.runtime.process import Runtime

# From the start of its process, a daemon needs about this long to take the lock and open its sockets.
_STARTING_SECONDS = 5.0
_ANSWER_SECONDS = 120


class Local:
    def __init__(self, home: Home, agent: str | None = None, machine: str = "") -> None:
        self.home, self._agent, self._machine = home, agent, machine

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        try:
            return self.ask_daemon(name, arguments)
        except (UnreachableError, local_socket.LostReplyError):
            return self.read_here(name, arguments)

    def ask_daemon(self, name: str, arguments: Mapping[str, Any], seconds: float = _ANSWER_SECONDS) -> Any:
        socket = self.home.read_socket
        return local_socket.call(socket, name, arguments, agent=self._agent, machine=self._machine, timeout=seconds)

    def read_here(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Run a read without the daemon, by opening the database in this process."""
        self.home.require()
        from custodian.operations import dispatch

        return dispatch.read(self._runtime, name, arguments)

    def act(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Run one of the owner's operations.

        It goes over the owner's socket or, if no daemon runs, takes the writer's lock.
        """
        deadline = time.monotonic() + _STARTING_SECONDS
        while True:
            try:
                return local_socket.call(self.home.owner_socket, name, arguments, timeout=None)
            except UnreachableError as error:
                if not self.daemon_runs():
                    break
                if time.monotonic() > deadline:
                    raise UnreachableError(
                        f"The daemon runs, but {self.home.owner_socket} cannot be opened. "
                        "The owner's commands work only as the daemon's Unix user."
                    ) from error
                time.sleep(0.1)
        from custodian.operations import dispatch

        return dispatch.act(self._runtime, name, arguments)

    def create_home(self, role: str) -> None:
        """Make the home's folders and its database, which happens on first becoming the writer."""
        with self._runtime.as_writer(role):
            pass

    @contextmanager
    def acting(self, role: str) -> Iterator[None]:
        """Keep the lock over several calls of `act`, unless the daemon has it."""
        self.home.require()
        if self.daemon_runs():
            yield
        else:
            with self._runtime.as_writer(role):
                yield

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float) -> "Receipt | None":
        """Drop one file, and wait at most `wait` seconds for its receipt, while there is a writer to wait for."""
        if not self.home.inbox.is_dir():
            self.home.require()
        name = drop(self.home.inbox, submissions, submissions[0]["provenance"].get("agent") or self._agent or "")
        patience = time.monotonic() + _STARTING_SECONDS

        def worth_waiting() -> bool:
            return time.monotonic() < patience or holder(self.home.lock) is not None

        return await_receipt(self.home.receipts / name, wait, worth_waiting) if wait else None

    def daemon_runs(self) -> bool:
        return daemon_runs(self.home.lock)

    @cached_property
    def _runtime(self) -> "Runtime":
        import structlog

        from custodian.runtime import logs
        from custodian.runtime.process import Runtime

        # Left to itself structlog writes to stdout, which belongs to the calling program.
        if not structlog.is_configured():
            logs.configure()
        return Runtime(self.home)
