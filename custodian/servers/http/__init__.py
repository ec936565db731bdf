"""HTTP for other devices, with MCP at /mcp. Off unless `http_port` is set."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from custodian.runtime.process import Runtime


def serving(runtime: "Runtime") -> AbstractContextManager[None]:
    if not runtime.settings.http_port:
        return nullcontext()
    from custodian.servers.http.server import listening

    return listening(runtime)
