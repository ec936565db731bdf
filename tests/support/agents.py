"""Ways in for agents: a server in this process, MCP calls, and a hook without a process."""

import io
import json
import socket
import threading
from contextlib import ExitStack, asynccontextmanager, contextmanager, redirect_stdout
from unittest.mock import patch

import anyio
import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from custodian.hosts.hooks import run_hook
from custodian.intake.inbox.queue import IntakeQueue
from custodian.servers import http


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def taking_in(runtime):
    """Intake in the background, as under a daemon."""
    intake, ended = IntakeQueue(runtime), threading.Event()

    def loop():
        while not ended.wait(0.01):
            intake.scan()
            intake.step()

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


@contextmanager
def served(runtime):
    """HTTP on the runtime's port, or on a free one. Yields the address."""
    runtime.settings.http_port = runtime.settings.http_port or free_port()
    with http.serving(runtime):
        yield f"http://127.0.0.1:{runtime.settings.http_port}"


@asynccontextmanager
async def mcp_over_http(url, token, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as client,
        mcp.Client(streamable_http_client(f"{url}/mcp", http_client=client), **options) as session,
    ):
        yield session


@contextmanager
def blocking(session):
    """The SDK's client, for a test that is not async."""
    with anyio.from_thread.start_blocking_portal() as portal, ExitStack() as stack:
        client = stack.enter_context(portal.wrap_async_context_manager(session))
        try:
            yield Session(portal, client)
        finally:
            # Closed apart, or a failed assertion would come out wrapped in the client's exception groups.
            stack.close()


class Session:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def attempt(self, tool, /, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        result = self.attempt(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def resources(self):
        return [str(resource.uri) for resource in self._portal.call(self._client.list_resources).resources]

    def resource(self, uri):
        return self._portal.call(self._client.read_resource, uri).contents[0].text


def hook(event, *options, **payload):
    """The hook's reply, run in this process."""
    stdin = io.TextIOWrapper(io.BytesIO(json.dumps({"session_id": "s-hook", **payload}).encode()))
    # A hook that reads without a daemon switches downloads off for its process, which here is that of all tests.
    downloading = patch("custodian.hosts.hooks.clients.never_download")
    with downloading, patch("sys.stdin", stdin), redirect_stdout(io.StringIO()) as printed:
        run_hook([event, *options])
    return json.loads(printed.getvalue() or "{}")


def injected(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")
