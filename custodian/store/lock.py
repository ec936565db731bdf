"""The writer's lock: held by one process, and released by the system when that process dies."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from custodian.domain.errors import RefusedError

DAEMON = "the daemon"
# A command holds the lock for moments, or for as long as it takes to load a model.
_WAIT_SECONDS = 60
_POLL_SECONDS = 0.05


class LockedError(RefusedError):
    """Another process is the writer."""


@contextmanager
def writer_lock(path: Path, role: str) -> Iterator[None]:
    """Take the lock. A command that holds it is waited out; a daemon is not."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o644), "r+") as file:
        deadline = time.monotonic() + _WAIT_SECONDS
        while not _try(file.fileno(), fcntl.LOCK_EX):
            other = holder(path)
            if other and (other.get("role") == DAEMON or time.monotonic() > deadline):
                raise LockedError(
                    f"The lock {path} is held by {other.get('role', 'another command')} "
                    f"(process {other.get('pid', 'unknown')}). There is only one writer: wait for it, or stop it."
                )
            time.sleep(_POLL_SECONDS)
        file.truncate()
        json.dump({"role": role, "pid": os.getpid()}, file)
        file.flush()
        try:
            yield
        finally:
            file.truncate(0)


def holder(path: Path) -> dict[str, Any] | None:
    """Return the role and process id of whoever holds the lock, or None if it is free."""
    try:
        with path.open() as file:
            if _try(file.fileno(), fcntl.LOCK_SH):
                return None
            return dict(json.loads(file.read()))
    except FileNotFoundError:
        return None
    except ValueError:
        return {"role": "another command"}


def daemon_pid(path: Path) -> int | None:
    """Return the process id of the daemon, if it holds this lock."""
    found = holder(path)
    return found["pid"] if found and found.get("role") == DAEMON else None


def daemon_runs(path: Path) -> bool:
    return daemon_pid(path) is not None


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
