"""OpenCode: a plugin that runs the hook and adds the MCP server, so that none of its own settings are edited."""

from pathlib import Path

from custodian.hosts.connect import settings
from custodian.hosts.connect.edits import Edit, whole
from custodian.hosts.connect.wiring import NAME, Wiring, plugin_source
from custodian.hosts.known.host import Connectable, Installed


class OpenCode(Connectable):
    name = program = "opencode"
    folder_variable, usual_folder = "XDG_CONFIG_HOME", ".config"
    next_step = "Restart OpenCode."

    def can_ask(self) -> bool:
        """A plugin can only let a tool run, or fail it."""
        return False

    @property
    def folder(self) -> Path:
        return super().folder / "opencode"

    def edits(self, wiring: Wiring) -> list[Edit]:
        return [
            whole(self._plugin.with_suffix(".js"), plugin_source("opencode/custodian.js")),
            whole(self._plugin / "hook.mjs", plugin_source("hook.mjs")),
            wiring.for_plugin(self._plugin, server=wiring.server()),
        ]

    def installed(self) -> Installed:
        saved = settings.load(self._plugin / "connection.json") if self._plugin.with_suffix(".js").exists() else {}
        return Installed(settings.plugin_hook(saved), saved.get("server"))

    def history(self) -> list[Path]:
        return [self.folder / "AGENTS.md"]

    @property
    def _plugin(self) -> Path:
        return self.folder / "plugins" / NAME


HOST = OpenCode()
