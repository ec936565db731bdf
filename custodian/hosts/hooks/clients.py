"""What a hook adds to the client's transports: short waits, and the best answer to be had without the daemon."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from custodian import operations as ops
from custodian.config.home import Home
from custodian.domain.errors import CustodianError, UnreachableError
from custodian.files import write_atomically
from custodian.hosts.hooks import OverdueError
from custodian.operations.shapes import CheckJson
from custodian.transport import local_socket
from custodian.transport.device import short_digest, state_folder

Json = dict[str, Any]

# This is far above a normal answer, and short enough to leave time for the fallback.
_ANSWER_SECONDS = 3


class HookClient(Protocol):
    # This tells this memory's state on the device from another's.
    name: str
    # Capture finds its switch in this file.
    config: Path

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any: ...

    def context(self, arguments: Mapping[str, Any]) -> tuple[str, list[str]]:
        """Return the best text for the prompt that can be had, and the fingerprints of its notes."""

    def check(self, action: str, scope: str | None) -> CheckJson: ...

    def scope_of(self, target: str) -> str | None:
        """Return the scope that a correction of this record must name, if it must name one."""

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float = 0) -> Json | None:
        """Send submissions, and return once they are safe on some disk."""


def open_client(agent: str, machine: str, connection: str | None = None, *, hurried: bool = True) -> HookClient:
    """Open a client to the address in a connection file, or else to CUSTODIAN_URL, or else to the home."""
    if connection:
        saved = json.loads(Path(connection).read_bytes())
        return RemoteHookClient(saved["url"], saved["token"], machine, hurried=hurried)
    if url := os.environ.get("CUSTODIAN_URL"):
        return RemoteHookClient(url, os.environ.get("CUSTODIAN_TOKEN", ""), machine, hurried=hurried)
    if one_file():
        raise CustodianError("The one-file client has no home of its own. Set CUSTODIAN_URL and CUSTODIAN_TOKEN.")
    return LocalHookClient(Home(), agent, machine)


def one_file() -> Path | None:
    """Return the one-file client, if that is what runs."""
    archive = Path(__file__).absolute().parents[3]
    return archive if archive.is_file() else None


class LocalHookClient:
    def __init__(self, home: Home, agent: str, machine: str) -> None:
        from custodian.client.local import Local

        self._local, self._agent = Local(home, agent, machine), agent
        self.name = short_digest(str(home.path))
        self.config = home.config
        self._hangs = False

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        try:
            return self.ask_daemon(name, arguments)
        except UnreachableError:
            return self._read_here(name, arguments)

    def ask_daemon(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """A daemon that hangs is waited for only once."""
        if not self._hangs:
            with suppress(local_socket.LostReplyError):
                return self._local.ask_daemon(name, arguments, _ANSWER_SECONDS)
        self._hangs = True
        raise UnreachableError("The daemon did not answer. `custodian health` says more.")

    def context(self, arguments: Mapping[str, Any]) -> tuple[str, list[str]]:
        try:
            given = ops.context.unchecked(arguments).via(self.ask_daemon).json
        except UnreachableError:
            # Loading the models here would hold the prompt up for seconds.
            given = ops.context.unchecked({**arguments, "keywords": True}).via(self._read_here).json
        return given["text"], given.get("fingerprints", [])

    def check(self, action: str, scope: str | None) -> CheckJson:
        with suppress(UnreachableError):
            return ops.check(action=action, scope=scope).via(self.ask_daemon).json
        # The words come first, so that there is an answer even if the model does not load in time.
        checked = ops.check(action=action, scope=scope, keywords=True).via(self._read_here).json
        if checked["answer"] != "deny":
            with suppress(OverdueError):
                checked = ops.check(action=action, scope=scope).via(self._read_here).json
        return checked

    def scope_of(self, target: str) -> str | None:
        return ops.scope_of(name=target, agent=self._agent).via(self.read).json

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float = 0) -> Json | None:
        receipt = self._local.send(submissions, wait)
        return receipt.model_dump(mode="json") if receipt else None

    def _read_here(self, name: str, arguments: Mapping[str, Any]) -> Any:
        never_download()
        return self._local.read_here(name, arguments)


def never_download() -> None:
    """An agent cannot wait for a download, or for its retries. Without the model, memory answers by words."""
    if "huggingface_hub" not in sys.modules:
        os.environ["HF_HUB_OFFLINE"] = "1"


class RemoteHookClient:
    def __init__(self, url: str, token: str, machine: str, *, hurried: bool = True) -> None:
        from custodian.client.remote import Remote

        self._remote = Remote(url, token, machine, _ANSWER_SECONDS if hurried else None)
        self.outbox = self._remote.outbox
        self.name = self.outbox.name
        self.config = state_folder("hooks", self.name) / "config.toml"
        # The cache is kept by token, since a new token for the same agent may see less.
        self._kept = state_folder("hooks", self.name, short_digest(token))

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        return self._remote.read(name, arguments)

    def context(self, arguments: Mapping[str, Any]) -> tuple[str, list[str]]:
        from custodian.transport.http import UnauthorizedError

        query, scope = arguments.get("query"), arguments.get("scope")
        if "heartbeat" in arguments and self.outbox.refused():
            arguments = {**arguments, "heartbeat": "hook failed"}
        try:
            given = ops.context.unchecked(arguments).via(self.read).json
        except UnauthorizedError:
            for kept in self._kept.glob("*.json"):
                kept.unlink()
            raise
        except UnreachableError as error:
            from custodian.hosts.hooks.offline_cache import recall_kept

            return recall_kept(self._kept / _kept_name(scope), self._kept / _kept_name("default"), query, error), []
        if given["capture"]:
            self.config.unlink(missing_ok=True)
        elif not self.config.exists():
            write_atomically(self.config, "capture = false\n")
        if query is None:
            write_atomically(self._kept / _kept_name(scope), json.dumps(given["text"]), mode=0o600)
        return given["text"], given.get("fingerprints", [])

    def check(self, action: str, scope: str | None) -> CheckJson:
        return ops.check(action=action, scope=scope).via(self.read).json

    def scope_of(self, target: str) -> str | None:
        """Return None, so that the daemon settles the scope.

        That also works for a correction that waits out an outage.
        """
        return None

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float = 0) -> Json | None:
        return self._remote.send_for_json(submissions, wait)


def _kept_name(scope: str | None) -> str:
    return f"{short_digest(scope or 'default')}.json"
