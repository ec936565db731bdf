"""A memory on another machine, over HTTP. The one-file client ships this, so it needs only the standard library."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from custodian.domain.errors import UnreachableError
from custodian.transport.device import state_folder
from custodian.transport.http import Server, SilentError, UnauthorizedError
from custodian.transport.outbox import Outbox

if TYPE_CHECKING:
    from custodian.domain.receipt import Receipt

# These limits apply to a caller in a hurry, such as a hook.
_CONNECT_SECONDS = 1
_FLUSH_SECONDS = 0.5
# After a timeout, a hurried caller does not try again for this long. Otherwise a laptop that is away from its network
# would wait at every prompt.
_SILENCE_SECONDS = 30


class Remote:
    """Submissions wait on disk while the daemon cannot be reached, and go out before the next call that reaches it."""

    def __init__(self, url: str, token: str, machine: str, answer_seconds: float | None = None) -> None:
        """With `answer_seconds` the caller is in a hurry, as a hook is, and every other wait is short too."""
        self._hurried = answer_seconds is not None
        limits = {} if answer_seconds is None else {"connect_seconds": _CONNECT_SECONDS, "seconds": answer_seconds}
        self.outbox = Outbox(Server(url, token, machine, **limits))

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        with self._reaching():
            # A device that cannot keep an outbox can still read.
            with suppress(OSError):
                self.outbox.flush(seconds=_FLUSH_SECONDS if self._hurried else math.inf)
            return self.outbox.server.read(name, arguments)

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float) -> "Receipt | None":
        from custodian.domain.receipt import Receipt

        receipt = self.send_for_json(submissions, wait)
        return Receipt.model_validate(receipt) if receipt else None

    def send_for_json(self, submissions: Sequence[Mapping[str, Any]], wait: float) -> dict[str, Any] | None:
        if wait or not self._hurried:
            return self.outbox.send(submissions, wait)
        self.outbox.put(submissions)
        # The submissions are safe in the outbox, and wait for the network or for a new token. The next recall tells the
        # user which.
        with suppress(UnreachableError, UnauthorizedError), self._reaching():
            self.outbox.flush(seconds=_FLUSH_SECONDS)
        return None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        if not self._hurried:
            yield
            return
        silence = state_folder("hooks", self.outbox.name) / "silent"
        with suppress(FileNotFoundError):
            if 0 <= time.time() - silence.stat().st_mtime < _SILENCE_SECONDS:
                raise UnreachableError(f"{self.outbox.server.url} did not answer a moment ago.")
        try:
            yield
        except SilentError:
            silence.touch()
            raise
        silence.unlink(missing_ok=True)
