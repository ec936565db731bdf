"""OpenClaw: a plugin that runs the hook, switched on in openclaw.json beside the MCP server."""

import os
from pathlib import Path

from custodian.hosts.capture import steps
from custodian.hosts.capture.steps import Entry, Step, blocks, text_of
from custodian.hosts.connect import settings
from custodian.hosts.connect.edits import Edit, whole
from custodian.hosts.connect.wiring import NAME, Wiring, plugin_source
from custodian.hosts.known.host import Connectable, Installed, Json

# OpenClaw has an agent of its own that is called Custodian.
_PLUGIN = "custodian-memory"
_FILES = ("index.js", "package.json", "openclaw.plugin.json")
_ENTRY, _ALLOWED, _PATHS = ("plugins", "entries", _PLUGIN), ("plugins", "allow"), ("plugins", "load", "paths")
_SERVER = ("mcp", "servers", NAME)


class OpenClaw(Connectable):
    name = program = "openclaw"
    folder_variable, usual_folder = "OPENCLAW_STATE_DIR", ".openclaw"
    next_step = "Restart OpenClaw's gateway."
    has_guests = True
    # What a plugin adds to a prompt is gone by the next turn.
    keeps_notes = False

    def steps(self, entry: Entry) -> list[Step] | None:
        if entry.get("role") == "toolResult":
            return [steps.result(text_of(entry.get("content")), entry.get("isError"))]
        found = steps.chat_steps(entry)
        calls = [Step(steps.TOOL) for part in blocks(entry.get("content")) if part.get("type") == "toolCall"]
        return None if found is None else found + calls

    def edits(self, wiring: Wiring) -> list[Edit]:
        server = wiring.server() | ({"transport": "streamable-http"} if wiring.url else {})

        def add(given: Json) -> None:
            settings.put(given, _SERVER, server)
            settings.put(given, _ENTRY, {"enabled": True, "hooks": {"allowConversationAccess": True}})
            settings.include(given, _PATHS, str(self._plugin))
            # A list of allowed plugins shuts out all others, so none is started here.
            if settings.get(given, _ALLOWED):
                settings.include(given, _ALLOWED, _PLUGIN)

        def remove(given: Json) -> None:
            settings.put(given, _SERVER, None)
            settings.put(given, _ENTRY, None)
            settings.exclude(given, _PATHS, str(self._plugin))
            settings.exclude(given, _ALLOWED, _PLUGIN)

        return [
            *(whole(self._plugin / name, plugin_source(f"openclaw/{name}")) for name in _FILES),
            whole(self._plugin / "hook.mjs", plugin_source("hook.mjs")),
            wiring.for_plugin(self._plugin),
            settings.edit(self._settings, add, remove, holds_token=bool(wiring.url)),
        ]

    def installed(self) -> Installed:
        given = settings.load(self._settings)
        saved = settings.load(self._plugin / "connection.json") if settings.get(given, _ENTRY) else {}
        return Installed(settings.plugin_hook(saved), settings.get(given, _SERVER))

    def obstacle(self) -> str | None:
        given = settings.load(self._settings)
        switches = [("plugins", "enabled"), (*_ENTRY, "enabled")]
        if (
            any(settings.get(given, switch) is False for switch in switches)
            or not settings.get(given, (*_ENTRY, "hooks", "allowConversationAccess"))
            or _PLUGIN not in (settings.get(given, _ALLOWED) or [_PLUGIN])
            or _PLUGIN in (settings.get(given, ("plugins", "deny")) or [])
        ):
            return (
                f"The plugin {_PLUGIN} is switched off, or may not see conversations. See plugins in {self._settings}."
            )
        return None

    def history(self) -> list[Path]:
        named = settings.get(settings.load(self._settings), ("agents", "defaults", "workspace"))
        workspace = Path(named).expanduser() if isinstance(named, str) else self.folder / "workspace"
        return [workspace / "USER.md", workspace / "MEMORY.md", workspace / "memory"]

    @property
    def _settings(self) -> Path:
        return Path(os.environ.get("OPENCLAW_CONFIG_PATH") or self.folder / "openclaw.json").expanduser()

    @property
    def _plugin(self) -> Path:
        return self.folder / _PLUGIN


HOST = OpenClaw()
