"""How one host is to reach memory: the commands, the server and the files that `connect` gives it."""

import json
import shlex
import socket
import sys
from pathlib import Path
from typing import Any, NamedTuple

from custodian.config.home import Home
from custodian.files import shipped
from custodian.hosts.connect.edits import Edit, whole
from custodian.hosts.hooks import DEADLINE_SECONDS
from custodian.hosts.hooks.clients import one_file
from custodian.hosts.known.host import COMPACT, END, PROMPT, START, STOP, SUBAGENT_START, TOOL, Connectable, Json
from custodian.transport.device import short_digest, state_folder

NAME = "custodian"
HOOK_SECONDS = DEADLINE_SECONDS + 2
# Python exits with 2 when its script has been moved. A host takes that for an order to block, and shows 1 as an error.
NEVER_BLOCK = " || exit 1"


class Wiring(NamedTuple):
    host: Connectable
    agent: str
    url: str | None = None
    token: str = ""
    guard: bool = False
    read_only: bool = False
    # These are the owner's accounts in messengers, each as PLATFORM:ID.
    owners: tuple[str, ...] = ()

    @property
    def connection(self) -> Path:
        """The address and the token, which on a command line every user of the device could read."""
        return state_folder("connections") / f"{self.host.name}-{short_digest(str(self.host.folder))}.json"

    def edits(self) -> list[Edit]:
        saved = json.dumps({"url": self.url, "token": self.token}) if self.url else ""
        return [whole(self.connection, saved, holds_token=True), *self.host.edits(self)]

    def events(self) -> list[str]:
        capturing = [] if self.read_only else [STOP, COMPACT, END]
        return [START, PROMPT, *capturing, SUBAGENT_START, *[TOOL] * self.guard]

    def hook_group(self, event: str, timeout: int, guarded_tools: str) -> Json:
        """Return the entry for one event, in the form that the hosts with command hooks share."""
        command = shlex.join([*self._program(), "hook", event, *self._hook_options()]) + NEVER_BLOCK
        matcher = {"matcher": guarded_tools} if event == TOOL else {}
        return {**matcher, "hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    def for_plugin(self, folder: Path, **more: Any) -> Edit:
        """Return the file from which a plugin learns how to run the hook."""
        saved = {"program": self._program(), "options": self._hook_options(), "guard": self.guard, **more}
        return whole(folder / "connection.json", json.dumps(saved, indent=2), holds_token=bool(self.url))

    def server(self) -> Json:
        if self.url:
            from urllib.parse import quote

            from custodian.transport.http import MACHINE_HEADER

            # Without the machine's name its address would stand in, and health would count two machines.
            headers = {"Authorization": f"Bearer {self.token}", MACHINE_HEADER: quote(socket.gethostname())}
            return {"url": f"{self.url}/mcp", "headers": headers}
        command, *words = self._program()
        return {"command": command, "args": [*words, "mcp", "--agent", self.agent, *["--read-only"] * self.read_only]}

    def _program(self) -> list[str]:
        if archive := one_file():
            return [sys.executable, str(archive)]
        # Without -P, a project with a folder named custodian would stand in for the package.
        return [sys.executable, "-P", "-m", "custodian", *([] if self.url else ["--home", str(Home().path)])]

    def _hook_options(self) -> list[str]:
        remote = ["--connection", str(self.connection)] if self.url else []
        owners = [word for owner in self.owners for word in ("--owner", owner)]
        return ["--host", self.host.name, "--agent", self.agent, *remote, *["--read-only"] * self.read_only, *owners]


def plugin_source(name: str) -> str:
    """Return a file of ops/hosts, which the one-file client carries too."""
    import zipfile

    archive = one_file()
    folder = zipfile.Path(archive, "ops/") if archive else shipped("ops")
    return (folder / f"hosts/{name}").read_text(encoding="utf-8")
