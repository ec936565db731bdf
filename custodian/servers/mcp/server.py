"""Puts the tools and the views on an MCP server."""

import functools
import inspect
import secrets
import socket
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError, ToolError
from mcp.types import ToolAnnotations

from custodian import operations as ops
from custodian.client import Transport, connect
from custodian.domain.errors import CustodianError, NotFoundError
from custodian.hosts.known import NAMES, host_named
from custodian.runtime import logs
from custodian.servers.mcp.greeting import NAME, instructions
from custodian.servers.mcp.tools import Agent, Tools
from custodian.text.scaffolding import defuse

_PAGES = {
    "user": "Who the user is, and what they prefer.",
    "memory": "The most important current facts and rules.",
    "agenda": "Open tasks and what is due.",
    "journal": "What happened today.",
    "people": "The people in the user's life and work.",
    "insights": "Patterns drawn from several records.",
}
_LONGEST_NAME = 64


def build(
    agent_for: Callable[[str | None], Agent],
    *,
    read_only: bool = False,
    scope: str | None = None,
    project: str | None = None,
) -> MCPServer:
    """`scope` is every tool's default. `project` is only suggested to the model."""
    told = instructions(read_only=read_only, scope=scope, project=project)
    server = MCPServer(NAME, instructions=told, version=version("custodian-memory"), log_level=None)
    tools = Tools(agent_for, scope)
    reading: list[Callable[..., Any]] = [
        tools.search, tools.search_conversations, tools.history, tools.entity, tools.context, tools.check,
    ]  # fmt: skip
    writing: list[Callable[..., Any]] = [tools.remember, tools.correct, tools.retract, tools.feedback]
    for tool in reading if read_only else reading + writing:
        # Nothing that an agent sends destroys anything: the owner can undo it all.
        hints = ToolAnnotations(read_only_hint=tool in reading, destructive_hint=False, open_world_hint=False)
        description = " ".join((inspect.getdoc(tool) or "").split())
        server.tool(description=description, annotations=hints)(_explaining(tool, ToolError, ToolError))
    _add_views(server, agent_for, scope)
    return server


def stdio_server(*, agent: str | None, read_only: bool, scope: str | None, project: str | None) -> MCPServer:
    logs.configure()
    machine, session = socket.gethostname(), secrets.token_hex(6)

    @functools.cache
    def memory_of(name: str) -> Transport:
        return connect(None, None, None, name, machine)

    def agent_for(client: str | None) -> Agent:
        name = agent or "-".join((client or "").split())[:_LONGEST_NAME] or "mcp"
        host = host_named(next((known for known in NAMES if (client or "").startswith(known)), "other"))
        return Agent(memory_of(name), name, machine, session, host)

    return build(agent_for, read_only=read_only, scope=scope, project=project)


def _add_views(server: MCPServer, agent_for: Callable[[str | None], Agent], scope: str | None) -> None:
    def page(name: str) -> str:
        return defuse(ops.page(name=name, scope=scope).via(agent_for(None).memory.read).json)

    def fixed(name: str) -> Callable[[], str]:
        return lambda: page(name)

    def journal(day: str) -> str:
        return page(f"journal/{day}")

    def wiki(entity: str) -> str:
        return page(f"wiki/{entity}")

    views: list[tuple[str, str, Callable[..., str]]] = [
        *((name, description, fixed(name)) for name, description in _PAGES.items()),
        ("journal/{day}", "What happened on a day, such as 2026-12-01.", journal),
        ("wiki/{entity}", "The page of one person, project or thing.", wiki),
    ]
    for path, description, read in views:
        add = server.resource(
            f"custodian://views/{path}", name=path, description=description, mime_type="text/markdown"
        )
        add(_explaining(read, ResourceError, ResourceNotFoundError))


def _explaining(function: Callable[..., Any], kind: type[Exception], missing: type[Exception]) -> Callable[..., Any]:
    """The SDK shows the model the text of its own errors only."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except CustodianError as error:
            raise (missing if isinstance(error, NotFoundError) else kind)(str(error)) from error

    return call
