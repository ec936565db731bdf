"""Submissions on their way to another machine. Standard library only.

Each is on disk, with its id, before it is sent, and is removed only once the daemon has it on its own disk. So it is
sent at least once, and since the daemon takes a known id for a replay, it is decided exactly once.
"""

import fcntl
import os
import secrets
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from custodian.domain.errors import CustodianError, UnreachableError
from custodian.files import write_atomically
from custodian.transport.device import short_digest, state_folder
from custodian.transport.http import TOKEN, Server, UnauthorizedError, encode
from custodian.transport.stamp import new_submission_id

Json = dict[str, Any]
T = TypeVar("T")

# A parcel of this size is well under the server's default limit, and quick to send from a hook.
_PARCEL_BYTES = 512 << 10
_LONGEST_WAIT_SECONDS = 30.0


class Outbox:
    def __init__(self, server: Server) -> None:
        self.server = server
        # The outbox is named so that what waits survives a new token for the same agent, and a new address for the same
        # memory.
        known = TOKEN.fullmatch(server.token)
        self.name = known["holder"] if known else short_digest(server.url + server.token)

    @property
    def folder(self) -> Path:
        return state_folder("outbox", self.name)

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float) -> Json | None:
        """Send submissions and return their receipt, or None if they are queued here or on the server.

        If the server refuses them, that is raised and they are not kept.
        """
        deadline = time.monotonic() + wait
        with self._holding(submissions) as mine:
            try:
                self.flush()
                answers = [self._post([path], wait) for path in mine]
            except UnreachableError:
                return None
            except CustodianError:
                for path in mine:
                    path.unlink(missing_ok=True)
                raise
        receipts = [self._decided(answer, deadline) for answer in answers]
        results = [result for receipt in receipts if receipt for result in receipt["results"]]
        return {"file": answers[0]["file"], "results": results} if all(receipts) else None

    def put(self, submissions: Sequence[Mapping[str, Any]]) -> None:
        """Leave the submissions for the next flush."""
        with self._holding(submissions):
            pass

    def flush(self, seconds: float = float("inf")) -> None:
        """Send what waits, oldest first, starting nothing new after `seconds`."""
        deadline = time.monotonic() + seconds
        # Many files go as one request, or a long outage would end at the rate limit.
        groups = deque(_packed(self._waiting()))
        while groups and time.monotonic() < deadline:
            group = groups.popleft()
            try:
                self._post(group, 0)
            except (UnreachableError, UnauthorizedError):
                raise
            except CustodianError as error:
                if len(group) > 1:
                    groups.extendleft([group[len(group) // 2 :], group[: len(group) // 2]])
                else:
                    self._set_aside(group[0], error)

    def refused(self) -> list[Path]:
        """Return the files that waited out an outage, and were then refused."""
        return sorted(self.folder.glob("refused/*.json"))

    @contextmanager
    def _holding(self, submissions: Sequence[Mapping[str, Any]]) -> Iterator[list[Path]]:
        """Write them down, masked, and lock them, so that no other sender takes them and their receipt."""
        named = [{**item, "id": item.get("id") or new_submission_id()} for item in submissions]
        items = [encode(_masked(item)) for item in named]
        prefix, paths = f"{time.time_ns()}-{secrets.token_hex(4)}", []
        with ExitStack() as locks:
            try:
                for number, parcel in enumerate(_packed((item, len(item)) for item in items)):
                    draft = self.folder / f"{prefix}-{number:06}.draft"
                    write_atomically(draft, _as_list(parcel), mode=0o600)
                    fcntl.flock(locks.enter_context(draft.open("rb")), fcntl.LOCK_EX)
                    paths.append(draft.rename(draft.with_suffix(".json")))
            except OSError as error:
                raise CustodianError(f"The outbox cannot be written: {error}. Submit again.") from error
            yield paths

    def _waiting(self) -> Iterator[tuple[Path, int]]:
        """Yield the files that no running sender has locked, with their sizes."""
        for path in sorted(self.folder.glob("[0-9]*.json")):
            try:
                with path.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    size = file.seek(0, os.SEEK_END)
            except (BlockingIOError, FileNotFoundError):
                continue
            yield path, size

    def _post(self, paths: Sequence[Path], wait: float) -> Json:
        lists = []
        for path in paths:
            # Another process on this device may have just sent it.
            with suppress(FileNotFoundError):
                lists.append(path.read_bytes().strip()[1:-1])
        if not lists:
            return {}
        wait = min(wait, _LONGEST_WAIT_SECONDS)
        answer = self.server.request(f"/v1/submit?wait={wait:.3f}", _as_list(lists), wait=wait)
        if not isinstance(answer, dict) or "results" not in answer:
            raise UnreachableError(f"{self.server.url} does not answer as Custodian does.")
        for path in paths:
            path.unlink(missing_ok=True)
        return answer

    def _decided(self, answer: Json, deadline: float) -> Json | None:
        while answer and answer["queued"]:
            if (wait := min(deadline - time.monotonic(), _LONGEST_WAIT_SECONDS)) <= 0:
                return None
            try:
                answer = self.server.request(f"/v1/receipts/{answer['file']}?wait={wait:.3f}", wait=wait)
            except CustodianError:
                return None
        return answer or None

    def _set_aside(self, path: Path, error: CustodianError) -> None:
        """Move a refused file away, so that it does not hold up those behind it."""
        place = self.folder / "refused" / path.name
        write_atomically(place.with_suffix(".why.txt"), f"{error}\n")
        with suppress(FileNotFoundError):
            path.rename(place)
        print(f"{self.server.url} refused queued submissions, now in {place}: {error}", file=sys.stderr)


def _packed(sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    parcel: list[T] = []
    total = 0
    for thing, size in sized:
        if parcel and total + size > _PARCEL_BYTES:
            yield parcel
            parcel, total = [], 0
        parcel.append(thing)
        total += size
    if parcel:
        yield parcel


def _as_list(items: Sequence[bytes]) -> bytes:
    return b"[" + b",".join(items) + b"]"


def _masked(value: Any) -> Any:
    # This is imported late, since its patterns take a while to compile and most hooks send nothing.
    from custodian.text.secrets.masking import mask

    if isinstance(value, Mapping):
        return {key: _masked(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(part) for part in value]
    return mask(value) if isinstance(value, str) else value
