"""How commands reach memory."""

import os
import socket
from typing import TYPE_CHECKING

from custodian.client import connect
from custodian.client.local import Local
from custodian.config.home import Home
from custodian.domain.errors import RefusedError
from custodian.operations.declaring import Invocation, Json, Returned, Value

if TYPE_CHECKING:
    from custodian.runtime.process import Runtime


def read(invocation: Invocation[Value, Json]) -> Returned[Value, Json]:
    """Run a read, here or at CUSTODIAN_URL. It counts as an agent's only if CUSTODIAN_AGENT names one."""
    return invocation.via(connect(None, None, None, os.environ.get("CUSTODIAN_AGENT"), socket.gethostname()).read)


def act(invocation: Invocation[Value, Json]) -> Returned[Value, Json]:
    """Run one of the owner's operations."""
    return invocation.via(owner().act)


def owner() -> Local:
    if os.environ.get("CUSTODIAN_URL"):
        raise RefusedError("The owner's commands do not work through CUSTODIAN_URL. Run this on the daemon's machine.")
    return Local(Home())


def runtime() -> "Runtime":
    """Build a runtime for a command that works in its own process."""
    from custodian.runtime import logs
    from custodian.runtime.process import Runtime

    logs.configure()
    return Runtime(Home())
