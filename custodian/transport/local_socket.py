"""The daemon's local sockets, from the caller's side: one line of JSON each way. Standard library only."""

import json
import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from custodian.domain import errors

# A socket's address holds 104 bytes on macOS and 108 on Linux.
_LONGEST_ADDRESS = 100
_CONNECT_SECONDS = 5


@contextmanager
def address(path: Path) -> Iterator[str]:
    """Return a name for the socket at `path` that fits an address, however deep the home lies."""
    if len(bytes(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    if not hasattr(os, "O_PATH"):
        import tempfile

        # macOS has no /proc, and its own folder for temporary files has a long name.
        with tempfile.TemporaryDirectory(dir="/tmp") as short:
            Path(short, "run").symlink_to(path.parent)
            yield f"{short}/run/{path.name}"
        return
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def call(
    path: Path,
    name: str,
    arguments: Mapping[str, Any] | None = None,
    *,
    agent: str | None = None,
    machine: str = "",
    timeout: float | None = 120,
) -> Any:
    """Run an operation in the daemon. `UnreachableError` means that the request was never sent."""
    request = {"operation": name, "arguments": arguments or {}, "agent": agent, "machine": machine}
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.settimeout(_CONNECT_SECONDS)
            with address(path) as short:
                connection.connect(short)
        except OSError as error:
            raise errors.UnreachableError(f"No daemon answers at {path}. Start it with `custodian run`.") from error
        try:
            connection.settimeout(timeout)
            connection.sendall(json.dumps(request, default=str).encode() + b"\n")
            with connection.makefile("rb") as stream:
                reply = json.loads(stream.readline())
        except (OSError, ValueError) as error:
            raise LostReplyError(f"The daemon did not answer {name}. `custodian health` says more.") from error
    if "error" in reply:
        raise getattr(errors, reply["kind"], errors.CustodianError)(reply["error"])
    return reply["result"]


class LostReplyError(errors.CustodianError):
    """The daemon took the request and died or hung. It may have been carried out."""


def failure(error: errors.CustodianError) -> dict[str, str]:
    """Return the reply that makes `call` raise the same kind of error."""
    kind = next(cls.__name__ for cls in type(error).__mro__ if cls.__module__ == errors.__name__)
    return {"error": str(error), "kind": kind}
