"""The hosts that `connect` knows: which of their files it edits, and how."""

import json
import os
import shlex
import socket
import sys
import tomllib
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from custodian.config.home import Home
from custodian.domain.errors import CustodianError
from custodian.files import shipped
from custodian.hosts.bundle import HERMES_PROVIDER
from custodian.hosts.connect import formats
from custodian.hosts.connect.edits import Edit, read
from custodian.hosts.hooks import DEADLINE_SECONDS
from custodian.hosts.hooks.events import CAPTURING, PROMPT, START, TOOL
from custodian.hosts.hooks.links import one_file
from custodian.transport.device import short_digest, state_folder
from custodian.transport.http import MACHINE_HEADER

HOSTS = ("claude-code", "codex", "hermes")
# Tools that act. Reading and searching are left alone, which also spares them the hook's time.
_GUARDED_TOOLS = "Bash|Write|Edit|NotebookEdit|mcp__.*"
_CODEX_END_SECONDS = 3
# Python exits with 2 when its script has been moved. A host takes that for an order to block, and shows 1 as an error.
_NEVER_BLOCK = " || exit 1"


@dataclass(frozen=True)
class Wiring:
    """How one host is to reach memory."""

    host: str
    agent: str
    url: str | None = None
    token: str = ""
    guard: bool = False
    read_only: bool = False

    @property
    def connection(self) -> Path:
        """The address and the token, which on a command line every user of the device could read."""
        return state_folder("connections") / f"{self.host}-{short_digest(str(folder_of(self.host)))}.json"

    def program(self) -> list[str]:
        if archive := one_file():
            return [sys.executable, str(archive)]
        # -P, or a project with a folder named custodian would stand in for the package.
        return [sys.executable, "-P", "-m", "custodian", *([] if self.url else ["--home", str(Home().path)])]

    def hook_options(self) -> list[str]:
        remote = ["--connection", str(self.connection)] if self.url else []
        return ["--host", self.host, "--agent", self.agent, *remote, *["--read-only"] * self.read_only]


@dataclass(frozen=True)
class Installed:
    """What a host's own files say that it will run."""

    prompt_hook: list[str] | None
    server: dict[str, Any] | None


def folder_of(host: str) -> Path:
    variable, name = {
        "claude-code": ("CLAUDE_CONFIG_DIR", ".claude"),
        "codex": ("CODEX_HOME", ".codex"),
        "hermes": ("HERMES_HOME", ".hermes"),
    }[host]
    return Path(os.environ.get(variable) or Path.home() / name).expanduser().absolute()


def edits(wiring: Wiring) -> list[Edit]:
    saved = json.dumps({"url": wiring.url, "token": wiring.token}) if wiring.url else ""
    connection = _whole(wiring.connection, saved, holds_token=True)
    if wiring.host == "hermes":
        return [connection, *_hermes(wiring)]
    hooks = Edit(
        _hooks_file(wiring.host),
        partial(formats.edit_json, change=partial(formats.set_hooks, ours=_hooks(wiring))),
        partial(formats.edit_json, change=partial(formats.set_hooks, ours={})),
    )
    setter = formats.with_toml_server if wiring.host == "codex" else _with_json_server
    add, remove = partial(setter, server=_server(wiring)), partial(setter, server=None)
    return [connection, hooks, Edit(_servers_file(wiring.host), add, remove, holds_token=bool(wiring.url))]


def installed(host: str) -> Installed:
    try:
        if host == "hermes":
            saved = json.loads(read(_plugin() / "connection.json") or "{}")
            chosen = formats.memory_setting(read(folder_of(host) / "config.yaml"), "provider") == formats.NAME
            return Installed([*saved["program"], "hook", PROMPT, *saved["options"]] if saved and chosen else None, None)
        command = formats.hook_commands(json.loads(read(_hooks_file(host)) or "{}")).get(PROMPT)
        text = read(_servers_file(host))
        servers = (
            tomllib.loads(text).get("mcp_servers") if host == "codex" else json.loads(text or "{}").get("mcpServers")
        )
    except ValueError as error:
        raise CustodianError(f"The settings in {folder_of(host)} cannot be read: {error}.") from error
    return Installed(
        shlex.split(command.removesuffix(_NEVER_BLOCK)) if command else None, (servers or {}).get(formats.NAME)
    )


def _hooks_file(host: str) -> Path:
    return folder_of(host) / ("hooks.json" if host == "codex" else "settings.json")


def _servers_file(host: str) -> Path:
    if host == "codex":
        return folder_of(host) / "config.toml"
    return (folder_of(host) if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def _hooks(wiring: Wiring) -> dict[str, formats.Json]:
    groups = {}
    for event in [*((START, PROMPT) if wiring.read_only else CAPTURING), *[TOOL] * wiring.guard]:
        words = [*wiring.program(), "hook", event, *wiring.hook_options()]
        seconds = _CODEX_END_SECONDS if (wiring.host, event) == ("codex", "SessionEnd") else DEADLINE_SECONDS + 2
        hook = {"type": "command", "command": shlex.join(words) + _NEVER_BLOCK, "timeout": seconds}
        groups[event] = {**({"matcher": _GUARDED_TOOLS} if event == TOOL else {}), "hooks": [hook]}
    return groups


def _server(wiring: Wiring) -> formats.Json:
    if wiring.url:
        # Without the machine's name its address would stand in, and health would take the two for different machines.
        headers = {"Authorization": f"Bearer {wiring.token}", MACHINE_HEADER: quote(socket.gethostname())}
        url = f"{wiring.url}/mcp"
        codex = {"url": url, "http_headers": headers}
        return codex if wiring.host == "codex" else {"type": "http", "url": url, "headers": headers}
    command, *words = wiring.program()
    words += ["mcp", "--agent", wiring.agent, *["--read-only"] * wiring.read_only]
    return {**({} if wiring.host == "codex" else {"type": "stdio"}), "command": command, "args": words}


def _with_json_server(text: str, server: formats.Json | None) -> str:
    return formats.edit_json(text, partial(formats.set_server, server=server))


def _hermes(wiring: Wiring) -> list[Edit]:
    archive = one_file()
    source = (zipfile.Path(archive, "ops/") if archive else shipped("ops")) / HERMES_PROVIDER
    manifest = "name: custodian\ndescription: One careful, local memory for all your AI agents.\n"
    saved = json.dumps({"program": wiring.program(), "options": wiring.hook_options()}, indent=2)
    return [
        _whole(_plugin() / "__init__.py", source.read_text(encoding="utf-8")),
        _whole(_plugin() / "plugin.yaml", manifest),
        _whole(_plugin() / "connection.json", saved),
        Edit(folder_of("hermes") / "config.yaml", formats.with_provider, formats.without_provider),
    ]


def _plugin() -> Path:
    return folder_of("hermes") / "plugins" / formats.NAME


def _whole(path: Path, content: str, *, holds_token: bool = False) -> Edit:
    return Edit(path, lambda _: content, lambda _: "", holds_token=holds_token, ours=True)
