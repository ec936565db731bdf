"""How commands reach memory."""

import os
import socket
from typing import TYPE_CHECKING, Any

from custodian.client import connect
from custodian.client.local import Local
from custodian.config.home import Home
from custodian.domain.errors import RefusedError

if TYPE_CHECKING:
    from custodian.runtime.process import Runtime


def read(name: str, /, **arguments: Any) -> Any:
    """Run a read, here or at CUSTODIAN_URL. It counts as an agent's only if CUSTODIAN_AGENT names one."""
    return connect(None, None, None, os.environ.get("CUSTODIAN_AGENT"), socket.gethostname()).read(name, arguments)


def act(name: str, /, **arguments: Any) -> Any:
    """Run one of the owner's operations."""
    return owner().act(name, arguments)


def owner() -> Local:
    if os.environ.get("CUSTODIAN_URL"):
        raise RefusedError("The owner's commands do not work through CUSTODIAN_URL. Run this on the daemon's machine.")
    return Local(Home())


def runtime() -> "Runtime":
    """For a command that works in its own process."""
    from custodian.runtime import logs
    from custodian.runtime.process import Runtime

    logs.configure()
    return Runtime(Home())
