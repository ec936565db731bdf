"""`custodian mcp`. Hosts start their first turn without a server that is slow to answer, and the SDK is slow to import.

So the greeting is answered from here while the SDK loads. At the first other request the SDK takes over, and is sent
the opening request again, so that it knows the client. Its second answer to that is dropped.
"""

import argparse
import importlib
import json
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from custodian.domain.errors import CustodianError
from custodian.hosts.capture.steps import entry_of, mapping
from custodian.hosts.hooks.clients import LocalHookClient, never_download, open_client
from custodian.hosts.project import DEFAULT_SCOPE
from custodian.hosts.scopes import Scopes
from custodian.servers.mcp.greeting import Greeter, instructions

_REPLAYED_ID = "custodian-replay"


def run(words: list[str]) -> bool:
    """Serve until the input ends. Return False if the words are not understood, which Typer then explains."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--agent")
    parser.add_argument("--scope")
    parser.add_argument("--read-only", action="store_true")
    try:
        options, others = parser.parse_known_args(words)
    except argparse.ArgumentError:
        return False
    if not others:
        serve(options.agent, options.scope, options.read_only)
    return not others


def serve(agent: str | None, scope: str | None, read_only: bool) -> None:
    agent = agent or os.environ.get("CUSTODIAN_AGENT")
    never_download()
    project = None if scope else _project(agent or "mcp", claim=not read_only)
    greeter = Greeter(instructions(read_only=read_only, scope=scope, project=project), read_only=read_only)
    loading = threading.Thread(target=importlib.import_module, args=["custodian.servers.mcp.server"], daemon=True)
    # This is never closed, since a thread may still be waiting for input when the server ends.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    if not (waiting := _greet(greeter, requests, replies, loading)):
        # Python's own exit could trip over the import that is still running.
        os._exit(0)
    if loading.is_alive():
        loading.join()
    from custodian.servers.mcp.server import stdio_server

    server = stdio_server(agent=agent, read_only=read_only, scope=scope, project=project)
    _hand_over(server.run, chain(waiting, requests), replies)


def _project(agent: str, *, claim: bool) -> str | None:
    """Without a daemon, the device's last answer has to do. A fault here is the hooks' to report."""
    with suppress(CustodianError, OSError):
        client = open_client(agent, socket.gethostname())
        read = client.ask_daemon if isinstance(client, LocalHookClient) else client.read
        scope = Scopes(read, client.name, claim=claim).of(Path.cwd())
        return None if scope == DEFAULT_SCOPE else scope
    return None


def _greet(greeter: Greeter, requests: BinaryIO, replies: BinaryIO, loading: threading.Thread) -> list[bytes]:
    """Answer the greeting. Return the lines that the SDK must see first, or none if the input has ended."""
    opening: list[bytes] = []
    for line in requests:
        message = entry_of(line)
        if opening and message.get("method") == "notifications/initialized":
            opening.append(line)
            continue
        is_request = isinstance(message.get("id"), str | int)
        result = greeter.answer(message.get("method"), mapping(message.get("params"))) if is_request else None
        if result is None:
            return [*opening, line]
        _write(replies, json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode() + b"\n")
        if not opening:
            opening.append(json.dumps({**message, "id": _REPLAYED_ID}).encode() + b"\n")
            loading.start()
    return []


def _hand_over(run_server: Callable[[], None], requests: Iterable[bytes], replies: BinaryIO) -> None:
    """The SDK serves the process's own input and output, so pipes are put in their place."""
    (server_input, feed), (drain, server_output) = os.pipe(), os.pipe()
    for pipe, standard in ((server_input, 0), (server_output, 1)):
        os.dup2(pipe, standard)
        os.close(pipe)

    def pass_requests() -> None:
        with suppress(OSError, ValueError), os.fdopen(feed, "wb") as pipe:
            for line in requests:
                _write(pipe, line)

    def pass_replies() -> None:
        with os.fdopen(drain, "rb") as pipe:
            for line in pipe:
                if not (_REPLAYED_ID.encode() in line and entry_of(line).get("id") == _REPLAYED_ID):
                    _write(replies, line)

    threading.Thread(target=pass_requests, daemon=True).start()
    passing = threading.Thread(target=pass_replies, daemon=True)
    passing.start()
    try:
        run_server()
    finally:
        os.dup2(sys.stderr.fileno(), 1)
        passing.join(timeout=1)


def _write(stream: BinaryIO, line: bytes) -> None:
    # A client that has gone also ends the input, and with it the server.
    with suppress(BrokenPipeError):
        stream.write(line)
        stream.flush()
