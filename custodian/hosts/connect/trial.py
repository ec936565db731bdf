"""`connect --test`: a note goes in, and comes back out of the very command that the host will run."""

import json
import secrets
import select
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from custodian.config.home import Home
from custodian.domain.errors import CustodianError
from custodian.hosts.hooks.clients import HookClient, Json, LocalHookClient, RemoteHookClient, open_client
from custodian.hosts.known.host import Connectable, Installed
from custodian.transport.http import Server
from custodian.transport.stamp import stamp

# This is the canary's scope, which no agent's search sees.
_HIDDEN_SCOPE = "custodian.canary"
_SECONDS = 30
_HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "trial", "version": "1"}},
}


def try_out(host: Connectable) -> Iterator[Json]:
    """Return one result for each step."""
    try:
        found, obstacle = host.installed(), host.obstacle()
    except ValueError as error:
        raise CustodianError(f"The settings in {host.folder} cannot be read: {error}.") from error
    if not found.prompt_hook:
        raise CustodianError(f"{host.name} is not connected. Run `custodian connect {host.name}`.")
    trial = _Trial(found, found.prompt_hook)
    steps: list[tuple[str, Callable[[], str]]] = [("submit", trial.submit), ("hook", trial.recall)]
    for name, step in [*steps, *([("mcp", trial.greet)] if host.uses_mcp else [])]:
        try:
            yield {"step": name, "ok": True, "detail": step()}
        except (CustodianError, OSError, subprocess.SubprocessError) as error:
            yield {"step": name, "ok": False, "detail": str(error)}
    trial.withdraw()
    yield {"step": "trust", "ok": not obstacle, "detail": obstacle or "the host's settings let the hooks run"}


class _Trial:
    def __init__(self, found: Installed, hook: list[str]) -> None:
        self._server, self._hook = found.server, hook
        self._agent, self._machine = self._option("--agent") or "", socket.gethostname()
        self._word = f"probe{secrets.token_hex(5)}"
        self._scope = _HIDDEN_SCOPE
        self._sent = self._stored = False
        self._client: HookClient
        if home := self._option("--home"):
            self._client = LocalHookClient(Home(home), self._agent, self._machine)
        else:
            self._client = open_client(self._agent, self._machine, self._option("--connection"), hurried=False)

    def submit(self) -> str:
        read_only = "--read-only" in self._hook
        if isinstance(self._client, RemoteHookClient):
            grant = self._client.outbox.server.grant()
            self._scope, read_only = (grant["scopes"] or [self._scope])[0], read_only or grant["read_only"]
            if refused := self._client.outbox.refused():
                raise CustodianError(
                    f"Submissions from this device were refused. See {refused[0].parent}, and empty it."
                )
        if read_only:
            return "left out: this agent only reads"
        expires = (datetime.now().astimezone() + timedelta(minutes=10)).isoformat()
        note = {"id": self._word, "text": f"Connection test {self._word}.", "kind": "document", "expires_at": expires}
        receipt = self._send(note, _SECONDS)
        self._sent = True
        if not receipt:
            raise CustodianError(f"No decision came in {_SECONDS} seconds. Start the daemon with `custodian run`.")
        if (result := receipt["results"][0])["outcome"] != "stored":
            raise CustodianError(f"The test note was {result['outcome']}: {result['reason']}")
        self._stored = True
        return f"a test note was stored as {result['record_id']}"

    def recall(self) -> str:
        payload = json.dumps({"session_id": "trial", "prompt": f"Connection test {self._word}."})
        words = [*self._hook, "--scope", self._scope, "--read-only"]
        done = subprocess.run(words, input=payload, capture_output=True, text=True, timeout=_SECONDS, check=False)
        if done.returncode or done.stderr.strip() or (self._stored and self._word not in done.stdout):
            raise CustodianError(done.stderr.strip() or "The hook ran, and did not recall the test note.")
        return "the prompt hook recalled it" if self._stored else "the prompt hook runs"

    def greet(self) -> str:
        if not self._server:
            raise CustodianError("The host's settings have no MCP server named custodian. Connect again.")
        if url := self._server.get("url"):
            headers = self._server.get("headers") or {}
            token = headers.get("Authorization", "").removeprefix("Bearer ")
            reply = Server(url, token, self._machine).request("", json.dumps(_HELLO).encode())
        else:
            reply = _greet_process([self._server["command"], *self._server["args"]])
        if "result" not in reply:
            raise CustodianError(f"The MCP server did not start: {reply.get('error')}")
        return "the MCP server answers"

    def withdraw(self) -> None:
        if self._sent:
            # If this fails the note still expires.
            with suppress(CustodianError):
                self._send({"op": "retract", "target": self._word}, _SECONDS if self._stored else 0)

    def _send(self, fields: Json, wait: float) -> Json | None:
        sender = stamp(self._agent, "trial", self._machine, automated=True)
        return self._client.send([{**fields, "scope": self._scope, "provenance": sender}], wait)

    def _option(self, name: str) -> str | None:
        return self._hook[self._hook.index(name) + 1] if name in self._hook else None


def _greet_process(words: list[str]) -> Any:
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        assert process.stdin and process.stdout
        try:
            # Its input stays open, or it would end before it has answered.
            print(json.dumps(_HELLO), file=process.stdin, flush=True)
            ready, _, _ = select.select([process.stdout], [], [], _SECONDS)
            line = process.stdout.readline() if ready else ""
        finally:
            process.kill()
        complaint = process.communicate()[1].strip()
    return json.loads(line) if line.startswith("{") else {"error": complaint[-500:] or "it gave no answer"}
