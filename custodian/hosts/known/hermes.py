"""Hermes: a memory provider, and a plugin for what a provider cannot do. Both are chosen in config.yaml."""

import os
import socket
from pathlib import Path

from custodian.hosts.connect import settings, yaml_text
from custodian.hosts.connect.edits import Edit, read, whole
from custodian.hosts.connect.wiring import NAME, Wiring, plugin_source
from custodian.hosts.known.host import Connectable, Installed
from custodian.hosts.project import as_switch

_HOOKS = f"{NAME}-hooks"
_SOURCES = {NAME: "provider.py", _HOOKS: "hooks.py"}
_MANIFESTS = {
    NAME: f"name: {NAME}\ndescription: One careful, local memory for all your AI agents.\n",
    _HOOKS: f"name: {_HOOKS}\nkind: standalone\ndescription: Custodian's guard, and its care for guests.\n",
}


class Hermes(Connectable):
    name = program = "hermes"
    folder_variable, usual_folder = "HERMES_HOME", ".hermes"
    next_step = "Restart Hermes. `custodian import` brings in what its MEMORY.md and USER.md hold already."
    uses_mcp = False
    has_guests = True

    def can_ask(self) -> bool:
        """With --yolo, and in a script's one prompt, it answers every question with yes."""
        return not as_switch(os.environ.get("HERMES_YOLO_MODE"))

    def edits(self, wiring: Wiring) -> list[Edit]:
        def add(text: str) -> str:
            return yaml_text.with_item(yaml_text.with_provider(text), "plugins", "enabled", _HOOKS)

        def remove(text: str) -> str:
            return yaml_text.without_provider(yaml_text.without_item(text, "plugins", "enabled", _HOOKS))

        plugins = self.folder / "plugins"
        return [
            *(whole(plugins / name / "__init__.py", plugin_source(f"hermes/{_SOURCES[name]}")) for name in _SOURCES),
            *(whole(plugins / name / "plugin.yaml", manifest) for name, manifest in _MANIFESTS.items()),
            wiring.for_plugin(plugins / NAME),
            Edit(self._config, add, remove),
        ]

    def installed(self) -> Installed:
        chosen = yaml_text.memory_setting(read(self._config), "provider") == NAME
        return Installed(settings.plugin_hook(self._connection() if chosen else {}))

    def obstacle(self) -> str | None:
        enabled, disabled = (yaml_text.items(read(self._config), "plugins", key) for key in ("enabled", "disabled"))
        if self._connection().get("guard") and (_HOOKS not in enabled or _HOOKS in disabled):
            return f"The guard does not run while its plugin is off. Run `hermes plugins enable {_HOOKS}`."
        return None

    def finish(self, wiring: Wiring, *, undo: bool) -> None:
        from custodian.hosts.hooks import hermes_files
        from custodian.hosts.hooks.clients import open_client

        if undo:
            hermes_files.clear(self.folder)
        else:
            connection = str(wiring.connection) if wiring.url else None
            hermes_files.fill(open_client(wiring.agent, socket.gethostname(), connection, hurried=False), self.folder)

    def history(self) -> list[Path]:
        return [self.folder / "memories", self.folder / "state.db"]

    def _connection(self) -> settings.Json:
        return settings.load(self.folder / "plugins" / NAME / "connection.json")

    @property
    def _config(self) -> Path:
        return self.folder / "config.yaml"


HOST = Hermes()
