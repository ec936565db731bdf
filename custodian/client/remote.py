"""A memory on another machine, over HTTP."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from custodian.domain.receipt import Receipt
from custodian.transport.http import Server
from custodian.transport.outbox import Outbox


class Remote:
    """Submissions wait on disk while the daemon cannot be reached, and go out before the next call that reaches it."""

    def __init__(self, url: str, token: str, machine: str) -> None:
        self._server = Server(url, token, machine)
        self._outbox = Outbox(self._server)

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        # A device that cannot keep an outbox can still read.
        with suppress(OSError):
            self._outbox.flush()
        return self._server.read(name, arguments)

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float) -> Receipt | None:
        receipt = self._outbox.send(submissions, wait)
        return Receipt.model_validate(receipt) if receipt else None
